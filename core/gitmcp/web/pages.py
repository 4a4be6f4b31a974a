"""A fetched page as text."""

import re
from dataclasses import dataclass
from urllib.parse import urljoin

import httpx

from gitmcp.parsing import html
from gitmcp.text.decoding import decode
from gitmcp.web.docsify import Docsify
from gitmcp.web.docsify_settings import docsify_in
from gitmcp.web.fetcher import Fetched
from gitmcp.web.shells import refresh_in, scripting_of

_MARKDOWN_LINK = re.compile(r"\]\(<?([^()\s<>]{1,2000})")
_OTHER_LINK = re.compile(
    r"""\]\(<([^<>\n]{1,500})>|^ {0,3}\[[^\[\]\n]{1,200}\]: *<?([^\s<>]{1,2000})"""
    r"""|\bhref=["']([^"'<>\n]{1,2000})""",
    re.MULTILINE,
)
_MOST_LINKS = 20_000
_DOCSIFY_SHELL_TEXT = 2000
_LOOKS_LIKE_HTML = re.compile(r"\s*<(!doctype html|html|head|body)\b", re.IGNORECASE)


@dataclass(frozen=True)
class WebPage:
    """A page's text, as Markdown if it was HTML, and its links."""

    url: httpx.URL
    text: str
    converted: bool
    links: tuple[str, ...] = ()
    indexable: bool = True
    refresh: str = ""
    """The target of a meta refresh that takes the place of this page."""
    docsify: Docsify | None = None
    """The site, if this is the page that loads Docsify."""
    is_shell: bool = False
    """Whether only JavaScript would give it content."""


def read_page(fetched: Fetched, within: Docsify | None = None) -> WebPage | None:
    """None for anything that is not text. Within a Docsify site, links name routes."""
    text, url = decode(fetched.body), str(fetched.url)
    if text is None:
        return None
    declared = fetched.media_type in ("text/html", "application/xhtml+xml")
    if within and fetched.url.path.endswith(within.extension):
        declared = False  # Docsify does not ask what the server calls its files.
    if declared or _LOOKS_LIKE_HTML.match(text):
        return _read_html(fetched.url, text)
    targets = _MARKDOWN_LINK.findall(text)
    if within:
        targets = list(dict.fromkeys([*targets, *map("".join, _OTHER_LINK.findall(text))]))
        targets = within.files_linked(url, targets[:_MOST_LINKS])
    is_menu = within is not None and within.is_menu(url)
    return WebPage(fetched.url, text, False, _links(url, targets), not is_menu)


def _read_html(url: httpx.URL, markup: str) -> WebPage:
    page = html.parse(markup)
    base = page.select_one("base[href]")
    start = _absolute(str(url), str(base["href"]) if base else "")
    targets = []
    for anchor in page.find_all("a", href=True):
        if not (target := str(anchor["href"]).strip()).startswith("#"):
            # A reader of one passage cannot tell what a relative link is relative to.
            anchor["href"] = target = _absolute(start, target)
            targets.append(target)
    hidden = page.select_one('meta[name="robots" i][content*="noindex" i]') is not None
    refresh, scripting, docsify = refresh_in(page), scripting_of(page), docsify_in(page, str(url))
    text = html.to_markdown(page)
    refresh = refresh and refresh._replace(target=_absolute(start, refresh.target))
    moved_to = refresh.target if refresh and refresh.replaces(str(url), text) else ""
    if len(text) > _DOCSIFY_SHELL_TEXT:
        docsify = None
    is_shell = not moved_to and (docsify is not None or scripting.is_shell(text))
    links = tuple(dict.fromkeys(link.partition("#")[0] for link in (*targets, moved_to) if link))
    return WebPage(url, text, True, links, not hidden, moved_to, docsify, is_shell)


def _links(base: str, targets: list[str]) -> tuple[str, ...]:
    return tuple(_absolute(base, link) for link in {t.partition("#")[0]: 0 for t in targets})


def _absolute(base: str, target: str) -> str:
    try:
        return urljoin(base, target)
    except ValueError:
        return base
