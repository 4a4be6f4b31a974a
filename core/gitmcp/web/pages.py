"""A fetched page as text."""

import re
from dataclasses import dataclass
from urllib.parse import urljoin

import httpx

from gitmcp.parsing import html
from gitmcp.text.decoding import decode
from gitmcp.web.fetcher import Fetched

_MARKDOWN_LINK = re.compile(r"\]\(<?([^()\s<>]{1,2000})")
_LOOKS_LIKE_HTML = re.compile(r"\s*<(!doctype html|html|head|body)\b", re.IGNORECASE)


@dataclass(frozen=True)
class WebPage:
    """A page's text, as Markdown if it was HTML, and its links."""

    url: httpx.URL
    text: str
    converted: bool
    links: tuple[str, ...] = ()
    indexable: bool = True


def read_page(fetched: Fetched) -> WebPage | None:
    """None for anything that is not text."""
    text = decode(fetched.body)
    if text is None:
        return None
    declared = fetched.media_type in ("text/html", "application/xhtml+xml")
    if not declared and not _LOOKS_LIKE_HTML.match(text):
        links = _links(str(fetched.url), _MARKDOWN_LINK.findall(text))
        return WebPage(fetched.url, text, False, links)
    page = html.parse(text)
    base = page.select_one("base[href]")
    start = _absolute(str(fetched.url), str(base["href"]) if base else "")
    targets = []
    for anchor in page.find_all("a", href=True):
        if not (target := str(anchor["href"]).strip()).startswith("#"):
            # A reader of one passage cannot tell what a relative link is relative to.
            anchor["href"] = target = _absolute(start, target)
            targets.append(target)
    if refresh := page.select_one('meta[http-equiv="refresh" i][content*="=" i]'):
        targets.append(_absolute(start, str(refresh["content"]).partition("=")[2].strip("'\" ")))
    hidden = page.select_one('meta[name="robots" i][content*="noindex" i]')
    indexable = hidden is None and refresh is None
    links = tuple(dict.fromkeys(target.partition("#")[0] for target in targets))
    return WebPage(fetched.url, html.to_markdown(page), True, links, indexable)


def _links(base: str, targets: list[str]) -> tuple[str, ...]:
    return tuple(_absolute(base, link) for link in {t.partition("#")[0]: 0 for t in targets})


def _absolute(base: str, target: str) -> str:
    try:
        return urljoin(base, target)
    except ValueError:
        return base
