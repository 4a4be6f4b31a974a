"""Which definitions of a file are public, by the rules and customs of its language."""

import re
from collections.abc import Callable, Iterator

from gitmcp.parsing.definitions import Definition
from gitmcp.parsing.formats import suffix_of
from gitmcp.parsing.grammars import GRAMMARS

Rule = Callable[[Definition, Definition | None], bool]
"""Is given a definition and the one that holds it."""

_NAMESPACES = {"namespace_definition", "namespace_declaration", "package_clause"}
_HIDDEN_NAMESPACES = {"detail", "details", "internal", "impl"}
_NOT_IMPORTED = re.compile(
    r"(^|/)(internal|scripts)/|(^|/)(setup|noxfile)\.py$|\.config\.\w+$|\.(kts|exs|sc)$"
)
# Their members are as visible as they are, and need no modifier.
_CONTRACTS = {
    *("trait_item", "interface_declaration", "annotation_type_declaration", "enum_variant"),
    "protocol_declaration",
}
_ENUM_MEMBERS = {"enum_variant", "enum_constant", "enum_member_declaration", "enum_entry"}
_LISTED_EXPORTS = re.compile(
    r"^(?:export\s*(?:type\s*)?|module\.exports\s*=\s*)(\{[^{}]*\})"
    r"|^(?:export\s+default|export\s*=|(?:module\.)?exports\b[\w. ]*=)([^\n{(]*)",
    re.MULTILINE,
)
_STRING = re.compile(r'"[^"\n]*"')
_ALL = re.compile(r"^__all__[^=\n]{0,40}=\s*[\[(]([^\])]*)", re.MULTILINE)


def public_definitions(
    path: str, text: str, definitions: list[Definition]
) -> Iterator[tuple[str, Definition]]:
    """Each with its qualified name."""
    grammar = GRAMMARS.get(suffix_of(path))
    if grammar and not _NOT_IMPORTED.search(path):
        yield from _walk(definitions, None, (), _rule(grammar.name, path, text))


def listed_in_all(text: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(_ALL.findall(text))))


def _walk(
    definitions: list[Definition], parent: Definition | None, owners: tuple[str, ...], rule: Rule
) -> Iterator[tuple[str, Definition]]:
    for definition in definitions:
        name = (*owners, *filter(None, (definition.owner, definition.name)))
        if definition.restricted or definition.embedded or _is_underscored(definition.name):
            continue
        if definition.node_type in _NAMESPACES:
            if definition.name.lower() not in _HIDDEN_NAMESPACES:
                yield from _walk(definition.children, None, owners, rule)
        elif definition.is_extension:
            yield from _walk(definition.children, definition, name, rule)
        elif definition.node_type in _ENUM_MEMBERS or rule(definition, parent):
            yield ".".join(name), definition
            yield from _walk(definition.children, definition, name, rule)


def _is_underscored(name: str) -> bool:
    special = name.startswith("__") and (name.endswith("__") or name == "__construct")
    return name.startswith(("_", "#")) and (not special or name in ("__all__", "__slots__"))


def _rule(language: str, path: str, text: str) -> Rule:
    match language:
        case "javascript" | "typescript":
            listed = set(re.findall(r"[\w$]+", str(_LISTED_EXPORTS.findall(text))))
            return lambda d, parent: (
                not _has(d, "private")
                if parent
                else d.exported
                or ".d." in path
                or d.owner == "exports"
                or (d.owner or d.name) in listed
            )
        case "go":
            is_program = re.search(r"^package main\b", text, re.MULTILINE)
            return lambda d, _: not is_program and (d.name[0] + d.owner[:1]).isupper()
        case "rust":
            return lambda d, parent: d.signature.startswith("pub ") or _is_contract(parent)
        case "java" | "csharp":
            return lambda d, parent: (
                _has(d, "public|protected") or (_is_contract(parent) and not _has(d, "private"))
            )
        case "c" | "cpp":
            return lambda d, _: suffix_of(path).startswith("h")
        case "swift":
            return _is_public_in_swift
        case "scala":
            return lambda d, _: not _has(d, r"private|(private|protected)\[\w+\]")
        case "dart":
            return lambda d, _: "/lib/" in f"/{path}"
        case "elixir" | "python" | "ruby":
            return lambda d, _: True
        case _:
            return lambda d, _: not _has(d, "private|internal")


def _is_public_in_swift(definition: Definition, parent: Definition | None) -> bool:
    if "@_spi(" in definition.signature:
        return False
    inherits = _is_contract(parent) or (parent and parent.is_extension and _has(parent, "public"))
    return _has(definition, "public|open") or (
        bool(inherits) and not _has(definition, "private|fileprivate|internal|package")
    )


def _has(definition: Definition, modifiers: str) -> bool:
    # An annotation's message may hold the name, or a word such as "private".
    signature = _STRING.sub("", definition.signature)
    before_name = _before(signature, definition.name) + " "
    return re.search(rf"\b({modifiers})\s", before_name) is not None


def _before(signature: str, name: str) -> str:
    """A member `p` does not start at ` private`."""
    at = signature.find(f" {name}")
    while at >= 0 and signature[at + len(name) + 1 :][:1].isalnum():
        at = signature.find(f" {name}", at + 1)
    return signature if at < 0 else signature[:at]


def _is_contract(definition: Definition | None) -> bool:
    return definition is not None and definition.node_type in _CONTRACTS
