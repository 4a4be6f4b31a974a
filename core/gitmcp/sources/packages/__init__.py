"""A package as a source: its code as released, joined with the manual at its tag.

Lock files and metadata are strangers' words. `access` alone decides what they may make us reach,
and what is sent there. Nothing in a package is installed, built or imported.
"""
