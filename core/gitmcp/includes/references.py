"""What the parts of a specification refer to: OpenAPI's `$ref`, and protobuf's message types."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from pydantic import BaseModel

from gitmcp.includes.bases import Bases
from gitmcp.includes.directives import Base
from gitmcp.includes.files import Files, joined, parents_of
from gitmcp.includes.inclusion import Cause, Unresolved
from gitmcp.parsing.definitions import Definition
from gitmcp.parsing.specs import openapi, protobuf
from gitmcp.parsing.specs.yaml_tree import Node, read_tree
from gitmcp.text.lines import Lines

_LISTED_DEPTH = 3
"""Deep enough for `#/components/schemas/Pet`. Deeper places are listed if their file names them."""
_PROTO_PACKAGE = re.compile(r"\bpackage\s+([\w.]+)\s*;")
_PROTO_IMPORT = re.compile(r"""^[ \t]*import\s+(?:public\s+|weak\s+)?["']([^"'\n]+)""", re.M)
_PROTO_TYPE = re.compile(
    r"(?<![\w.])(\.?[A-Za-z][\w.]*+)(?=\s*+\)\s*+(?:returns|[;{])|(?:\s*+>|\s)\s*+\w++\s*+=\s*+\d)"
)
_PROTO_SCALAR = re.compile(r"double|float|bool|string|bytes|[su]?int\d\d|s?fixed\d\d|group")
_ERROR = re.compile(r".*/responses/([45][0-9Xx]{2}|default)(/|$)")
_EXTRA = re.compile(r".*(?<!/properties)/(examples?|headers|x-(?!webhooks)[^/]*)(/|$)")
_WELL_KNOWN = "google.protobuf."


class Need(IntEnum):
    """How much a reader of an operation needs what it refers to."""

    SCHEMA = 0
    ERROR = 1
    EXTRA = 2


class Part(NamedTuple):
    """From one offset of a file to another."""

    path: str
    start: int
    end: int
    name: str


class _Structure(BaseModel):
    places: dict[str, tuple[int, int]] = {}
    references: list[tuple[int, str, str, Need]] = []
    """In the order of the file, each with its offset, its name and the scope of that name."""
    imports: list[str] = []


class References:
    """Follows references within a file and between files."""

    def __init__(self, files: Files, bases: Bases) -> None:
        self._files, self._bases = files, bases
        self._structures: dict[str, _Structure] = {}

    def within(self, part: Part) -> Iterator[tuple[int, Need, Part | Unresolved]]:
        """Each reference's offset, and where it leads."""
        references = self._structure(part.path).references
        first, end = (bisect_left(references, (offset,)) for offset in (part.start, part.end))
        for offset, name, scope, need in references[first:end]:
            try:
                is_proto = part.path.endswith(".proto")
                yield (
                    offset,
                    need,
                    (self._type if is_proto else self._pointer)(part.path, name, scope),
                )
            except Unresolved as error:
                yield offset, need, Unresolved(error.cause, error.target or name)

    def _pointer(self, path: str, reference: str, _: str) -> Part:
        file, _, pointer = reference.partition("#")
        if file:
            path = self._bases.locate(path, Base.PAGE, unquote(file))
            self._files.lines(path)
        pointer = unquote(pointer).rstrip("/")
        places = self._structure(path).places
        if pointer not in places and file:
            pointer = "/".join(pointer.split("/")[: _LISTED_DEPTH + 1])
        if pointer not in places:
            raise Unresolved(Cause.NO_SUCH_NAME)
        name = pointer.rpartition("/")[2].replace("~1", "/").replace("~0", "~")
        return Part(path, *places[pointer], name or path.rpartition("/")[2].partition(".")[0])

    def _type(self, path: str, name: str, scope: str) -> Part:
        """From the innermost scope outwards, as protoc looks."""
        paths = [path, *self._imported(path)]
        scopes = [] if name.startswith(".") else scope.split(".")
        for depth in range(len(scopes), -1, -1):
            full = ".".join(filter(None, [*scopes[:depth], name.lstrip(".")]))
            for each in paths:
                if place := self._structure(each).places.get(full):
                    return Part(each, *place, name.rpartition(".")[2])
        raise Unresolved(Cause.NO_SUCH_NAME)

    def _imported(self, path: str) -> Iterator[str]:
        for name in self._structure(path).imports:
            above = (self._files.real_path(joined(folder, name)) for folder in parents_of(path))
            found = [each for each in above if each and each in self._files.entries]
            # An import may begin with the name of the module that the repository is.
            endings = (name.split("/", cut)[-1] for cut in range(min(name.count("/"), 4) + 1))
            yield from found[:1] or next(filter(None, map(self._bases.by_suffix, endings)), [])

    def _structure(self, path: str) -> _Structure:
        if path not in self._structures:
            read = self._files.parsed(read_structure, path)
            self._structures[path] = _Structure.model_validate_json(read or "{}")
        return self._structures[path]


def read_structure(path: str, text: str) -> str:
    """As JSON. Empty for a malformed file, which has been counted when it was first read."""
    lines = Lines(text)
    try:
        structure = _of_proto(lines) if path.endswith(".proto") else _of_tree(read_tree(lines))
    except ValueError:
        return ""
    structure.references.sort()
    return structure.model_dump_json()


def _of_tree(tree: Node) -> _Structure:
    structure = _Structure()

    def visit(node: Node, pointer: str, depth: int) -> None:
        if depth <= _LISTED_DEPTH:
            structure.places[pointer] = node.start, node.end
        for key, child in node.children.items():
            if key == "$ref" and child.text:
                structure.references.append((child.start, child.text, "", _need_at(pointer)))
            elif child.children or depth < _LISTED_DEPTH:
                visit(child, f"{pointer}/{_escaped(key)}", depth + 1)

    visit(tree, "", 0)
    # The parameters of a path belong to each of its operations.
    for path, item in openapi.path_items(tree):
        for method in (
            item.children.keys() & openapi.METHODS if "parameters" in item.children else ()
        ):
            shared = f"#/paths/{_escaped(path)}/parameters".replace("%", "%25")
            structure.references.append((item.children[method].start, shared, "", Need.SCHEMA))
    for _, reference, *_ in structure.references:
        if reference.startswith("#/") and (node := tree.at(reference[1:])):
            structure.places[unquote(reference[1:]).rstrip("/")] = node.start, node.end
    return structure


def _need_at(pointer: str) -> Need:
    return Need.EXTRA if _EXTRA.match(pointer) else Need(bool(_ERROR.match(pointer)))


def _escaped(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


def _of_proto(lines: Lines) -> _Structure:
    bare = protobuf.without_comments(lines.text)
    package = found[1] if (found := _PROTO_PACKAGE.search(bare)) else ""
    structure = _Structure(imports=_PROTO_IMPORT.findall(lines.text))
    scopes = [package] * len(lines)

    def visit(declarations: list[Definition], scope: str) -> None:
        for each in declarations:
            if each.node_type in ("message", "enum"):
                name = f"{scope}.{each.name}".lstrip(".")
                structure.places[name] = lines.start(each.first), lines.start(each.end) - 1
                scopes[each.line : each.end] = [name] * (each.end - each.line)
                visit(each.children, name)

    visit(protobuf.find_declarations(lines), package)
    for used in _PROTO_TYPE.finditer(bare):
        is_known = _PROTO_SCALAR.fullmatch(used[1]) or used[1].lstrip(".").startswith(_WELL_KNOWN)
        if not is_known and used[1] != "option":
            structure.references.append(
                (used.start(), used[1], scopes[lines.at(used.start())], Need.SCHEMA)
            )
    return structure
