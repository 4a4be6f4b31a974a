"""The MCP tools, and which of them each endpoint lists.

A tool is a description, a model of its arguments and an async function. `dispatch` adds the
deadline and the audit record. `threejs` is the example of a repository's own tools.
"""
