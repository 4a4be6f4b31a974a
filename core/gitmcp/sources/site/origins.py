"""What a site's snapshot records of where each page came from."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from urllib.parse import urljoin

from gitmcp.snapshot import RESERVED
from gitmcp.sources.site.docsify_sites import route_name
from gitmcp.sources.site.scope import SiteScope
from gitmcp.stores.base import Snapshot
from gitmcp.web.docsify import route_in

ORIGINS_PATH = f"{RESERVED}origins.json"


class Origin(NamedTuple):
    """Where and when one page was read."""

    url: str
    read: str
    """When, as it is shown."""
    converted: bool


@dataclass
class Origins:
    """Maps a site's stored paths to URLs, and back."""

    scope: SiteScope
    pages: dict[str, Origin] = field(default_factory=dict)
    """By stored path."""
    paths: dict[str, str] = field(default_factory=dict)
    """From every URL that led to a page, and from its stem, to the page's stored path."""

    def path_of(self, link: str) -> str | None:
        """For a URL, or a link as the front page or `llms.txt` would write it."""
        link = link.strip().strip("`<>")
        try:
            url = urljoin(self.scope.root, link)
        except ValueError:
            return None
        page = "" if link.startswith("#") else url
        if (route := route_in(link)) and route_name(page, "/") in self.paths:
            return self.paths.get(route_name(page, route))
        names = [self.scope.own(url), self.scope.stem(url)]
        if "://" not in link and not link.startswith("#"):
            names.append(route_name("", link))
        elif page and not route:
            names.append(route_name(page, "/"))
        return next((self.paths[name] for name in names if name and name in self.paths), None)

    def dump(self) -> str:
        return json.dumps([self.scope.root, self.pages, self.paths], separators=(",", ":"))

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self | None:
        if (stored := snapshot.read(ORIGINS_PATH)) is None:
            return None
        root, pages, paths = json.loads(stored)
        return cls(SiteScope(root), {path: Origin(*row) for path, row in pages.items()}, paths)
