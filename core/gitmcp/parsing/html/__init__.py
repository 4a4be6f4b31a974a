"""A web page's main content as Markdown.

Each step rewrites the parsed page in place, in time that is linear in the size of the page.
"""

from gitmcp.parsing.html.document import to_markdown
from gitmcp.parsing.html.tree import parse

__all__ = ["parse", "to_markdown"]
