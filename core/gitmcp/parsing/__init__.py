"""Cutting documents along their headings, and code along its definitions.

A segment is an exact range of the file's text, so it can be cited by line. Notebooks, HTML and
PDF become Markdown first. Nothing is run, and a file is parsed without looking at any other.
"""
