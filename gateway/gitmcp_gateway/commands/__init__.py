"""The bodies of the `gitmcp` subcommands.

Each is imported only when it runs, so that a short command does not load the web stack.
"""
