"""The connection to Redis, and small values that replicas change atomically.

Redis holds only copies and counters. Each user of it carries on from memory while it is down.
"""
