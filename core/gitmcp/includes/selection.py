"""Narrowing a file to the lines that a directive asks for."""

import re
from collections.abc import Iterator, Sequence

from gitmcp.includes.directives import Cut, Step
from gitmcp.parsing.markup.fences import code_blocks
from gitmcp.parsing.outline import plain_title
from gitmcp.text.lines import Lines

_RANGE = re.compile(r"(-?[0-9]{1,9})?(:(-?[0-9]{1,9})?)?")
# The opening and closing markers of snippets, mdBook and editors' folding regions.
_MARKERS = [
    (re.compile(opens), re.compile(closes))
    for opens, closes in (
        (r"8<-+\s*\[\s*start\s*:\s*([\w.-]+)", r"8<-+\s*\[\s*end\s*:\s*([\w.-]+)"),
        (r"ANCHOR:\s*([\w.-]+)", r"ANCHOR_END:\s*([\w.-]+)"),
        (
            r"^\W*(?:pragma )?[rR]egion\b *([\w.-]*)",
            r"^\W*(?:pragma )?[eE]nd ?[rR]egion\b *([\w.-]*)",
        ),
    )
]
_TAG = re.compile(r"\b(tag|end)::([^\s\[]{1,200})\[\]")
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_LONGEST_MARKER = 500


def select(lines: Lines, step: Step, chosen: Sequence[int]) -> Sequence[int]:
    """Those of the chosen lines that the step keeps. Empty if it names what is not there."""
    cut, argument = step
    match cut:
        case Cut.LINES:
            return _numbered(chosen, argument)
        case Cut.REGION:
            return _region(lines, chosen, argument)
        case Cut.HEADING:
            return _region(lines, chosen, argument) or _section(lines, argument)
        case Cut.TAGS:
            return list(_tagged(lines, chosen, argument))
        case _:
            return _by_text(lines, chosen, cut, argument)


def runs(lines: Lines, chosen: Sequence[int]) -> list[tuple[int, int]]:
    """As ranges. One line that is left out, such as a nested region's marker, does not end one."""
    found: list[tuple[int, int]] = []
    for line in chosen:
        end = found[-1][1] if found else -2
        if line == end or (line == end + 1 and _is_filler(lines.all[end])):
            found[-1] = found[-1][0], line + 1
        else:
            found.append((line, line + 1))
    return found


def _is_filler(line: str) -> bool:
    return not line.strip() or bool(_TAG.search(line))


def _numbered(chosen: Sequence[int], ranges: str) -> list[int]:
    def place(written: str) -> int:
        return int(written) + (len(chosen) + 1) * written.startswith("-")

    spans = []
    for found in filter(None, map(_RANGE.fullmatch, filter(None, ranges.split(",")))):
        first = place(found[1]) if found[1] else 1
        last = place(found[3]) if found[3] else len(chosen) if found[2] else first
        spans.append((max(first, 1) - 1, max(last, 0)))
    kept: list[int] = []
    done = 0
    for first, end in sorted(spans):
        kept += chosen[max(first, done) : end]
        done = max(done, end)
    return kept


def _region(lines: Lines, chosen: Sequence[int], name: str) -> list[int]:
    found = (list(_between(lines, chosen, name, *markers)) for markers in _MARKERS)
    return next(filter(None, found), [])


def _between(
    lines: Lines, chosen: Sequence[int], name: str, opens: re.Pattern[str], closes: re.Pattern[str]
) -> Iterator[int]:
    """An end without a name closes the innermost region."""
    depth = 0
    for number in chosen:
        line = lines.all[number][:_LONGEST_MARKER]
        if not depth:
            depth = int(name in line and _named(opens, line) == name)
        elif (closed := _named(closes, line)) == name or (closed == "" and depth == 1):
            depth = 0
        else:
            depth = max(1, depth + (_named(opens, line) is not None) - (closed is not None))
            yield number


def _named(marker: re.Pattern[str], line: str) -> str | None:
    found = marker.search(line)
    return found and found[1].removesuffix("--")


def _section(lines: Lines, anchor: str) -> Sequence[int]:
    """What stands under the heading, without it."""
    blocks = code_blocks(lines, 0, len(lines)).items()
    quoted = {line for first, end in blocks for line in range(first, end)}
    first = level = 0
    for number, line in enumerate(lines.all):
        if number not in quoted and (heading := _HEADING.match(line)):
            if first and len(heading[1]) <= level:
                return range(first, number)
            slug = "-".join(re.findall(r"[^\W_]+", plain_title(heading[2]).lower()))
            if not first and (anchor.lstrip("_") == slug or f"{{#{anchor}}}" in line):
                first, level = number + 1, len(heading[1])
    return range(first, len(lines)) if first else ()


def _tagged(lines: Lines, chosen: Sequence[int], tags: str) -> Iterator[int]:
    """Asciidoctor's rules: `!` leaves a tag out, `*` is any tagged line, and `**` any line."""
    wanted = {tag.strip().lstrip("!"): not tag.strip().startswith("!") for tag in tags.split(";")}
    untagged = wanted.pop("**", not any(wanted.values()) and next(iter(wanted), "") != "")
    any_tag = wanted.pop("*", None)
    keeping: list[tuple[str, bool]] = []
    for number in chosen:
        is_kept = keeping[-1][1] if keeping else untagged
        if not (marker := _TAG.search(lines.all[number])):
            if is_kept:
                yield number
        elif marker[1] == "tag":
            by_default = is_kept if any_tag is None else any_tag and (is_kept or not keeping)
            keeping.append((marker[2], wanted.get(marker[2], by_default)))
        else:
            # Regions may overlap, so the one that ends need not be the innermost.
            ended = next(
                (n for n in range(1, min(len(keeping), 9) + 1) if keeping[-n][0] == marker[2]), 0
            )
            if ended:
                del keeping[-ended]


def _by_text(lines: Lines, chosen: Sequence[int], cut: Cut, marker: str) -> Sequence[int]:
    """A marker's line is kept if what is wanted of it holds words."""
    marker = max(marker.split("\n"), key=len)
    at = next((n for n, number in enumerate(chosen) if marker in lines.all[number]), None)
    if at is None:
        return ()
    before, _, after = lines.all[chosen[at]].partition(marker)
    is_comment = not before.strip() or not before.lstrip()[0].isalnum()
    if cut in (Cut.START_AT, Cut.START_AFTER):
        is_kept = cut is Cut.START_AT or (not is_comment and len(after.split()) > 2)
        return chosen[at + (not is_kept) :]
    is_kept = cut is Cut.END_AT or (not is_comment and len(before.split()) > 2)
    return chosen[: at + is_kept]
