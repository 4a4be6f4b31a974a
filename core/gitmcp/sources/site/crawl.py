"""One walk through a site: `llms.txt`, `llms-full.txt`, the sitemaps, then the pages' links.

The order depends only on what the site holds, so two walks that meet a limit keep the same pages.
"""

import hashlib
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace

import httpx

from gitmcp.errors import GitMcpError, SourceUnreachable, UrlBlocked
from gitmcp.sources.site.docsify_sites import DocsifySites
from gitmcp.sources.site.origins import Origins
from gitmcp.sources.site.page_reader import CrawlCache, CrawledPage, crawl_page
from gitmcp.sources.site.scope import SiteScope, stored_path
from gitmcp.web.fetcher import MAX_REDIRECTS, Fetcher
from gitmcp.web.url_policy import UrlPolicy

LLMS_FULL = "llms-full.txt"
MAX_TEXT_BYTES = 100_000_000
_AT_ONCE = 4
_URLS_FOR_A_PAGE = 3
"""Dead links and copies cost requests too, so they are bounded beside the pages."""
_MAX_SITEMAPS = 25
_MAX_FAULTS = 20
_LONGEST_PATH = 900
_NO_PAGE = re.compile(
    r"(^|/)(_sources|_static|_images|_downloads|cdn-cgi)/"
    r"|^(genindex[^/]*|py-modindex|search|404|print)\.html$"
    r"|\.(png|jpe?g|gif|webp|avif|svg|ico|pdf|epub|zip|gz|tgz|whl|mp[34]|webm|woff2?|ttf|css|json"
    r"|xml|rss|atom|exe|dmg|ipynb)$",
    re.IGNORECASE,
)

PageSink = Callable[[str, CrawledPage], None]
"""Is given each page's stored path, and the page that holds its text."""


class Crawl:
    """One pass through a site, within its limits of pages, bytes and time."""

    def __init__(
        self,
        start: str,
        policy: UrlPolicy,
        max_pages: int,
        seconds: float,
        earlier: CrawlCache,
        keep: PageSink,
    ) -> None:
        self._start, self._policy, self._max_pages = start, policy, max_pages
        self._deadline = time.monotonic() + seconds
        self._earlier, self._keep = earlier, keep
        self.scope = SiteScope.around(start)
        self.cache = CrawlCache()
        self.digests: dict[str, bytes] = {}
        """Of each page that is kept, by stored path."""
        self.paths: dict[str, str] = {}
        """From each URL that led to a page, and from its stem, to the page's stored path."""
        self.faults: dict[str, GitMcpError] = {}
        self.refusal: UrlBlocked | None = None
        self.shell = ""
        """The first page that only JavaScript would give content."""
        self.ran_out_of_time = False
        self.cancelled = threading.Event()
        self._waiting: deque[str] = deque()
        self._known: set[str] = set()
        self._by_words: dict[bytes, str] = {}
        self._as_written: set[str] = set()
        self._bytes = 0
        self._refreshes: dict[str, str] = {}
        self._docsify = DocsifySites()

    @property
    def digest(self) -> str:
        whole = hashlib.sha256(self.scope.root.encode())
        for path, digest in sorted(self.digests.items()):
            whole.update(path.encode() + b"\0" + digest)
        return whole.hexdigest()

    def run(self) -> None:
        with ExitStack() as stack:
            fetchers = [stack.enter_context(Fetcher(self._policy)) for _ in range(_AT_ONCE)]
            threads = stack.enter_context(ThreadPoolExecutor(_AT_ONCE, "crawl"))
            self._begin(fetchers[0])
            while self._waiting and self._may_go_on():
                urls = [self._waiting.popleft() for _ in range(min(_AT_ONCE, len(self._waiting)))]
                for url, outcome in zip(urls, threads.map(self._read, fetchers, urls), strict=True):
                    self._take(url, outcome)
        self._add_other_names()

    def _read(self, fetcher: Fetcher, url: str) -> CrawledPage | GitMcpError | None:
        return crawl_page(fetcher, url, self._earlier.get(url), self._docsify.holding(url))

    def _front_page(self, fetcher: Fetcher) -> tuple[str, CrawledPage | GitMcpError | None]:
        """Follows the start page's redirects of either kind, and moves the scope with them."""
        url = self._start
        for _ in range(MAX_REDIRECTS + 1):
            page = self._read(fetcher, url)
            if isinstance(page, SourceUnreachable):
                raise page
            if not isinstance(page, CrawledPage):
                return url, page
            self._known.add(self.scope.own(url) or url)
            if not self.scope.holds(page.url):
                # As Pages leads to a custom domain, and `latest` to a version.
                self.scope = SiteScope.around(page.url)
            if not page.refresh:
                return url, page
            self._take(url, page, follow=False)
            url = page.refresh.partition("#")[0]
        raise SourceUnreachable(
            f"Source unreachable: {self._start} (more than {MAX_REDIRECTS} redirects). "
            "Check the URL."
        )

    def _begin(self, fetcher: Fetcher) -> None:
        start, front = self._front_page(fetcher)
        site = front.docsify if isinstance(front, CrawledPage) else None
        if site and not self.scope.holds(site.base):
            self.scope = SiteScope.around(site.base)
        root = self.scope.root
        self._known.add(self.scope.own(start) or start)
        listed: list[str] = []
        for url in (f"{root}llms.txt", root + LLMS_FULL):
            if url not in self._known:
                self._known.add(url)
                found = crawl_page(fetcher, url, self._earlier.get(url))
                listed += self._take(url, found, follow=False)
        linked = self._take(start, front, follow=False)
        if site:
            linked += self._read_homepage(fetcher, site.file_of("/"))
        self._follow(listed)
        self._read_sitemaps(fetcher)
        self._follow(linked)

    def _read_homepage(self, fetcher: Fetcher, url: str) -> list[str]:
        """Docsify's `homepage` may have any name and place, but has to introduce the site."""
        self._known.add(self.scope.own(url) or url)
        stem = None if self.scope.stem(url) == "README" else "index"
        return self._take(url, self._read(fetcher, url), follow=False, stem=stem)

    def _read_sitemaps(self, fetcher: Fetcher) -> None:
        root = httpx.URL(self.scope.root)
        sitemaps = [f"{root}sitemap.xml"]
        with suppress(UrlBlocked):
            sitemaps += sorted(fetcher.robots(root).sitemaps)
        host, read = SiteScope(str(root.copy_with(path="/"))), set[str]()
        for written in sitemaps:  # An index adds to them.
            url = host.own(written)
            if url is None or url in read:
                continue
            if len(read) >= _MAX_SITEMAPS or not self._may_go_on():
                return
            read.add(url)
            found = crawl_page(fetcher, url, self._earlier.get(url), is_sitemap=True)
            self._take(url, found)
            sitemaps += found.sitemaps if isinstance(found, CrawledPage) else ()

    def _may_go_on(self) -> bool:
        if self.cancelled.is_set():
            raise SourceUnreachable("The site's check was cancelled.")
        if len(self.faults) > _MAX_FAULTS:
            raise next(iter(self.faults.values()))
        self.ran_out_of_time = time.monotonic() > self._deadline
        return not self.ran_out_of_time and self._has_room()

    def _has_room(self) -> bool:
        return len(self.digests) < self._max_pages and self._bytes < MAX_TEXT_BYTES

    def _take(
        self,
        url: str,
        outcome: CrawledPage | GitMcpError | None,
        *,
        follow: bool = True,
        stem: str | None = None,
    ) -> list[str]:
        """Returns the links that lead on within the site."""
        if isinstance(outcome, UrlBlocked):
            self.refusal = self.refusal or outcome
        elif isinstance(outcome, GitMcpError):
            self.faults[url] = outcome
        if not isinstance(outcome, CrawledPage):
            return []
        leads_to = outcome.links
        if outcome.refresh:
            self._refreshes[url] = outcome.refresh
        elif outcome.docsify:
            leads_to += self._docsify.add(outcome.docsify)
        if outcome.is_shell:
            self.shell = self.shell or outcome.url
        own = {
            self.scope.root + rest
            for rest in map(self.scope.inside, leads_to)
            if rest is not None and len(rest) < _LONGEST_PATH and not _NO_PAGE.search(rest)
        }
        links = sorted(own, key=_shallow_first)[: self._max_urls]
        if follow:
            self._follow(links)
        links_known = not follow or self._known.issuperset(links)
        # Links beyond the limit are not kept, so such a page has to be read whole each time.
        whole = outcome if links_known else replace(outcome, conditions=(), body_digest=b"")
        self.cache.keep(url, whole, links if links_known else ())
        if outcome.digest and (stem := stem or self.scope.stem(outcome.url)):
            self._store(url, stem, outcome)
        return links

    @property
    def _max_urls(self) -> int:
        return self._max_pages * _URLS_FOR_A_PAGE + 3

    def _follow(self, links: Iterable[str]) -> None:
        for link in links:
            if link not in self._known and len(self._known) < self._max_urls:
                self._known.add(link)
                self._waiting.append(link)

    def _store(self, url: str, stem: str, page: CrawledPage) -> None:
        path = self._by_words.get(page.words_digest)
        if path is None and stem in self.paths and page.converted == (stem in self._as_written):
            path = self.paths[stem]  # One page, as Markdown and as HTML.
        if path is None:
            if not self._has_room():
                return
            path = self._by_words[page.words_digest] = self._free_path(stem, page)
            self.digests[path] = page.digest
            self._bytes += page.size
            if not page.converted:
                self._as_written.add(stem)
            self._keep(path, page)
        for name in (self.scope.own(url), self.scope.own(page.url), stem):
            if name:
                self.paths.setdefault(name, path)
        for name in self._docsify.names_of(url):
            self.paths.setdefault(name, path)

    def _add_other_names(self) -> None:
        """A page that only leads to another becomes a name for that one."""
        for url, target in (self._docsify.homepages() | self._refreshes).items():
            for _ in range(MAX_REDIRECTS):
                target = self._refreshes.get(self.scope.own(target) or target, target)
            if path := Origins(self.scope, paths=self.paths).path_of(target):
                for name in filter(None, (self.scope.own(url), self.scope.stem(url))):
                    self.paths.setdefault(name, path)

    def _free_path(self, stem: str, page: CrawledPage) -> str:
        path, number = stored_path(stem, converted=page.converted), 1
        while path in self.digests:
            number += 1
            path = f"{stem}-{number}.md"
        return path


def _shallow_first(url: str) -> tuple[int, str]:
    return url.rstrip("/").count("/"), url
