"""A documentation site as a source. Its version is a hash of its content.

A check and an index run each walk the site, in processes that share nothing but the version. So
the version ends in the number of pages, by which either can tell that its own walk came up short.
"""

import re
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import httpx

from gitmcp.errors import GitMcpError, RefNotFound, RepositoryNotFound, SourceUnreachable
from gitmcp.settings import Settings
from gitmcp.sources.base import Revision, Tree, TreeFile
from gitmcp.sources.site.crawl import LLMS_FULL, Crawl, PageSink
from gitmcp.sources.site.origins import ORIGINS_PATH, Origin, Origins
from gitmcp.sources.site.page_reader import CrawlCache, CrawledPage
from gitmcp.web.shells import needs_javascript
from gitmcp.web.url_policy import UrlPolicy, authority_of, trusted_pages_host

CHECK_SECONDS = 300.0
PATIENCE = 6 * 3600.0
"""How long a loss of pages is taken for a passing fault, while the last snapshot answers."""
_COUNT_DIGITS = 5
_PHRASE = 5
_MOSTLY_REPEATED = 0.8


class Site:
    """Crawls a site, and doubts a crawl that finds much less than the last."""

    def __init__(self, url: str, policy: UrlPolicy, max_pages: int, served: str = "") -> None:
        self._url, self._policy, self._max_pages = url, policy, max_pages
        self._version = served
        self._cache = CrawlCache()
        self._crawl: Crawl | None = None
        self._doubted_since: float | None = None
        self._broken: set[str] = set()
        """URLs whose faults have lasted, and hold nothing up any more."""

    @classmethod
    def open(
        cls, url: str, settings: Settings, hosts: Sequence[str], served: str, *, trusted: bool
    ) -> "Site":
        own = (authority_of(httpx.URL(url)),)
        policy = UrlPolicy(
            hosts, settings.private_ranges, own if trusted else trusted_pages_host(url, settings)
        )
        return cls(url, policy, settings.site_max_pages, served)

    def resolve(self, ref: str | None) -> Revision:
        if ref is not None:
            raise RefNotFound(f"{self._url} is a site and has no {ref!r}. Drop the ref.")
        crawl = self._walk(CHECK_SECONDS, self._cache, lambda path, page: None)
        version = f"{crawl.digest[: 40 - _COUNT_DIGITS]}{len(crawl.digests):0{_COUNT_DIGITS}x}"
        if version != self._version and (doubt := self._doubt(crawl)):
            first, now = self._doubted_since is None, time.monotonic()
            self._doubted_since = self._doubted_since or now
            if first or (self._version and now - self._doubted_since < PATIENCE):
                raise doubt
        self._version, self._cache = version, crawl.cache
        self._doubted_since, self._broken = None, set(crawl.faults)
        return Revision(version)

    def cancel(self) -> None:
        if crawl := self._crawl:
            crawl.cancelled.set()

    @contextmanager
    def checkout(self, revision: Revision) -> Iterator[Tree]:
        with tempfile.TemporaryDirectory(prefix="gitmcp-site-") as folder:
            pages = _Pages(Path(folder))
            crawl = self._walk(2 * CHECK_SECONDS, CrawlCache(), pages.keep)
            if len(crawl.digests) < _pages_in(revision.commit):
                raise self._shortfall(crawl, revision.commit)
            pages.finish(crawl)
            yield pages

    def _walk(self, seconds: float, cache: CrawlCache, keep: PageSink) -> Crawl:
        crawl = self._crawl = Crawl(self._url, self._policy, self._max_pages, seconds, cache, keep)
        try:
            crawl.run()
        finally:
            self._crawl = None
        if crawl.digests:
            return crawl
        if cause := next(iter(crawl.faults.values()), crawl.refusal):
            raise cause
        if crawl.shell:
            raise needs_javascript(crawl.shell)
        raise RepositoryNotFound(
            f"No such site, or no page with text in it: {self._url}. Check the URL."
        )

    def _doubt(self, crawl: Crawl) -> GitMcpError | None:
        """Why this walk may have seen less than the site holds."""
        if new := crawl.faults.keys() - self._broken:
            return crawl.faults[min(new)]
        found, before = len(crawl.digests), min(_pages_in(self._version), self._max_pages)
        if found < (before if crawl.ran_out_of_time else before / 2):
            return self._shortfall(crawl, self._version)
        return None

    def _shortfall(self, crawl: Crawl, version: str) -> GitMcpError:
        return next(iter(crawl.faults.values()), None) or SourceUnreachable(
            f"Source unreachable: {self._url} gave {len(crawl.digests)} of its "
            f"{_pages_in(version)} pages. It is tried again."
        )


def _pages_in(version: str) -> int:
    return int(version[-_COUNT_DIGITS:] or "0", 16)


class _Pages:
    """The pages of one walk, kept on disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stored: dict[str, Path] = {}
        self._origins: dict[str, Origin] = {}
        self.files: list[TreeFile] = []
        self.records: Mapping[str, str] = {}

    def keep(self, path: str, page: CrawledPage) -> None:
        self._stored[path] = self._folder / str(len(self._stored))
        self._stored[path].write_bytes(page.text.encode())
        read = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
        self._origins[path] = Origin(page.url, read, page.converted)

    def finish(self, crawl: Crawl) -> None:
        if LLMS_FULL in self._stored and self._repeats_the_others(LLMS_FULL):
            del self._stored[LLMS_FULL], self._origins[LLMS_FULL]  # Pages are the better citation.
        self.files = [TreeFile(path, file.stat().st_size) for path, file in self._stored.items()]
        paths = {name: path for name, path in crawl.paths.items() if path in self._stored}
        self.records = {ORIGINS_PATH: Origins(crawl.scope, self._origins, paths).dump()}

    def read(self, file: TreeFile) -> bytes:
        return self._stored[file.path].read_bytes()

    def _repeats_the_others(self, path: str) -> bool:
        own = _phrases(self._stored[path])
        count = len(own)
        for other, file in self._stored.items():
            if other != path:
                own -= _phrases(file)
        return len(own) < count * (1 - _MOSTLY_REPEATED)


def _phrases(file: Path) -> set[int]:
    words = re.findall(r"\w+", re.sub(r"\]\([^()\s]*", "", file.read_text("utf-8")))
    return {hash(tuple(words[n : n + _PHRASE])) for n in range(len(words) - _PHRASE + 1)}
