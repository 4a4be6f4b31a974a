"""The HTTP routes.

Each names its rule of access, and makes no check of its own.
"""
