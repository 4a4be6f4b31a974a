"""A store on a Weaviate server: each snapshot is one tenant of a multi-tenant collection.

It speaks the server's REST and gRPC APIs itself, and takes only the generated gRPC messages from
the official client. That client's object model took as long as the server's search, and it retries
a lost server for a minute whatever the timeout.
"""

import warnings

# Importing the client turns on every warning, for the whole process.
with warnings.catch_warnings():
    from gitmcp.stores.weaviate.store import WeaviateStore

__all__ = ["WeaviateStore"]
