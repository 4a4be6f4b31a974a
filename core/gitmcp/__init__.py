"""The core: a repository at a commit becomes a snapshot that answers questions.

`sources` gives files, `indexing` turns them into a snapshot in one of the `stores`, `search` ranks
its passages, and `replies` words the answer. `control` decides when to index. The core knows no
web framework and no Kubernetes, so a laptop and a cluster run the same code.
"""

__version__ = "0.1.0"
