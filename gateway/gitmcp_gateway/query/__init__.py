"""From a caller's repository and version to a snapshot, and reading it.

A repository that the caller may not see does not exist here. Nothing is indexed here either: what
is missing becomes a work request, and the call waits a few seconds for it.
"""
