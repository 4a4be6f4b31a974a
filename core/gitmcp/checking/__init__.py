"""Checking a caller's code against the API models of the libraries that it uses.

`worker` parses the code in a child process and returns `Uses`, which hold only names and lines.
`evaluation` then follows those through the models.
"""
