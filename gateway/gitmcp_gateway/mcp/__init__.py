"""The MCP protocol, over streamable HTTP and the older HTTP+SSE.

Both go through the SDK's stateless transport, so any replica can answer any call, and the server
sends no requests or notifications of its own.
"""
