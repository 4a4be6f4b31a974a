"""Which Markdown file a Docsify site shows for each of its routes."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import unquote, urljoin

_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:|//")
_NOT_MARKDOWN = re.compile(
    r"\.(png|jpe?g|gif|webp|svg|ico|pdf|zip|gz|mp[34]|css|js|json|txt)$", re.IGNORECASE
)
_WILDCARD = re.compile(r"\(\.[*+]\)|\.[*+]")


def route_in(url: str) -> str | None:
    """`/guide` for `…#/guide?id=setup`."""
    fragment = url.partition("#")[2].removeprefix("!")
    return re.split("[?#]", fragment)[0] if fragment.startswith("/") else None


def canonical_route(route: str) -> str:
    """One spelling for `guide/`, `/guide/README` and `/guide/README.md`."""
    path = "/" + unquote(re.split("[?#]", route)[0]).removesuffix(".md").lstrip("/")
    return posixpath.normpath(re.sub("/README$", "/", path))


@dataclass(frozen=True)
class Docsify:
    """The settings of one Docsify site."""

    page: str
    """The URL of the HTML page that loads Docsify."""
    base: str
    """The URL of the folder of Markdown files."""
    homepage: str = "README.md"
    extension: str = ".md"
    menus: tuple[str, ...] = ("_sidebar.md", "_navbar.md")
    cover: str = "_coverpage.md"
    aliases: tuple[tuple[str, str], ...] = ()
    routes_in_path: bool = False
    """With `routerMode: 'history'`, the server answers each route with the HTML page."""

    def file_of(self, route: str) -> str:
        route = self._aliased("/" + route.lstrip("/"))
        if not route.endswith((self.extension, ".html")):
            route += f"README{self.extension}" if route.endswith("/") else self.extension
        if route == f"/README{self.extension}":
            route = self.homepage
        return _joined(self.base, route if _ABSOLUTE.match(route) else f"./{route.lstrip('/')}")

    def route_of(self, file: str) -> str | None:
        if file == self.file_of("/"):
            return "/"
        if not file.startswith(self.base):
            return None
        return "/" + file.removeprefix(self.base).removesuffix(self.extension)

    def is_menu(self, file: str) -> bool:
        return file.endswith(tuple(f"/{posixpath.basename(menu)}" for menu in self.menus))

    def first_files(self) -> list[str]:
        return [self.file_of(name) for name in ("/", *self.menus, self.cover)]

    def files_linked(self, file: str, targets: list[str]) -> list[str]:
        """A link is relative to the root or to its page, by `relativePath`, so both are tried."""
        folder = (self.route_of(file) or "/").rpartition("/")[0] + "/"
        found, routes = [], [folder + self.menus[0]]
        for target in targets:
            route = route_in(target)
            if _ABSOLUTE.match(target):
                is_own = _folder_of(target) == _folder_of(self.page)
                found.append(self.file_of(route) if route and is_own else target)
            elif path := route or re.split("[?#]", target)[0]:
                routes += [_joined(start, path) for start in ("/", folder)]
        pages = (route for route in dict.fromkeys(routes) if not _NOT_MARKDOWN.search(route))
        return [*found, *map(self.file_of, pages)]

    def _aliased(self, route: str) -> str:
        """A site's own pattern is never compiled, since it could take any time to match."""
        for pattern, target in self.aliases:
            start, *ends = _WILDCARD.split(pattern, maxsplit=1)
            if not ends and route == pattern:
                return target
            if ends and route.startswith(start) and route[len(start) :].endswith(ends[0]):
                return target.replace("$1", route[len(start) :].removesuffix(ends[0]), 1)
        return route


def _folder_of(url: str) -> str:
    return re.split("[?#]", url)[0].removesuffix("index.html").rstrip("/")


def _joined(base: str, target: str) -> str:
    try:
        return urljoin(base, target)
    except ValueError:
        return base
