"""The operations, messages and keys of OpenAPI, protobuf and a chart's values."""

import re

from gitmcp.api.readers.syntax import DEPRECATED, flat
from gitmcp.api.symbols import Access, Kind, Symbol, Trait, Type, unknown
from gitmcp.parsing.specs.openapi import METHODS, path_items
from gitmcp.parsing.specs.protobuf import without_comments
from gitmcp.parsing.specs.yaml_tree import Node
from gitmcp.text.lines import Lines

_STATEMENT = re.compile(r"\s*((?:\[[^\]]*\]|[^{};\[])*+)([{};])")
_BLOCK = re.compile(r"(message|enum|service)\s+(\w+)")
_RPC = re.compile(r"rpc\s+(\w+)\s*(\(.*)", re.DOTALL)
_FIELD = re.compile(r"(?:(.*\S)\s+|(map\s*<.*>))?(\w+)\s*=\s*(-?\w+)\s*(\[.*)?", re.DOTALL)
_IS_DEPRECATED = re.compile(r"\bdeprecated\s*=\s*true")
_KINDS = {"message": Kind.CLASS, "enum": Kind.ENUM, "service": Kind.CLASS}


def protobuf_symbols(lines: Lines) -> tuple[Symbol, str]:
    """With the name of its package."""
    bare, module = without_comments(lines.text), Symbol(Kind.MODULE, 1)
    owners: list[Symbol | None] = [module]
    at = 0
    while statement := _STATEMENT.match(bare, at):
        at, (written, end) = statement.end(), statement.groups()
        owner, written = owners[-1], written.strip()
        declared = _declaration(written, lines.at(statement.start(1)) + 1) if owner else None
        if owner and declared:
            owner.members[declared[0]] = declared[1]
        elif owner and written.startswith("option") and _IS_DEPRECATED.search(written):
            owner.deprecated = DEPRECATED
        if end == "{":
            owners.append(declared[1] if declared else owner if written[:5] == "oneof" else None)
        elif end == "}" and len(owners) > 1:
            owners.pop()
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", bare)
    return module, package[1] if package else ""


def _declaration(written: str, line: int) -> tuple[str, Symbol] | None:
    symbol = Symbol(Kind.VALUE, line, text=flat(written.partition("[")[0]))
    if found := _BLOCK.fullmatch(written):
        symbol.kind = _KINDS[found[1]]
        return found[2], symbol
    if found := _RPC.fullmatch(written):
        symbol.type_text = re.sub(r"\s+|\b\w+\.", "", found[2])
        return found[1], symbol
    if len(written) > 2000 or re.match(r"(option|syntax|edition)\b", written):
        return None
    if not (found := _FIELD.fullmatch(written)):
        return None
    declared = re.sub(r"^optional\s+|\b\w+\.|\s+", "", found[1] or found[2] or "")
    symbol.type_text = f"{declared} = {found[4]}"
    symbol.traits = Trait.REQUIRED.value * written.startswith("required ")
    symbol.deprecated = DEPRECATED if _IS_DEPRECATED.search(found[5] or "") else ""
    return found[3], symbol


def values_symbols(lines: Lines, tree: Node) -> Symbol:
    def symbol_of(node: Node, above: int) -> Symbol:
        line = lines.at(node.start)
        symbol = Symbol(Kind.CLASS, line + 1)
        comment = lines.slice(max(above, line - 8), line + 1)
        if note := re.search(r"(?im)#\W*(?:@param \S+ )?\(?(deprecated\b.*)", comment):
            symbol.deprecated = flat(note[1])
        after = line + 1
        for key, child in () if node.is_list else node.children.items():
            symbol.members[key] = symbol_of(child, after)
            after = lines.at(max(child.end - 1, child.start)) + 1
        if not node.children and not node.text:
            symbol.open = "its default is empty, so it may take any key"
        return symbol

    module = symbol_of(tree, len(lines))
    module.kind = Kind.MODULE
    return module


def commented_keys(lines: Lines) -> set[str]:
    """A chart often shows an optional key only as a comment."""
    return set(re.findall(r"(?m)^[ \t]*#[# ]*([\w.-]+):(?: |$)", lines.text))


class OpenApiReader:
    """Operations are named as `GET /pets/{}`, since a path parameter's name breaks no caller."""

    def __init__(self, lines: Lines, tree: Node) -> None:
        self._lines, self._tree = lines, tree
        self._module = Symbol(Kind.MODULE, 1)

    def read(self) -> Symbol:
        module = self._module
        for path, item in path_items(self._tree):
            blank = re.sub(r"\{[^{}]*\}", "{}", path)
            item = self._followed(item)
            is_elsewhere = "$ref" in item.children
            module.maybe += [f"{method.upper()} {blank}" for method in METHODS if is_elsewhere]
            for method in item.children.keys() & METHODS:
                module.members[f"{method.upper()} {blank}"] = operation = self._operation(
                    item, method
                )
                operation.text = f"{method.upper()} {path}"
            if is_elsewhere:
                module.members[blank] = Symbol(Kind.VALUE, self._line(item), text=path)
            else:
                module.maybe.append(blank)
        module.members = dict(sorted(module.members.items(), key=lambda each: each[1].line))
        schemas = self._tree.at("/components/schemas") or self._tree.at("/definitions")
        for name, node in schemas.children.items() if schemas else ():
            # Callers meet a schema through an operation, and never by its name.
            module.members[f"~{name.replace('.', '_')}"] = schema = self._schema(node)
            schema.access = Access.HIDDEN
        return module

    def _operation(self, item: Node, method: str) -> Symbol:
        node = item.children[method]
        symbol = self._declared(node)
        lists = (each.children.get("parameters") for each in (item, node))
        for each in (
            self._followed(p) for found in lists if found for p in found.children.values()
        ):
            name, place = each.text_at("name"), each.text_at("in")
            if not name:
                symbol.open = "a parameter is described in another file"
            elif place == "body":
                symbol.members["body"] = self._holding(each)
            elif place != "path":
                symbol.members[name] = parameter = self._declared(each)
                parameter.type_text = each.children.get("schema", each).text_at("type")
                parameter.traits = Trait.REQUIRED.value * (each.text_at("required") == "true")
        if body := node.children.get("requestBody"):
            symbol.members["body"] = self._holding(self._followed(body))
        responses = node.children.get("responses", Node(0, 0)).children
        if success := next((responses[code] for code in responses if code[:1] == "2"), None):
            symbol.members["response"] = result = self._holding(self._followed(success))
            result.traits = Trait.SEALED.value
        return symbol

    def _holding(self, node: Node) -> Symbol:
        """A body or a response, by the schema of its first media type."""
        media = next(iter(node.children.get("content", Node(0, 0)).children.values()), node)
        symbol = self._schema(media.children.get("schema", media))
        symbol.traits = Trait.REQUIRED.value * (node.text_at("required") == "true")
        return symbol

    def _schema(self, node: Node) -> Symbol:
        symbol, parts = self._declared(node), node.children
        symbol.type_text = node.text_at("type")
        if reference := node.text_at("$ref"):
            symbol.bases.append(_schema_named(reference))
        for group in ("allOf", "oneOf", "anyOf"):
            symbol.bases += map(self._schema, parts.get(group, Node(0, 0)).children.values())
        if "items" in parts:
            symbol.bases.append(self._schema(parts["items"]))
        required = {each.text for each in parts.get("required", Node(0, 0)).children.values()}
        for name, each in parts.get("properties", Node(0, 0)).children.items():
            symbol.members[name] = member = self._schema(each)
            member.traits = Trait.REQUIRED.value * (
                name in required and not each.text_at("readOnly")
            )
        for each in parts.get("enum", Node(0, 0)).children.values():
            symbol.members[each.text] = Symbol(Kind.VARIANT, self._line(each))
        if symbol.type_text and not (symbol.members or symbol.bases):
            symbol.open = "its schema lists no members"
        return symbol

    def _declared(self, node: Node) -> Symbol:
        deprecated = DEPRECATED if node.text_at("deprecated") == "true" else ""
        return Symbol(Kind.CLASS, self._line(node), deprecated=deprecated)

    def _followed(self, node: Node) -> Node:
        reference = node.text_at("$ref")
        return (self._tree.at(reference) if reference.startswith("#/") else None) or node

    def _line(self, node: Node) -> int:
        return self._lines.at(node.start) + 1


def _schema_named(reference: str) -> Type:
    found = re.fullmatch(r"#/(?:components/schemas|definitions)/([^/:]+)", reference)
    return found[1].replace(".", "_") if found else unknown("its schema is in another file")
