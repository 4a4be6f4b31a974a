"""Which tenants and repositories exist, and the snapshots that each one serves.

A controller writes the catalog, and gateways read a copy in memory, so a call needs no look-up
over the network. Redis only carries it between them, and may be emptied at any time.
"""
