"""The services, methods, messages and enums of a `.proto` file."""

import re
from collections.abc import Iterator

from gitmcp.parsing.definitions import Definition
from gitmcp.parsing.line_splitter import by_lines
from gitmcp.parsing.outline import Segment
from gitmcp.parsing.sections import LONGEST_CODE
from gitmcp.text.lines import Lines

_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""", re.DOTALL
)
_TOKEN = re.compile(r"(?<![\w.])(message|enum|service)\s+(\w+)\s*\{|\b(rpc)\s+(\w+)\s*\(|[{};]")
_DEEPEST = 32


def without_comments(text: str) -> str:
    """Comments and strings become spaces, so that offsets stay as they are."""
    return _COMMENT_OR_STRING.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def find_declarations(lines: Lines) -> list[Definition]:
    """Raises ValueError, with the cause, for a file whose braces do not match."""
    bare = Lines(without_comments(lines.text))
    top: list[Definition] = []
    braces: list[Definition | None] = []
    method = None
    for token in _TOKEN.finditer(bare.text):
        line, made = lines.at(token.start()), None
        if kind := token[1] or token[3]:
            made = _declared(kind, token[2] or token[4], line, lines, bare)
            owner = next(filter(None, reversed(braces)), None)
            (owner.children if owner else top).append(made)
        if kind == "rpc":
            method = made
        elif token[0].endswith("{"):
            braces.append(made or method)
            method = None
        elif token[0] == "}" and not braces:
            raise ValueError(f"an unmatched brace at line {line + 1}")
        elif ended := braces.pop() if token[0] == "}" else method:
            ended.end, method = line + 1, None
        if len(braces) > _DEEPEST:
            raise ValueError("nested too deeply")
    if braces:
        raise ValueError("a brace is never closed")
    return top


def cut_protobuf(lines: Lines, declarations: list[Definition]) -> list[Segment]:
    segments: list[Segment] = []
    done = 0
    for first, end, trail in _parts(declarations):
        segments += by_lines(lines, max(first, done), end, LONGEST_CODE, trail)
        done = max(done, end)
    return segments


def _parts(declarations: list[Definition]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    for each in declarations:
        methods = each.children if each.node_type == "service" else []
        first = each.first
        # A service's own comment is a passage. Its bare name stays with its first method.
        if not methods or each.documentation:
            yield first, (first := methods[0].first if methods else each.end), (each.name,)
        for method in methods:
            end = each.end if method is methods[-1] else method.end
            yield first, end, (each.name, method.name)
            first = end


def _declared(kind: str, name: str, line: int, lines: Lines, bare: Lines) -> Definition:
    first = line
    while first and not lines.is_blank(first - 1) and bare.is_blank(first - 1):
        first -= 1
    return Definition(
        name=name,
        owner="",
        first=first,
        end=line + 1,
        line=line,
        signature=f"{kind} {name}",
        header_end=line + 1,
        documentation=lines.slice(first, line) if first < line else "",
        node_type=kind,
        exported=True,
    )
