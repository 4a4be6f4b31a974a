"""The places that a tool's reply quotes, each with a link where its host has one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from gitmcp.catalog.records import RepoRecord
from gitmcp.replies.citations import CONVERTED
from gitmcp.sources.factory import name_on_host
from gitmcp_gateway.tools.dispatch import ToolResult

_OPENING = re.compile(r"([\w.-]+/[\w.-]+)@\w+")
_CITATION = re.compile(
    r"`(?P<path>[^`]+):(?P<first>\d+)-(?P<last>\d+)` @(?P<commit>\w+)"
    r"(?: · `(?P<page>[^`]+)` read [^·]*[^· ])?"
    r"(?: · (?P<repository>[\w.-]+/[\w.-]+)(?= ·|$))?"
)
_FENCE = re.compile(r"`{3,}")


@dataclass(frozen=True)
class Citation:
    label: str
    commit: str = ""
    url: str = ""
    line: int = 0
    """Where it stands in the reply, counting from 0."""


def citations_in(
    outcome: ToolResult, record_of: Callable[[str], RepoRecord | None], github_url: str
) -> list[Citation]:
    opening, citations = _OPENING.match(outcome.text), []
    for number, line in _own_lines(outcome.text):
        if (cited := _CITATION.match(line)) is None:
            continue
        path, commit = cited["path"], cited["commit"]
        record = record_of(opening[1] if opening else cited["repository"] or "")
        url = _if_web(cited["page"] or "")
        if record and not record.is_site and (name := name_on_host(record.location, github_url)):
            whole = next((s.commit for s in record.snapshots if s.commit.startswith(commit)), None)
            lines = f"?plain=1#L{cited['first']}-L{cited['last']}"
            lines = "" if line.endswith(f" · {CONVERTED}") else lines  # Those are not the file's.
            url = f"{github_url}/{name}/blob/{whole or commit}/{quote(path)}{lines}"
        place = f"{cited['repository'] or ''} {path}:{cited['first']}-{cited['last']}"
        citations.append(Citation(place.lstrip(), commit, url, number))
    return citations or [Citation(path, url=_if_web(path)) for path in outcome.paths]


def _own_lines(text: str) -> Iterator[tuple[int, str]]:
    """Those outside fences, so that quoted text cannot pose as a citation."""
    fence = ""
    for number, line in enumerate(text.split("\n")):
        if fence:
            fence = "" if line == fence else fence
        elif opened := _FENCE.match(line):
            fence = opened[0]
        else:
            yield number, line


def _if_web(path: str) -> str:
    return path if path.startswith(("https://", "http://")) else ""
