"""Recognizing a Docsify page, and reading its literal settings without running its script."""

import re
from urllib.parse import urljoin

from bs4 import Tag

from gitmcp.web.docsify import Docsify

_LIBRARY = re.compile(r"(^|/)docsify(@[\w.^~-]{1,30})?(\.min)?(\.js)?/?(\?|$)")
_SETTINGS = re.compile(r"\$docsify\s*=[^{;]{0,80}\{")
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:window\.)?\$docsify\.(\w+) ?= ?["']([^"'\n]*)["']""", re.M)
_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"""
    r"""|(?P<quote>["'`])(?P<string>(?:\\.|(?!(?P=quote))[^\\\n])*+)(?P=quote)?|[\w$]+|\S""",
    re.DOTALL,
)
_LONGEST_SCRIPT = 100_000
_LONGEST_VALUE = 500
_MOST_ALIASES = 50


def docsify_in(page: Tag, url: str) -> Docsify | None:
    scripts = page.find_all("script")
    code = "\n".join(text for tag in scripts if "$docsify" in (text := tag.string or ""))
    if not code and not any(_LIBRARY.search(str(tag.get("src", ""))) for tag in scripts):
        return None
    code = code[:_LONGEST_SCRIPT]
    literals = _literals(code)
    settings = {path[0]: value for path, value in literals.items() if len(path) == 1 and value}
    settings |= dict(_ASSIGNMENT.findall(code))
    aliases = [(path[1], to) for path, to in literals.items() if path[:-1] == ("alias",)]
    routes_in_path = settings.get("routerMode") == "history"
    extension = settings.get("ext", ".md")
    try:
        base = urljoin(urljoin(url, "/" if routes_in_path else "."), settings.get("basePath", ""))
    except ValueError:
        return None
    return Docsify(
        url,
        base.rstrip("/") + "/",
        settings.get("homepage", f"README{extension}"),
        extension,
        (
            settings.get("loadSidebar", f"_sidebar{extension}"),
            settings.get("loadNavbar", f"_navbar{extension}"),
        ),
        settings.get("coverpage", f"_coverpage{extension}"),
        tuple(aliases[:_MOST_ALIASES]),
        routes_in_path,
    )


def _literals(code: str) -> dict[tuple[str, ...], str]:
    """The strings in the first two levels of the settings object, by the keys that lead to them."""
    start = _SETTINGS.search(code)
    tokens = [t for t in _TOKEN.finditer(code, start.end()) if not t["comment"]] if start else []
    found: dict[tuple[str, ...], str] = {}
    parents: list[str] = []
    for position, token in enumerate(tokens[:-1]):
        key = ""
        if position > 1 and tokens[position - 1][0] == ":":
            key = tokens[position - 2]["string"] or tokens[position - 2][0]
        if token[0] in ("{", "[", "("):
            parents.append(key)
        elif token[0] in ("}", "]", ")"):
            if not parents:
                break
            parents.pop()
        elif key and token["quote"] and len(parents) < 2 and tokens[position + 1][0] in (",", "}"):
            found[(*parents, key)] = token["string"][:_LONGEST_VALUE]
    return found
