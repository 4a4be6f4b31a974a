"""Keeping repositories current, by the same rules in `gitmcp serve` and the operator.

`lifecycle` decides when to check a source and what to index. The rest admits repositories, retries
failures and deletes old snapshots. Nothing here starts a process or a Job: its callers do.
"""
