"""Logs, the metrics registry and traces.

None of them may hold a query's text or a credential. Nothing is exported unless it is set up.
"""
