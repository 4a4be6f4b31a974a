"""The audit log and the metrics of calls.

Each tool call and each refusal is recorded once. When the log cannot be written, calls stop.
"""
