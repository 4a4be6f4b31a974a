"""What indexing makes of a file: its role, its passages' terms, and its public names.

Everything here is a pure function of paths and text. Roles and visibility follow each
ecosystem's customs, so they are good guesses and no compiler's verdict.
"""
