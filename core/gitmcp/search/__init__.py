"""Finding and ranking passages.

A store only returns candidates. Fusion and ranking happen here, so every store gives the same
answers. Docs are searched by keywords and vectors, and code by keywords and definitions.
"""
