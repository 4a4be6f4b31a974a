"""Pages that have no content of their own: a meta refresh, or the shell of a JavaScript app."""

import re
from typing import NamedTuple

from bs4 import Tag

from gitmcp.errors import SourceUnreachable
from gitmcp.text.fencing import inline

_REFRESH = re.compile(
    r"\s*+(\d{0,9})[\d.]*+\s*+[;,]?\s*+(?:url\s*+=\s*+)?(.*)", re.IGNORECASE | re.DOTALL
)
_LONGEST_WAIT = 10
_SHORT_NOTICE = 500
_SHELL_TEXT = 200
_MOUNT_IDS = {"root", "app", "__next", "__nuxt", "___gatsby", "q-app", "svelte", "swagger-ui"}
_MOUNT_TAGS = {"app-root", "redoc", "rapi-doc", "elements-api"}
_PLACEHOLDER = re.compile(
    r"^\W*(loading|please wait|加载中)(\W*$|.{0,40}(\.\.\.|…)\W*$)"
    r"|\b(enable|turn on|requires?|needs?|without) javascript"
    r"|javascript (is|must be) (required|disabled|enabled)",
    re.IGNORECASE,
)


class Refresh(NamedTuple):
    """Where a meta refresh leads."""

    target: str
    seconds: int
    is_fallback: bool
    """Whether it is only for browsers without JavaScript."""

    def replaces(self, url: str, text: str) -> bool:
        """False for a page that is meant to be read, and reloads or moves on afterwards."""
        if self.target.partition("#")[0] == url.partition("#")[0]:
            return not self.seconds and len(text) < _SHORT_NOTICE
        is_prompt = self.seconds <= _LONGEST_WAIT and not self.is_fallback
        return is_prompt or len(text) < _SHORT_NOTICE


def refresh_in(page: Tag) -> Refresh | None:
    for tag in page.find_all("meta", content=True):
        if str(tag.get("http-equiv", "")).strip().lower() != "refresh":
            continue
        found = _REFRESH.match(str(tag["content"]))
        if found and (target := found[2].strip().strip("'\"").strip()):
            is_fallback = tag.find_parent("noscript") is not None
            return Refresh(target, int(found[1] or 0), is_fallback)
    return None


class Scripting(NamedTuple):
    """What a page's markup says of its use of JavaScript."""

    has_scripts: bool
    has_empty_mount: bool
    title: str

    def is_shell(self, text: str) -> bool:
        """By the page's Markdown, since a short page with a script may still be whole."""
        text = text.removeprefix(f"# {self.title}\n").strip()
        if not self.has_scripts or len(text) > _SHELL_TEXT or re.search("^(#|```)", text, re.M):
            return False
        return not text or self.has_empty_mount or bool(_PLACEHOLDER.search(text))


def scripting_of(page: Tag) -> Scripting:
    has_scripts = has_empty_mount = False
    for tag in page.find_all(True):
        if tag.name == "script":
            has_scripts |= "json" not in str(tag.get("type", ""))
        elif tag.name in _MOUNT_TAGS or tag.get("id") in _MOUNT_IDS:
            has_empty_mount |= not any(tag.stripped_strings)
    title = " ".join(page.title.get_text().split()) if page.title else ""
    return Scripting(has_scripts, has_empty_mount, title)


def needs_javascript(url: str) -> SourceUnreachable:
    return SourceUnreachable(
        f"{inline(url.partition('?')[0], 200)} has no text until JavaScript runs, and none is run "
        "here. Use the site's llms.txt, a prerendered copy, or the repository of its sources."
    )
