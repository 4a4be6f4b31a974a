"""`compare_versions`: what changed between two snapshots.

It compares the text of definitions in files, and follows no re-exports.
"""
