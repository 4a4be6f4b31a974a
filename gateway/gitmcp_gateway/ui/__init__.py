"""The pages that a browser gets.

They are rendered on the server, load nothing from other hosts, and show a caller only what the
tools would.
"""
