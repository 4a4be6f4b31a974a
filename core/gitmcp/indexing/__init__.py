"""One index run: from a source at one commit to a finished snapshot.

`run` is the entry point. Unchanged files reuse an earlier snapshot's analysis and vectors. Files
are parsed in a child process with limits on time and memory, which is no security boundary.
"""
