"""Specifications that are read as documentation: OpenAPI, protobuf and a chart's values.

Each is cut into one passage for an operation, a message or a key. What a passage refers to is
found later, by `gitmcp.includes`, since it may lie in another file.
"""
