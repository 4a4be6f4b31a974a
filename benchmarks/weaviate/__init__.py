"""A real Weaviate beside the embedded store."""
