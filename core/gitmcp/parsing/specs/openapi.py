"""An OpenAPI or Swagger description, cut by operation and by component."""

import re
from collections.abc import Iterator

from gitmcp.parsing.line_splitter import by_offsets
from gitmcp.parsing.outline import Segment, plain_title
from gitmcp.parsing.sections import LONGEST_CODE
from gitmcp.parsing.specs.yaml_tree import Node
from gitmcp.text.lines import Lines

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_VERSION = re.compile(
    r"""\n["']?(openapi|swagger)["']?: *["']?[23]\b|"(openapi|swagger)"\s*:\s*"[23]\."""
)
_SWAGGER_COMPONENTS = ("definitions", "parameters", "responses", "securityDefinitions")


def has_openapi_suffix(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml", ".json"))


def may_be_openapi(path: str, text: str) -> bool:
    """Without parsing it. Sorted keys put the version anywhere."""
    has_word = has_openapi_suffix(path) and ("openapi" in text or "swagger" in text)
    return has_word and _VERSION.search(f"\n{text}") is not None


def is_openapi(tree: Node) -> bool:
    return bool(tree.text_at("openapi") or tree.text_at("swagger"))


def cut_openapi(lines: Lines, tree: Node) -> list[Segment]:
    parts = sorted(_parts(tree), key=lambda part: part[0].start)
    return [
        segment
        for node, trail in parts
        for segment in by_offsets(
            lines, node.start, node.end, LONGEST_CODE, tuple(filter(None, map(plain_title, trail)))
        )
    ]


def path_items(tree: Node) -> Iterator[tuple[str, Node]]:
    for group in ("paths", "webhooks", "x-webhooks"):
        yield from tree.children[group].children.items() if group in tree.children else ()


def _parts(tree: Node) -> Iterator[tuple[Node, tuple[str, ...]]]:
    for path, item in path_items(tree):
        yield from _operations(path, item)
    for key, node in tree.children.items():
        if key == "components":
            for kind, group in node.children.items():
                yield from ((each, (kind, name)) for name, each in group.children.items())
        elif key in _SWAGGER_COMPONENTS:
            yield from ((each, (key, name)) for name, each in node.children.items())
        elif key not in ("paths", "webhooks", "x-webhooks", "openapi", "swagger"):
            yield node, (key,)


def _operations(path: str, item: Node) -> Iterator[tuple[Node, tuple[str, ...]]]:
    """What the path's operations share stays with the next one."""
    operations = [(name, node) for name, node in item.children.items() if name in METHODS]
    if not operations:
        yield item, (path,)
    starts = sorted(child.start for child in item.children.values())
    start = item.start
    for name, node in operations:
        end = item.end if node is operations[-1][1] else node.end
        yield Node(start, end), (f"{name.upper()} {path}", node.text_at("summary"))
        start = next((later for later in starts if later >= end), end)
