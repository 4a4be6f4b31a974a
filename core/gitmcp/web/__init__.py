"""Fetching web pages for a tenant.

Every URL and each of its redirects must pass the tenant's allow-list, the check for private
addresses and robots.txt. Only text is read, within limits of size and time.
"""
