"""Checking a caller's code against the API models of the libraries that it uses."""
