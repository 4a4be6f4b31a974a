"""Reading one of a site's URLs, and what is kept of it to make the next check cheap."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import httpx
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from gitmcp.errors import GitMcpError, PageTooLarge, SourceUnreachable, UrlBlocked
from gitmcp.sources.site.sitemaps import read_sitemap
from gitmcp.text.fencing import inline
from gitmcp.web.docsify import Docsify
from gitmcp.web.fetcher import Fetched, Fetcher
from gitmcp.web.pages import read_page

_PAUSE_BEFORE_RETRY = 0.5
_LINK_TARGET = re.compile(r"\]\([^()\s]*")
_DOCUMENT_TYPES = ("text/html", "application/xhtml+xml", "text/markdown", "text/x-markdown")
_DOCUMENT_NAMES = (".md", ".mdx", ".txt", ".rst")
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


@dataclass(frozen=True, slots=True)
class CrawledPage:
    """What one URL gave."""

    url: str
    """After any redirects."""
    conditions: tuple[tuple[str, str], ...] = ()
    body_digest: bytes = b""
    digest: bytes = b""
    """Of the main content. Empty if there is none to keep."""
    words_digest: bytes = b""
    """The same without link targets, in which copies of a page differ."""
    size: int = 0
    converted: bool = False
    links: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()
    text: str = ""
    refresh: str = ""
    docsify: Docsify | None = None
    is_shell: bool = False
    within: Docsify | None = None
    """The site by whose settings the links were read."""


class CrawlCache:
    """Pages without their text. All link to the same menu, so links are kept as bits."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._pages: dict[str, tuple[CrawledPage, int]] = {}

    def keep(self, url: str, crawl_page: CrawledPage, links: Iterable[str]) -> None:
        bits = sum({1 << self._numbers.setdefault(link, len(self._numbers)) for link in links})
        self._pages[url] = replace(crawl_page, links=(), text=""), bits

    def get(self, url: str) -> CrawledPage | None:
        if url not in self._pages:
            return None
        crawl_page, bits = self._pages[url]
        flags = zip(self._numbers, reversed(f"{bits:b}"), strict=False)
        return replace(crawl_page, links=tuple(link for link, flag in flags if flag == "1"))


def crawl_page(
    fetcher: Fetcher,
    url: str,
    earlier: CrawledPage | None,
    within: Docsify | None = None,
    *,
    is_sitemap: bool = False,
) -> CrawledPage | GitMcpError | None:
    """None if nothing is there. An error is returned, since one page's does not end a crawl."""
    if earlier and earlier.within != within:
        earlier = replace(earlier, conditions=(), body_digest=b"")
    try:
        retryable = retry_if_exception_type(SourceUnreachable)
        pause, stop = wait_fixed(_PAUSE_BEFORE_RETRY), stop_after_attempt(2)
        fetched = Retrying(retry=retryable, wait=pause, stop=stop, reraise=True)(
            _get, fetcher, url, earlier
        )
    except (PageTooLarge, httpx.InvalidURL, UnicodeError):
        return None
    except (SourceUnreachable, UrlBlocked) as error:
        return error
    if fetched.status == 304 and earlier:
        return earlier
    if fetched.status != 200:
        return None
    conditions = tuple(
        (condition, value)
        for header, condition in _CONDITIONS.items()
        if 0 < len(value := fetched.headers.get(header, "")) < 200 and value.isascii()
    )
    seen = CrawledPage(str(fetched.url), conditions, _digest(fetched.body), within=within)
    if earlier and (earlier.url, earlier.body_digest) == (seen.url, seen.body_digest):
        return replace(earlier, conditions=conditions)
    if is_sitemap:
        pages, sitemaps = read_sitemap(fetched.body)
        return replace(seen, links=tuple(pages), sitemaps=tuple(sitemaps[:100]))
    return _with_page(seen, fetched)


def _get(fetcher: Fetcher, url: str, earlier: CrawledPage | None) -> Fetched:
    fetched = fetcher.get(httpx.URL(url), dict(earlier.conditions) if earlier else None)
    if fetched.status == 304 and earlier and earlier.url != str(fetched.url):
        fetched = fetcher.get(httpx.URL(url))  # The conditions were another page's.
    # Firewalls throttle with 403, and object stores say it of what is absent.
    throttled = fetched.status in (401, 403) and earlier is not None
    if fetched.status >= 500 or fetched.status in (408, 429) or throttled:
        raise SourceUnreachable(
            f"Source unreachable: {inline(url, 200)} answers HTTP {fetched.status}."
        )
    return fetched


def _with_page(seen: CrawledPage, fetched: Fetched) -> CrawledPage:
    names = (*_DOCUMENT_NAMES, seen.within.extension) if seen.within else _DOCUMENT_NAMES
    is_named = fetched.url.path.lower().endswith(names)
    is_document = is_named or fetched.media_type in (*_DOCUMENT_TYPES, "")
    page = read_page(fetched, seen.within) if is_document else None
    # Some hosts answer every path with their front page.
    if page is None or (page.converted and fetched.url.path.endswith(".txt")):
        return seen
    if page.is_shell and is_named:
        return seen
    seen = replace(seen, links=page.links, refresh=page.refresh)
    if not page.indexable or page.refresh:
        return seen
    if page.is_shell or not page.text.strip():
        return replace(seen, docsify=page.docsify, is_shell=page.is_shell)
    content = page.text.encode()
    return replace(
        seen,
        digest=_digest(content),
        words_digest=_digest(" ".join(_LINK_TARGET.sub("", page.text).split()).encode()),
        size=len(content),
        converted=page.converted,
        text=page.text,
    )


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:12]
