"""The BM25 formula. Both stores and the multi-repo search score by it, so all rank alike."""

K1, B = 1.2, 0.75
"""BM25's parameters. Wherever terms are scored, these are used, so that all rank alike."""
