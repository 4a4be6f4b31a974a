"""Python's customs for deprecating, decorating and loading lazily."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gitmcp.api.readers.syntax import DEPRECATED, children, field, flat, text
from gitmcp.api.symbols import Signature

QUOTED_NAME = re.compile(r"""["']([^\W\d]\w*)["']""")
_WARNS = re.compile(r"[\w.]*warn\w*\(.*(Deprecat|RemovedIn|FutureWarning)", re.DOTALL)
_DEPRECATES = re.compile(r"(?!.*(arg|param|option|keyword|alias|renam|attr|key|pos)).*deprecat")
_STRING = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'""")
_IS_GIVEN = re.compile(r"(\w+)(?: (?:is not|!=) [\w.]+)?")
_NOTE = r"(?m)^ {{{}}}\.\. (?:version-)?deprecated::(.*\n?(?:\n {{{},}}\S.*)*)"
_HANDS_BACK = re.compile(r"return (\w+|(\w+\.)?(cast|update_wrapper|wraps)\(.*\))", re.DOTALL)
_ALTERS = re.compile(r"setattr|(?<!self)\.(?!_)\w+ = |__(init|new|getattr)__|__dict__")
_BLOCKS = {"block", "if_statement", "elif_clause", "else_clause", "try_statement", "except_clause"}
_BLOCKS |= {"finally_clause", "with_statement", "for_statement", "while_statement"}
_BLOCKS |= {"match_statement", "case_clause", "decorated_definition"}


def statements_in(node: Node) -> Iterator[Node]:
    """At any depth, but not those of the functions and classes within."""
    for each in node.named_children:
        if each.type in _BLOCKS:
            yield from statements_in(each)
        else:
            yield each


def message_in(written: str) -> str:
    parts = ("".join(each) for each in _STRING.findall(written[:2000]))
    return flat(" ".join(part for part in parts if " " in part or "." in part)) or DEPRECATED


def deprecation_by(decorators: list[Node]) -> str:
    for written in map(text, decorators):
        name = written.partition("(")[0].rpartition(".")[2].lower()
        if _DEPRECATES.match(name) and not re.search(r"\b\w*(arg|param)\w*\s*=", written):
            return message_in(written)
    return ""


def deprecation_in(body: Node, signature: Signature | None = None) -> str:
    """A warning counts for a parameter if passing that one is its only condition."""
    if not re.search(rb"eprecat|RemovedIn|FutureWarning", body.text or b""):
        return ""
    statements = children(body)
    for each in statements if signature else ():
        given = each.type == "if_statement" and _IS_GIVEN.fullmatch(field(each, "condition"))
        if given and signature and (parameter := signature.keyword(given[1])):
            parameter.deprecated = _warning(children(each.child_by_field_name("consequence")))
    if statements and statements[0].type == "expression_statement" and body.type == "block":
        depth = statements[0].start_point[1]
        docstring = text(statements[0])
        # Under a heading such as Parameters, it may be about one of them.
        if note := re.search(_NOTE.format(depth, depth + 1), re.split(r"\n *---", docstring)[0]):
            return flat(note[1].replace('"""', "")) or DEPRECATED
    return _warning(statements)


def _warning(statements: list[Node]) -> str:
    before = ""
    for each in statements:
        written = text(each) if each.type == "expression_statement" else ""
        if _WARNS.match(written):
            return message_in(written if _STRING.search(written) else before)
        if each.type == "if_statement" and re.search(r"\breturn\b", text(each)):
            break
        before = written
    return ""


def is_transparent(function: Node) -> bool:
    """Whether, as a decorator, it returns what it is given or a wrapper that passes all on."""
    body = function.child_by_field_name("body")
    if body is None or body.end_byte - body.start_byte > 8000:
        return False
    written = text(body)
    first = re.match(r"\(\s*(?:self\b[^,]*,\s*)?(\w+)", field(function, "parameters"))
    if "def " not in written and not (first and f"return {first[1]}" in written):
        return False
    return not _ALTERS.search(written) and _returns_a_function(function, depth=0)


def _returns_a_function(function: Node, depth: int) -> bool:
    body, parameters = function.child_by_field_name("body"), field(function, "parameters")
    if body is None:
        return False
    if depth and (keywords := re.search(r"\*\*(\w+)", parameters)):
        is_plain = re.match(r"\(\s*((self|cls)\b[^,]*,\s*)?\*", parameters)
        name, written = keywords[1], text(body)
        changes = rf"\b{name}(\.(pop|update|setdefault|clear)|(\[[^\]]*\])? *=[^=])|del {name}\b"
        # It may read them, if it hands on the very ones that it got.
        return bool(is_plain) and f"**{name}" in written and not re.search(changes, written)
    statements = list(statements_in(body))
    inner = [each for each in statements if each.type == "function_definition"]
    names = {*re.findall(r"\w+", parameters), *(field(each, "name") for each in inner)}
    returns = [text(each) for each in statements if each.type == "return_statement"]
    return (
        bool(returns)
        and all(
            _HANDS_BACK.fullmatch(each) and names & {*re.findall(r"\w+", each)} for each in returns
        )
        and all(_returns_a_function(each, depth + 1) for each in inner)
    )


def lazy_names(function: Node, module: Node, own: set[str]) -> set[str] | None:
    """The names that a module's `__getattr__` may serve, if the module spells them all out."""
    name = re.match(r"\(\s*(\w+)", field(function, "parameters"))
    body = function.child_by_field_name("body")
    if not (name and body):
        return None
    written, key = text(body), name[1]
    tables = {*own, *re.findall(r"(\w+) = [{(\[]", written)}
    looked_up = dict(re.findall(rf"(\w+) = (\w+)\.get\({key}(?:, None)?\)", written))
    guard = re.compile(
        rf"""{key} (?:== ["']\w+["']|in [(\[{{][^()]*[)\]}}]|in (\w+))|(\w+)(?: is not None)?"""
    )
    spelt: list[str] = []
    for each in statements_in(body):
        indexed = re.search(rf"(\w+)\[{key}\]", text(each))
        table = indexed[1] if indexed and indexed[1] in tables else ""
        if table and (each.parent == body or each.type == "return_statement"):
            spelt.append(table)
            if each.parent == body:  # It raises for any other name.
                break
        elif each.type == "return_statement":
            for found in filter(None, map(guard.fullmatch, _conditions(each, body))):
                table = found[1] or looked_up.get(found[2], found[2] and "?")
                if not table or table in tables:
                    spelt.append(table or found[0])
                    break
            else:
                return None
    used = tables.intersection(spelt)
    statements = map(text, (*statements_in(module), *statements_in(body))) if used else ()
    spelt += [each for each in statements if re.split(r"\W", each, maxsplit=1)[0] in used]
    # A table that is computed, or filled from another, may hold any name of the file.
    is_computed = any(re.search(r"\bfor\b|\*\*|\.update\(|= [\w.]+(\(|$)", each) for each in spelt)
    return set(QUOTED_NAME.findall(text(module) if is_computed else " ".join(spelt)))


def _conditions(node: Node, body: Node) -> Iterator[str]:
    while (parent := node.parent) and node != body:
        if node == parent.child_by_field_name("consequence"):
            yield field(parent, "condition")
        node = parent
