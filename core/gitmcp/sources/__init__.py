"""Where content comes from: git repositories, plain folders and documentation sites.

A source tells its current revision cheaply, and gives that revision's files. It does not decide
which of them are indexed.
"""
