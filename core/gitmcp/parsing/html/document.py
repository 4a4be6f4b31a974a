"""The steps from a parsed page to its Markdown, in their order."""

from bs4 import BeautifulSoup

from gitmcp.parsing.html.code_blocks import simplify_code
from gitmcp.parsing.html.content import main_content
from gitmcp.parsing.html.converter import convert
from gitmcp.parsing.html.formulas import write_formulas
from gitmcp.parsing.html.superscripts import write_scripts
from gitmcp.parsing.html.tabs import label_tabs
from gitmcp.parsing.html.tree import words_of


def to_markdown(page: BeautifulSoup) -> str:
    """Takes the page apart, so read anything else from it first."""
    title = words_of(page.title) if page.title else ""
    # These read scripts, buttons and hidden elements, which `main_content` removes.
    write_formulas(page)
    write_scripts(page)
    label_tabs(page)
    simplify_code(page)
    main = main_content(page)
    text = convert(main)
    if title and text and main.find("h1") is None:
        text = f"# {title}\n\n{text}"
    return text + "\n" if text else ""
