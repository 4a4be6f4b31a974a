"""GitHub's REST API, and the quota that all tenants and replicas share.

Every request is charged to the ledger before it is sent. Content comes by git and not from here,
so a declared repository is served even when the quota is spent.
"""
