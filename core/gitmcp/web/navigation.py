"""From a URL to the page that a browser would show: past meta refreshes and Docsify's shell."""

import time

import httpx

from gitmcp.errors import FileNotFound, SourceUnreachable, UrlBlocked
from gitmcp.text.fencing import inline
from gitmcp.web.docsify import Docsify, route_in
from gitmcp.web.fetcher import MAX_REDIRECTS, SECONDS, Fetcher
from gitmcp.web.pages import WebPage, read_page
from gitmcp.web.shells import needs_javascript
from gitmcp.web.url_policy import authority_of


def open_page(fetcher: Fetcher, url: httpx.URL) -> WebPage:
    """Each step is a fetch of its own, so it passes every check that the first one does."""
    deadline, route, site = time.monotonic() + SECONDS, None, None
    for _ in range(MAX_REDIRECTS + 1):
        route = route_in(str(url)) or route
        page = _read(fetcher, url.copy_with(fragment=None), deadline, site)
        if page.refresh:
            url = _parsed(page.refresh, page)
        elif site := page.docsify:
            if page.url.path.endswith((site.extension, ".txt")):
                raise no_such_page(url, 404)  # Such hosts answer every path with the shell.
            if route is None and site.routes_in_path:
                route = site.route_of(site.page.partition("?")[0].removesuffix("index.html"))
            url, route = _parsed(site.file_of(route or "/"), page), None
        elif page.is_shell:
            raise needs_javascript(str(page.url))
        else:
            return page
    raise SourceUnreachable(
        f"Source unreachable: {inline(url.host, 80)} (more than {MAX_REDIRECTS} redirects). "
        "Check the URL."
    )


def no_such_page(url: httpx.URL, status: int) -> FileNotFound:
    return FileNotFound(f"No such page at {inline(url.host, 80)} (HTTP {status}). Check the URL.")


def _read(fetcher: Fetcher, url: httpx.URL, deadline: float, within: Docsify | None) -> WebPage:
    fetched = fetcher.get(url, deadline=deadline)
    if fetched.status in (404, 410):
        raise no_such_page(url, fetched.status)
    if not 200 <= fetched.status < 300:
        raise SourceUnreachable(
            f"Source unreachable: {inline(url.host, 80)} answers HTTP {fetched.status}."
        )
    page = read_page(fetched, within)
    if page is None:
        raise UrlBlocked(
            f"That URL holds no text ({inline(fetched.media_type, 60)}). Only text is read."
        )
    return page


def _parsed(target: str, page: WebPage) -> httpx.URL:
    try:
        url = httpx.URL(target)
        url.host, authority_of(url)  # httpx decodes these only when asked, and either may fail.
    except (httpx.InvalidURL, ValueError):
        raise SourceUnreachable(
            f"Source unreachable: {inline(page.url.host, 80)} (it redirects to no valid URL)."
        ) from None
    return url
