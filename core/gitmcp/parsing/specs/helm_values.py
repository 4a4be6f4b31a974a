"""A chart's values, cut by key, each with the comment above it."""

import re
from collections.abc import Iterator

from gitmcp.parsing.line_splitter import by_lines
from gitmcp.parsing.outline import Segment
from gitmcp.parsing.sections import LONGEST_PROSE, TARGET
from gitmcp.parsing.specs.yaml_tree import Node
from gitmcp.text.lines import Lines

_NAME = re.compile(r"(^|/)values\.ya?ml$")


def is_values_file(path: str) -> bool:
    return _NAME.search(path) is not None


def cut_values(lines: Lines, tree: Node) -> list[Segment]:
    return list(_cut(lines, tree, 0, len(lines), ""))


def _cut(lines: Lines, node: Node, first: int, end: int, name: str) -> Iterator[Segment]:
    """A key without a comment stays with the one before it, or with its parent."""
    above, trail = lines.at(node.start) if name else -1, (name,) if name else ()
    opened: tuple[int, Node | None, str] = first, None, name
    previous_end = above + 1
    for key, child in () if node.is_list else node.children.items():
        line = lines.at(child.start)
        if line <= above or line < previous_end:
            continue  # Written within braces, or twice.
        top = _top_of_comment(lines, line, previous_end)
        previous_end = lines.at(max(child.end - 1, child.start)) + 1
        has_room = lines.size(opened[0], previous_end) <= TARGET
        follows_section = opened[1] is not None and bool(opened[1].children)
        is_section = "#" in lines.slice(line, previous_end) and bool(child.children)
        if top < line or not name or not has_room or follows_section or is_section:
            yield from _part(lines, *opened, top, trail)
            opened = top, child, f"{name}.{key}" if name else key
    yield from _part(lines, *opened, end, trail)


def _part(
    lines: Lines, first: int, node: Node | None, name: str, end: int, trail: tuple[str, ...]
) -> Iterator[Segment]:
    if node is not None:
        return _cut(lines, node, first, end, name)
    # A parent's bare key says nothing that its children's names do not.
    is_bare = end - first == 1 and lines.all[first].rstrip().endswith(":")
    return iter(()) if is_bare else by_lines(lines, first, end, LONGEST_PROSE, trail)


def _top_of_comment(lines: Lines, line: int, floor: int) -> int:
    """A comment that is indented further shows an example of the key before."""
    depth = _indent(lines.all[line])
    while line > floor:
        above = lines.all[line - 1]
        if not above.lstrip().startswith("#") or _indent(above) > depth:
            break
        line -= 1
    return line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
