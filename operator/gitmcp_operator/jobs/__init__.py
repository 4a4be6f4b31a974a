"""Index Jobs: their manifests, their slots, and what runs in them.

A Job makes one attempt, and has no Kubernetes rights. `gitmcp.control.retry_backoff` decides when
a failed one is followed by another.
"""
