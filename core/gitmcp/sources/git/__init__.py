"""Git repositories, read through the `git` program.

One commit is fetched, and never checked out. Hooks, submodules and LFS are not used.
"""
