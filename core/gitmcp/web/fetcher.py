"""Fetching one URL, with each redirect checked as the first was."""

import threading
import time
import urllib.request
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from ssl import SSLContext
from typing import Self

import httpx
from cachetools import TTLCache
from protego import Protego

from gitmcp import __version__
from gitmcp.errors import PageTooLarge, SourceUnreachable, UrlBlocked
from gitmcp.text.fencing import inline
from gitmcp.web.url_policy import UrlPolicy, authority_of

AGENT = "gitmcp-platform"
MAX_BYTES = 5_000_000
MAX_REDIRECTS = 5
SECONDS = 20.0
_ROBOTS_BYTES = 512_000
"""RFC 9309 asks that at least 500 KiB be read."""

_robots: TTLCache[tuple[str, bool], Protego] = TTLCache(256, 3600)
_robots_lock = threading.Lock()


@dataclass(frozen=True)
class Fetched:
    """A response, with its whole body."""

    url: httpx.URL
    """After any redirects."""
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def media_type(self) -> str:
        return str(self.headers.get("content-type", "")).partition(";")[0].strip().lower()


@dataclass(frozen=True)
class Download:
    """How a package is fetched, unlike a page. No robots.txt applies."""

    max_bytes: int
    authorization: Callable[[httpx.URL], str]
    """Asked at each redirect, so that no credential follows one."""
    ca_files: tuple[str, ...] = ()


class Fetcher:
    """For one thread. It keeps connections open, so close it."""

    def __init__(self, policy: UrlPolicy, download: Download | None = None) -> None:
        self._policy, self._download = policy, download
        self._clients: dict[tuple[str, bytes], httpx.Client] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self._clients.values():
            client.close()

    def get(
        self, url: httpx.URL, headers: dict[str, str] | None = None, deadline: float | None = None
    ) -> Fetched:
        """Raises `UrlBlocked`, `PageTooLarge` or `SourceUnreachable`; any status is returned."""
        deadline = deadline or time.monotonic() + SECONDS
        return self._follow(url, headers or {}, deadline, for_robots=False)

    def robots(self, url: httpx.URL, deadline: float | None = None) -> Protego:
        address = url.copy_with(raw_path=b"/robots.txt", fragment=None)
        # What was read on trust tells nothing to a caller who may not reach the host.
        key = str(address), authority_of(url) in self._policy.trusted
        with _robots_lock:
            known = _robots.get(key)
        if known is not None:
            return known
        fetched = self._follow(address, {}, deadline or time.monotonic() + SECONDS, for_robots=True)
        # By RFC 9309, a missing file allows everything and a failing server nothing.
        if fetched.status >= 500 or fetched.status == 429:
            raise _unreachable(url, f"its robots.txt answers HTTP {fetched.status}")
        rules = Protego.parse(
            fetched.body.decode("utf-8-sig", "replace") if fetched.status == 200 else ""
        )
        with _robots_lock:
            _robots[key] = rules
        return rules

    def _follow(
        self, url: httpx.URL, headers: dict[str, str], deadline: float, *, for_robots: bool
    ) -> Fetched:
        for _ in range(MAX_REDIRECTS + 1):
            self._policy.check_name(url)
            is_page = not (for_robots or self._download)
            if is_page and not self.robots(url, deadline).can_fetch(str(url), AGENT):
                raise UrlBlocked(f"The robots.txt of {inline(url.host, 80)} forbids this page.")
            fetched = self._send(url, headers, deadline, cut=for_robots)
            if fetched.status not in (301, 302, 303, 307, 308) or "location" not in fetched.headers:
                return fetched
            try:
                url = url.join(fetched.headers["location"]).copy_with(fragment=None)
            except (httpx.InvalidURL, ValueError):
                raise _unreachable(url, "it redirects to no valid URL") from None
        raise _unreachable(url, f"more than {MAX_REDIRECTS} redirects")

    def _send(
        self, url: httpx.URL, headers: dict[str, str], deadline: float, *, cut: bool
    ) -> Fetched:
        proxy = _proxy_for(url)
        try:
            targets = [url.copy_with(host=address) for address in self._policy.addresses(url)]
        except SourceUnreachable:
            if proxy is None:  # Behind a proxy, outside names often do not resolve here.
                raise
        headers = headers | {"Host": url.netloc.decode("ascii")}
        limit = _ROBOTS_BYTES if cut else MAX_BYTES
        if download := self._download:
            limit, login = download.max_bytes, download.authorization(url)
            headers |= {"Authorization": login} if login else {}
        name = {} if proxy else {"sni_hostname": url.raw_host.decode("ascii")}
        cause = "it has no address"
        for target in [url] if proxy else targets:
            wait = min(60 if download else 10, max(0.1, deadline - time.monotonic()))
            try:
                with (
                    self._client_until(deadline, url, proxy) as client,
                    client.stream(
                        "GET", target, headers=headers, extensions=name, timeout=wait
                    ) as reply,
                ):
                    body = _read(url, reply, deadline, limit, cut=cut) if reply.is_success else b""
                    return Fetched(url, reply.status_code, reply.headers, body)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                cause = type(error).__name__
            except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
                raise _unreachable(url, type(error).__name__) from None
        raise _unreachable(url, cause)

    @contextmanager
    def _client_until(
        self, deadline: float, url: httpx.URL, proxy: str | None
    ) -> Iterator[httpx.Client]:
        """Closed at the deadline: httpx times each read, so dripped headers would never end."""
        if (left := deadline - time.monotonic()) <= 0:
            raise _too_slow(url)
        client = self._client(url, proxy)
        watchdog = threading.Timer(left + 1, client.close)
        watchdog.daemon = True
        watchdog.start()
        try:
            yield client
        except httpx.HTTPError:
            if client.is_closed:
                raise _too_slow(url) from None
            raise
        finally:
            watchdog.cancel()

    def _client(self, url: httpx.URL, proxy: str | None) -> httpx.Client:
        # One for each name: connections are pooled by address, and certified for one name only.
        key = url.scheme, url.netloc
        if key not in self._clients or self._clients[key].is_closed:
            headers = {"User-Agent": f"{AGENT}/{__version__}", "Accept-Encoding": "gzip"}
            trusted = _certificates(self._download.ca_files if self._download else ())
            self._clients[key] = httpx.Client(
                headers=headers, proxy=proxy, verify=trusted, trust_env=False
            )
        return self._clients[key]


def _read(
    url: httpx.URL, reply: httpx.Response, deadline: float, limit: int, *, cut: bool
) -> bytes:
    """Unpacks for itself, since httpx would inflate a whole chunk before we could count it."""
    encoding = reply.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise _unreachable(url, "it is compressed in a way that was not asked for")
    unpacker = None if encoding == "identity" else zlib.decompressobj(zlib.MAX_WBITS | 16)
    body, received = bytearray(), 0
    for part in reply.iter_raw():
        received += len(part)
        body += unpacker.decompress(part, limit + 1 - len(body)) if unpacker else part
        if max(len(body), received) > limit:
            if cut:
                return bytes(body[:limit])
            raise PageTooLarge(f"The page is larger than {limit:,} bytes, and is not read.")
        if time.monotonic() > deadline:
            raise _too_slow(url)
    if unpacker and received and not unpacker.eof:
        raise _unreachable(url, "its answer broke off")
    return bytes(body)


def _proxy_for(url: httpx.URL) -> str | None:
    proxy = urllib.request.getproxies().get(url.scheme)
    return None if proxy and urllib.request.proxy_bypass(url.host) else proxy


@cache
def _certificates(ca_files: tuple[str, ...] = ()) -> SSLContext:
    context = httpx.create_ssl_context()
    for file in ca_files:
        with suppress(OSError):
            context.load_verify_locations(file)
    return context


def _too_slow(url: httpx.URL) -> SourceUnreachable:
    return _unreachable(url, f"it took more than {SECONDS:g} s")


def _unreachable(url: httpx.URL, cause: str) -> SourceUnreachable:
    return SourceUnreachable(
        f"Source unreachable: {inline(url.host, 80)} ({cause}). Try again later."
    )
