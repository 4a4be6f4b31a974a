"""What takes the place of Kubernetes under `gitmcp serve`.

Manifest files stand for the API server, and worker processes for Jobs. Whoever runs the command
is trusted, so local paths and their own git credentials work.
"""
