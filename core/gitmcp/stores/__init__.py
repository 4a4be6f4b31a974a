"""Where snapshots are kept: in a folder, or on a Weaviate server.

A snapshot is written once, and becomes readable in one step. `base` has the interface, and one
contract suite holds both stores to it.
"""
