"""The chat page's back end: a model that answers with an endpoint's own tools.

The browser keeps the conversation. Each tool call is limited and audited like any other.
"""
