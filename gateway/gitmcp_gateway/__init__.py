"""The HTTP gateway, its MCP tools and the `gitmcp` command.

A request passes `http` and the guard in `access`. `mcp` or `chat` then calls one of the `tools`,
which reads a snapshot through `query`. A gateway keeps no state of its own and has no Kubernetes
rights. Under `gitmcp serve`, `standalone` takes the operator's place.
"""
