"""The Kubernetes operator and its index Jobs.

`main` runs the `controllers` while it holds the Lease. The resources' status is the truth, from
which a new leader rebuilds all that it knows. The operator itself reads no repository's files.
"""
