"""The Docsify sites that a crawl has met, and the names that their routes give to its pages."""

from gitmcp.sources.site.scope import SiteScope, canonical
from gitmcp.web.docsify import Docsify, canonical_route

_MOST_SITES = 20


def route_name(page: str, route: str) -> str:
    """How a snapshot records a route. Without a page, it is a route of the crawl's first site."""
    place = (canonical(page) or "").partition("://")[2].removesuffix("index.html").rstrip("/")
    return f"{place}#{canonical_route(route)}"


class DocsifySites:
    """Usually one, at the start page, but a site may link to another in one of its folders."""

    def __init__(self) -> None:
        self._sites: list[Docsify] = []

    def add(self, site: Docsify) -> tuple[str, ...]:
        """Returns the files that Docsify loads first."""
        if len(self._sites) >= _MOST_SITES or any(site.base == s.base for s in self._sites):
            return ()
        self._sites.append(site)
        return tuple(site.first_files())

    def holding(self, url: str) -> Docsify | None:
        found = [site for site in self._sites if _route_of(site, url)]
        return max(found, key=lambda site: len(site.base), default=None)

    def names_of(self, url: str) -> list[str]:
        names = []
        for site in self._sites:
            aliased = (route for route, _ in site.aliases if canonical(site.file_of(route)) == url)
            pages = (site.page, "") if site is self._sites[0] else (site.page,)
            for route in filter(None, (_route_of(site, url), *aliased)):
                names += [route_name(page, route) for page in pages]
        return names

    def homepages(self) -> dict[str, str]:
        return {site.page: f"{site.page.partition('#')[0]}#/" for site in self._sites}


def _route_of(site: Docsify, url: str) -> str | None:
    if canonical(url) == canonical(site.file_of("/")):
        return "/"
    rest = SiteScope.around(site.base).inside(url)
    return None if rest is None else "/" + rest.removesuffix(site.extension)
