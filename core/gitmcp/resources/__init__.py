"""The models of `GitMcpRepo` and `GitMcpTenant`.

The CRDs and the field reference are generated from them, and `gitmcp serve` validates manifests
by them. A field's docstring is what `kubectl explain` shows.
"""
