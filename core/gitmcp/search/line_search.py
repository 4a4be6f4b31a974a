"""Every line that matches, as grep would find it. The files are read, since an index of terms
cannot prove that a line is absent."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

from gitmcp.errors import InvalidInput
from gitmcp.parsing.formats import suffix_of
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.search.scope import Scope, is_within
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileEntry, FileKind, Role
from gitmcp.text.fencing import inline

SECONDS = 10
MOST_KEPT = 10_000
_LONGEST_LINE = 200
_FILES_AT_ONCE = 32
# After any keyword or owner, and before any parameters.
_DEFINED_NAME = re.compile(
    r"(?:(?:def|class|func|function|fn|struct|type) )?(?:\S+(?:\.|::|->|(?<=\w)#))?"
    r"([#$]?[^\W\d][\w$]*[?!]?)(?:\(.*\))?"
)


class Line(NamedTuple):
    """A matching line, without its indentation. A long one is cut around its first match."""

    path: str
    number: int
    text: str


@dataclass
class Matches:
    """The first matching lines, and counts of all."""

    lines: list[Line] = field(default_factory=list)
    total: int = 0
    files: int = 0
    searched: list[FileEntry] = field(default_factory=list)
    unreached: int = 0
    """The files for which no time was left."""


def referenced_name(view: SnapshotView, text: str) -> str:
    """`Client.send` is used as `client.send`, so only the last part can be looked for."""
    written = text.strip("`\"' ")
    found = _DEFINED_NAME.fullmatch(written[:_LONGEST_LINE])
    is_a_file = "." in written and any(f"/{path}".endswith(f"/{written}") for path in view.files)
    return found[1] if found and not is_a_file else written or text


def word_pattern(names: Sequence[str]) -> Any:
    def edge(character: str) -> str:
        return r"\b" if character.isascii() and (character.isalnum() or character == "_") else ""

    return regex_pattern([f"{edge(n[0])}{re2.escape(n)}{edge(n[-1])}" for n in names])


def regex_pattern(patterns: Sequence[str]) -> Any:
    """RE2 takes linear time, whatever the pattern."""
    options = re2.Options()
    options.never_nl, options.never_capture, options.log_errors = True, True, False
    try:
        for pattern in patterns:
            re2.compile(pattern.encode(), options)
        return re2.compile("|".join(f"(?m:{each})" for each in patterns).encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise InvalidInput(
            f"query: not a valid regex ({inline(cause, 120)}). The syntax is RE2's, with no "
            "lookaround or backreference. Put \\ before a literal ( [ { . * + ?"
        ) from None


def matching_lines(view: SnapshotView, pattern: Any, scope: Scope = "") -> Matches:
    """Source comes first, then its examples and tests, then the docs."""
    stored = (e for e in view.files.values() if e.kind not in (FileKind.SKIPPED, FileKind.LINK))
    entries = sorted((e for e in stored if is_within(e.path, scope)), key=_place)
    found, deadline = Matches(), time.monotonic() + SECONDS
    for entry, text in _texts(view, entries):
        before = found.total
        for number, line, column in _matches(pattern, text.encode()):
            found.total += 1
            if found.total <= MOST_KEPT:
                found.lines.append(Line(entry.path, number, _shortened(line, column)))
        found.files += found.total > before
        found.searched.append(entry)
        if time.monotonic() > deadline:
            break
    found.unreached = len(entries) - len(found.searched)
    return found


def _place(entry: FileEntry) -> tuple[bool, bool, bool, str]:
    is_source = suffix_of(entry.path) in GRAMMARS
    return not is_source, entry.kind is not FileKind.CODE, entry.role is not Role.MAIN, entry.path


def _texts(view: SnapshotView, entries: list[FileEntry]) -> Iterator[tuple[FileEntry, str]]:
    for start in range(0, len(entries), _FILES_AT_ONCE):
        batch = entries[start : start + _FILES_AT_ONCE]
        texts = view.snapshot.read_many([entry.path for entry in batch])
        yield from ((entry, texts.get(entry.path, "")) for entry in batch)


def _matches(pattern: Any, text: bytes) -> Iterator[tuple[int, bytes, int]]:
    """Each matching line's number and text, and where in it the first match starts."""
    position, number = 0, 1
    while position < len(text) and (match := pattern.search(text, position)):
        start = text.rfind(b"\n", 0, match.start()) + 1
        if start == len(text):  # Nothing follows the last line end.
            return
        number += text.count(b"\n", position, start)
        end = text.find(b"\n", start)
        end = len(text) if end < 0 else end
        yield number, text[start:end], match.start() - start
        position, number = end + 1, number + 1


def _shortened(line: bytes, column: int) -> str:
    if len(line) <= 4 * _LONGEST_LINE and len(text := line.decode().strip()) <= _LONGEST_LINE:
        return text
    start = max(0, column - _LONGEST_LINE // 4)
    rest = line[start : start + 4 * _LONGEST_LINE + 4].decode(errors="ignore")
    return f"{'…' * (start > 0)}{rest[:_LONGEST_LINE].strip()}{'…' * (len(rest) > _LONGEST_LINE)}"
