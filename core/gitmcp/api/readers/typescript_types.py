"""TypeScript's types, signatures and members, as symbols."""

import re

from tree_sitter import Node

from gitmcp.api.readers.syntax import (
    DEPRECATED,
    UNPARSED,
    children,
    field,
    flat,
    head,
    line,
    text,
    without_comments,
)
from gitmcp.api.symbols import (
    BUILT_IN,
    THIS,
    Access,
    Kind,
    Parameter,
    Passing,
    Signature,
    Symbol,
    Trait,
    Type,
    builtin,
    union,
    unknown,
)
from gitmcp.parsing.languages.nodes import child_of

DOTTED = re.compile(r"[\w$]+(\.[\w$]+)*")
FUNCTIONS = {"arrow_function", "function_expression", "function", "generator_function"}
CONSTRUCTOR = "constructor"
_SAME_MEMBERS = {"Partial", "Required", "Readonly", "NonNullable", "NoInfer", "Awaited"}
_BUILTIN = {"Promise", "PromiseLike", "Array", "ReadonlyArray", "RegExp", "Date", "Function"}
_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_PROPERTIES = {"property_signature", "public_field_definition", "field_definition", "pair"}
_LITERALS = {"string", "number", "true", "false", "template_string", "array", "regex"}
_DEPRECATED = re.compile(r"(?:^|\*)\s*@deprecated\b(.*?)(?:\*\s+@\w|\*/)", re.DOTALL | re.MULTILINE)
_OF_ERRORS = "name", "message", "stack", "cause", "constructor", "captureStackTrace"
_COMPUTED = "its type is computed"


def documented(symbol: Symbol, comment: str) -> Symbol:
    if "@deprecated" in comment and (note := _DEPRECATED.search(comment)):
        symbol.deprecated = flat(re.sub(r"\n\s*\*", " ", note[1])) or DEPRECATED
    if re.search(r"\*\s+@(internal|private)\b", comment):
        symbol.access = max(symbol.access, Access.UNLISTED)
    return symbol


def with_comments(block: Node | None) -> list[tuple[Node, str]]:
    """Each statement or member, with the doc comment before it."""
    found, comment = [], ""
    for node in block.named_children if block else ():
        if node.type == "comment":
            comment = written if (written := text(node)).startswith("/**") else comment
        elif node.type != "decorator":
            found.append((node, comment))
            comment = ""
    return found


def declared(kind: Kind, node: Node) -> Symbol:
    """Its type parameters hide any outer names like them."""
    symbol = Symbol(kind, line(node))
    for each in children(node.child_by_field_name("type_parameters")):
        symbol.members[f"~{field(each, 'name')}"] = hidden = unknown("its type is generic")
        hidden.access = Access.HIDDEN
    return symbol


def type_of(node: Node | None) -> Type | None:
    """None for a type that no value with members has, such as `undefined`."""
    if node is None:
        return unknown("its type is not declared")
    match node.type:
        case "type_annotation" | "parenthesized_type" | "readonly_type":
            return type_of(next(iter(children(node)), None))
        case "type_identifier" | "nested_type_identifier" | "identifier" | "member_expression":
            return _imported(text(node))
        case "generic_type":
            return _generic(node)
        case "this_type":
            return THIS
        case "type_query":
            return _imported(text(node).removeprefix("typeof").strip())
        case "union_type" | "intersection_type":
            parts = [found for each in _operands(node) if (found := type_of(each))]
            return union(parts) if parts else None
        case "object_type" if children(node):
            symbol = Symbol(Kind.INTERFACE, line(node))
            add_members(symbol, node)
            return symbol
        case "function_type" | "constructor_type":
            return function_of(node)
        case "lookup_type" if key := re.fullmatch(r"""([\w$.]+)\[["']([\w$]+)["']\]""", text(node)):
            return f"{key[1]}.{key[2]}"
        case "predefined_type" | "literal_type" if text(node) not in ("any", "unknown", "object"):
            return None if text(node) in ("undefined", "null", "void", "never") else builtin()
        case "array_type" | "tuple_type" | "template_literal_type":
            return builtin()
    return unknown(_COMPUTED)


def _operands(node: Node) -> list[Node]:
    """Without recursion, since a long union is a deep tree."""
    found, pending = [], [node]
    while pending:
        each = pending.pop()
        if each.type == node.type:
            pending += children(each)[::-1]
        else:
            found.append(each)
    is_literal = [each.type == "literal_type" for each in found]
    return [each for n, each in enumerate(found) if not is_literal[n] or n < 4]


def _imported(written: str) -> Type:
    found = re.fullmatch(r"""import\(["']([^"':]+)["']\)\.?([\w$.]*)""", written)
    if found:
        return f"{found[1]}:{found[2]}"
    return written if DOTTED.fullmatch(written) else unknown(_COMPUTED)


def _generic(node: Node) -> Type | None:
    name, arguments = field(node, "name"), children(node.child_by_field_name("type_arguments"))
    if name in _SAME_MEMBERS and arguments:
        inner = type_of(arguments[0])
        # So that what it inherits as required is not called so.
        return Symbol(Kind.UNION, bases=[inner]) if inner and name == "Partial" else inner
    if name in ("Omit", "Pick") and len(arguments) == 2 and (inner := type_of(arguments[0])):
        keys = without_comments(text(arguments[1]))
        if not re.fullmatch(r"""[\s|]*(["'][^"']*["'][\s|]*)+""", keys):
            return Symbol(Kind.INTERFACE, line(node), Access.UNLISTED, open=_COMPUTED)
        names = re.findall(r"""["']([^"']*)["']""", keys)
        picked = Symbol(Kind.INTERFACE, line(node), bases=[inner])
        picked.only, picked.without = (names, []) if name == "Pick" else (None, names)
        return picked
    return builtin() if name in _BUILTIN else _imported(name)


def function_of(node: Node) -> Symbol:
    symbol = declared(Kind.FUNCTION, node)
    symbol.text = head(node, node.child_by_field_name("body")).removesuffix(" =>")
    lone = node.child_by_field_name("parameter")
    given = [lone] if lone else children(node.child_by_field_name("parameters"))
    parameters = [found for each in given if (found := _parameter(each)).name != "this"]
    result = node.child_by_field_name("return_type") or node.child_by_field_name("type")
    result = children(result)[0] if result and result.type == "type_annotation" else result
    wrapper = "await" if child_of(node, "async") else ""
    if result and result.type == "generic_type" and field(result, "name") == "Promise":
        awaited = children(result.child_by_field_name("type_arguments"))
        result, wrapper = next(iter(awaited), None), "await"
    symbol.signatures = [Signature(parameters, type_of(result) if result else None, "", wrapper)]
    return symbol


def _parameter(node: Node) -> Parameter:
    pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
    name, declared_type = text(pattern), node.child_by_field_name("type")
    is_rest = name.startswith("...")
    is_optional = node.type != "required_parameter" or node.child_by_field_name("value") is not None
    return Parameter(
        name.lstrip(".") if DOTTED.fullmatch(name.lstrip(".")) else "options",
        Passing.REST if is_rest else Passing.POSITION,
        is_rest or is_optional,
        type_of(declared_type) if declared_type else None,
        flat(without_comments(text(declared_type)).lstrip(": ")),
    )


def class_of(node: Node) -> Symbol:
    symbol, body = declared(Kind.CLASS, node), node.child_by_field_name("body")
    symbol.text = head(node, body)
    heritage = child_of(node, "class_heritage")
    for clause in children(heritage):
        base = clause.child_by_field_name("value") if clause.type == "extends_clause" else clause
        if text(base) in ("Error", "TypeError", "RangeError"):
            inherited = {
                n: Symbol(Kind.BUILTIN, 0, Access.UNLISTED, open=BUILT_IN) for n in _OF_ERRORS
            }
            symbol.bases.append(Symbol(Kind.BUILTIN, members=inherited))
        elif clause.type != "implements_clause":
            symbol.bases.append(type_of(base) or unknown(_COMPUTED))
    add_members(symbol, body)
    written = text(body)
    for name in re.findall(r"\bthis\.([\w$]+) *=(?!=)", written):
        symbol.members.setdefault(name, Symbol(Kind.VALUE, symbol.line, Access.UNLISTED))
    return symbol


def add_members(owner: Symbol, body: Node | None) -> None:
    for node, comment in with_comments(body):
        key = node.child_by_field_name("name") or node.child_by_field_name("key")
        key = key or node.child_by_field_name("property") or node
        name, kind = text(key).strip("\"'"), node.type
        if kind in ("call_signature", "construct_signature"):
            called = function_of(node)
            owner.signatures += called.signatures
            owner.members |= called.members
        elif kind == "ERROR":
            owner.open = UNPARSED
        elif kind == "spread_element":
            owner.bases.append(_imported(name.removeprefix("...")))
        elif kind == "index_signature":
            owner.open = "it has an index signature or a mapped type"
        elif key.type == "computed_property_name":
            # In a type, such a key is a symbol, which no name can reach.
            is_symbol = "Symbol" in name or body is None or body.type != "object"
            owner.open = owner.open or ("" if is_symbol else "it has computed members")
        elif member := _member(node, owner):
            modifier = text(child_of(node, "accessibility_modifier"))
            is_private = modifier == "private" or name.startswith(("_", "#", "~"))
            member.access = Access.UNLISTED if is_private else Access.PUBLIC
            add_overload(owner, name, documented(member, comment))
            if name == CONSTRUCTOR:
                _add_parameter_properties(owner, node)


def add_overload(owner: Symbol, key: str, symbol: Symbol) -> None:
    earlier = owner.members.setdefault(key, symbol)
    if earlier is not symbol and earlier.kind is symbol.kind is Kind.FUNCTION:
        earlier.signatures += symbol.signatures
        earlier.members |= symbol.members
        # Only if every way to call it is.
        earlier.deprecated = earlier.deprecated and symbol.deprecated


def _member(node: Node, owner: Symbol) -> Symbol | None:
    if node.type in _METHODS:
        symbol = function_of(node)
        if child_of(node, "get", "set"):
            result = symbol.signatures[0].returns
            symbol = Symbol(Kind.VALUE, symbol.line, target=result, text=symbol.text)
    elif node.type in _PROPERTIES:
        symbol = value_of(node)
    elif node.type == "shorthand_property_identifier":
        return Symbol(Kind.ALIAS, line(node), target=text(node))
    else:
        return None
    is_asked = node.type.endswith("signature") and owner.kind is Kind.INTERFACE
    if (is_asked or child_of(node, "abstract")) and not child_of(node, "?"):
        symbol.traits |= Trait.REQUIRED.value
    return symbol


def value_of(node: Node) -> Symbol:
    """A variable or a property: by its annotation, or else by what it is given."""
    annotation, value = node.child_by_field_name("type"), node.child_by_field_name("value")
    if annotation is None and value:
        symbol = expression_of(value)
        symbol.line = line(node)
        return symbol
    written = flat(without_comments(text(annotation)).lstrip(": "))
    target = type_of(annotation) if annotation else None
    return Symbol(Kind.VALUE, line(node), target=target, text=head(node, value), type_text=written)


def expression_of(node: Node) -> Symbol:
    symbol, inner = Symbol(Kind.VALUE, line(node)), children(node)
    if node.type in FUNCTIONS:
        return function_of(node)
    if node.type == "class":
        return class_of(node)
    if node.type == "as_expression" and len(inner) == 2:
        symbol.target = type_of(inner[1])
    elif node.type in ("parenthesized_expression", "satisfies_expression", "as_expression"):
        return expression_of(inner[0])
    elif node.type == "assignment_expression":
        return expression_of(inner[-1])
    elif node.type == "object":
        symbol.target = literal = Symbol(Kind.INTERFACE, line(node))
        add_members(literal, node)
        literal.open = literal.open or ("" if literal.members else "it is filled in as it runs")
    elif node.type in _LITERALS:
        symbol.target = builtin()
    elif node.end_byte - node.start_byte < 200 and (target := _named(text(node))):
        symbol.kind, symbol.target = Kind.ALIAS, target
    elif node.type in ("call_expression", "new_expression") and DOTTED.fullmatch(text(inner[0])):
        symbol.target, symbol.traits = text(inner[0]), Trait.CALLED.value
    return symbol


def _named(written: str) -> str:
    if found := re.fullmatch(r"""require\(["']([^"':]+)["']\)\.?([\w$.]*)""", written):
        return f"{found[1]}:{found[2]}"
    return written if DOTTED.fullmatch(written) and written not in ("null", "undefined") else ""


def _add_parameter_properties(owner: Symbol, constructor: Node) -> None:
    for each in children(constructor.child_by_field_name("parameters")):
        if modifier := child_of(each, "accessibility_modifier", "readonly"):
            owner.members[field(each, "pattern")] = member = value_of(each)
            member.access = Access.UNLISTED if text(modifier) == "private" else Access.PUBLIC
