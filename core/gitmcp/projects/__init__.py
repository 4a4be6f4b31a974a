"""What a project depends on, read from its lock files and from what is installed.

Nothing here uses the network, runs a project's code or expands its variables. The modules import
little, since `gitmcp mcp` reads a project in a process of its own.
"""
