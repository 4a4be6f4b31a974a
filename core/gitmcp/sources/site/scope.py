"""The part of a host that is one site, and the paths that its pages are stored under."""

import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self
from urllib.parse import quote, unquote, urlsplit

_PAGE_FILE = re.compile(r".*\.(html?|xhtml|mdx?|txt|rst|php|aspx)", re.IGNORECASE)
_PAGE_ENDING = re.compile(r"(\.(html?|xhtml|php|aspx))?(\.md)?$", re.IGNORECASE)
_KEEPS_ITS_NAME = (".txt", ".rst", ".mdx")
_LONGEST_CACHED = 500
_USUAL_PORT = {"http": 80, "https": 443}


@lru_cache(maxsize=2048)  # Every page of a site repeats its menu.
def canonical(url: str) -> str | None:
    """One spelling for a page, without query or fragment. None if it is no plain web address."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").rstrip("."), parts.port
        path = unquote(parts.path).replace("\\", "/")
        plain = posixpath.normpath("/" + path.lstrip("/")).rstrip("/")
        plain = quote(plain + ("/" if path.endswith("/") or not plain else ""), "/@:+,=!$&*;~")
    except ValueError:
        return None
    if parts.scheme not in _USUAL_PORT or not host:
        return None
    host = f"[{host}]" if ":" in host else host
    host += "" if port in (None, _USUAL_PORT[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{host}{plain}"


@dataclass(frozen=True)
class SiteScope:
    """The URLs that belong to a site."""

    root: str
    """Canonical, and ending in a slash."""

    @classmethod
    def around(cls, url: str) -> Self:
        """Of a folder's URL, with or without its slash, or of a page in that folder."""
        root = canonical(url) or url
        if _PAGE_FILE.fullmatch(root.rpartition("/")[2]):
            root = root.rpartition("/")[0]
        return cls(root.rstrip("/") + "/")

    def inside(self, url: str) -> str | None:
        """What follows the root, if the URL lies under it. Sites mix http and https in links."""
        known = canonical if len(url) < _LONGEST_CACHED else canonical.__wrapped__
        page, root = (known(url) or "").partition("://")[2], self.root.partition("://")[2]
        return page[len(root) :] if f"{page}/".startswith(root) else None

    def holds(self, url: str) -> bool:
        return self.inside(url) is not None

    def own(self, url: str) -> str | None:
        """The URL as this site spells it."""
        rest = self.inside(url)
        return None if rest is None else self.root + rest

    def stem(self, url: str) -> str | None:
        """What `guide/`, `guide.html`, `guide/index.html` and `guide.md` have in common."""
        rest = self.inside(url)
        if rest is None:
            return None
        bare = _PAGE_ENDING.sub("", unquote(rest).rstrip("/"), count=1)
        return re.sub(r"(^|/)index$", "", bare).rstrip("/") or "index"


def stored_path(stem: str, *, converted: bool) -> str:
    return stem if stem.endswith(_KEEPS_ITS_NAME) and not converted else f"{stem}.md"
