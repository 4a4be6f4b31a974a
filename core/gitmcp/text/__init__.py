"""Plain functions on text: decoding, lines, search terms, patterns and quoting.

They depend on nothing else in the core, and do no I/O.
"""
