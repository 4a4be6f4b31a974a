"""A strict stand-in for a Weaviate server, speaking its REST and gRPC protocols on loopback.

It follows Weaviate 1.38.11 for what the store uses, and refuses the rest. `tests/live` holds it to
a real server's answers. Data lives in memory.
"""

from standins.weaviate.access import Access
from standins.weaviate.double import WeaviateDouble

__all__ = ["Access", "WeaviateDouble"]
