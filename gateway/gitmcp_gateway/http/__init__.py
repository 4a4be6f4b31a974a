"""The HTTP server. `app` puts the gateway's parts together, and `server` runs them.

It speaks plain HTTP/1.1, and leaves TLS to an ingress or proxy.
"""
