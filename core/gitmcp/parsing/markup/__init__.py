"""The outline of each kind of markup: its headings, its code blocks and its hidden lines.

The text is never rendered, since a passage must be the exact lines that it cites. A library's
parser is used where it reports positions. Elsewhere, headings are matched line by line.
"""
