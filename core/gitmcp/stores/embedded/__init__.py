"""A store that needs no server: each snapshot is a folder, published by a rename.

Vectors are searched exactly, so the time grows with a snapshot's size. Replicas need a shared
volume.
"""

from gitmcp.stores.embedded.store import EmbeddedStore

__all__ = ["EmbeddedStore"]
