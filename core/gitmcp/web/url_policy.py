"""Which URLs and addresses may be reached."""

import re
import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import httpx

from gitmcp.errors import SourceUnreachable, UrlBlocked
from gitmcp.settings import Settings
from gitmcp.text.fencing import inline
from gitmcp.text.wildcards import host_matches
from gitmcp.web.private_addresses import Network, is_reachable


def authority_of(url: httpx.URL) -> str:
    """The host and port, in the one spelling by which hosts are allowed and trusted."""
    return url.netloc.decode("ascii").lower()


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def trusted_pages_host(url: str, settings: Settings) -> tuple[str, ...]:
    """The URL's host, if it lies under a Pages address that the administrator has set."""
    if settings.pages_url == Settings.model_fields["pages_url"].default:
        return ()
    form = "[a-z0-9-]+".join(map(re.escape, settings.pages_url.rstrip("/").split("{owner}")))
    return (authority_of(httpx.URL(url)),) if re.match(f"{form}/", url) else ()


@dataclass(frozen=True)
class UrlPolicy:
    """The hosts and addresses that one fetch or crawl may reach."""

    hosts: Sequence[str]
    private_ranges: Sequence[Network] = ()
    """Opened by the administrator, for internal sites."""
    trusted: Sequence[str] = ()
    """Hosts, with their ports, that whoever runs the server named: any address will do."""
    extra_check: Callable[[httpx.URL], None] = lambda url: None
    """A further rule, asked at each redirect too. It raises to refuse."""
    resolver: Callable[[str], list[str]] = resolve

    def check_name(self, url: httpx.URL) -> None:
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise UrlBlocked("Only plain http and https URLs are fetched.")
        self.extra_check(url)
        host = authority_of(url)
        if host not in self.trusted and not host_matches(host, self.hosts):
            raise UrlBlocked(
                f"This tenant may not fetch from {inline(host, 80)}. "
                "Ask for it to be added to urlFetch.allow."
            )

    def addresses(self, url: httpx.URL) -> list[str]:
        """The caller connects to one of these, so the name cannot resolve anew to another."""
        try:
            found = list(dict.fromkeys(self.resolver(url.raw_host.decode("ascii"))))
        except (OSError, UnicodeError):
            raise SourceUnreachable(
                f"Source unreachable: no such host, {inline(url.host, 80)}. Check the URL."
            ) from None
        is_private = not all(is_reachable(address, self.private_ranges) for address in found)
        if is_private and authority_of(url) not in self.trusted:
            raise UrlBlocked(
                f"{inline(url.host, 80)} is at a private address, which is not fetched. "
                "The administrator can allow its range with GITMCP_PRIVATE_RANGES."
            )
        return found
