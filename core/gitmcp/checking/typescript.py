"""The uses in TypeScript and JavaScript code."""

import re

from tree_sitter import Node

from gitmcp.api.readers.syntax import children, field, line, text
from gitmcp.checking.collector import Collector
from gitmcp.checking.uses import NOTHING, Keyword, Op
from gitmcp.parsing.languages.nodes import child_of

_ASKS_FIRST = re.compile(r"(?i)version|\btypeof \w+\.|[\"'] in ")
_NAMES = "identifier", "shorthand_property_identifier_pattern"
_DEEPEST_KEY = 6


class TypeScriptCollector(Collector):
    """Each `on_` method handles the nodes of that type."""

    language = "typescript"

    def on_program(self, node: Node) -> None:
        # Imports are hoisted.
        self.visit_all(
            sorted(node.named_children, key=lambda each: each.type != "import_statement")
        )

    def on_identifier(self, node: Node) -> int:
        return self.read(text(node), node)

    on_type_identifier = on_identifier

    def on_import_statement(self, node: Node) -> None:
        clause = child_of(node, "import_clause", "import_require_clause")
        module = self._imported(
            node.child_by_field_name("source") or (clause and clause.child_by_field_name("source"))
        )
        for each in children(clause):
            if each.type == "identifier":
                is_default = clause is not None and clause.type == "import_clause"
                self.bind(
                    text(each),
                    self.step(Op.MEMBER, module, each, "default") if is_default else module,
                )
            elif each.type == "namespace_import":
                self.bind(text(each.named_children[-1]), module)
            for specifier in children(each) if each.type == "named_imports" else ():
                name = field(specifier, "name").strip("\"'")
                self.bind(
                    field(specifier, "alias") or name, self.step(Op.MEMBER, module, specifier, name)
                )

    def on_export_statement(self, node: Node) -> None:
        if source := node.child_by_field_name("source"):
            module = self._imported(source)
            for each in children(child_of(node, "export_clause")):
                self.step(Op.MEMBER, module, each, field(each, "name"))
        else:
            self.visit_all(node.named_children)

    def on_member_expression(self, node: Node) -> int:
        name = node.child_by_field_name("property") or node
        if field(node, "object") == "this":
            return self.load(text(name), name)
        owner = self.visit(node.child_by_field_name("object"))
        return NOTHING if name.is_missing else self.step(Op.MEMBER, owner, name, text(name))

    def on_nested_type_identifier(self, node: Node) -> int:
        first, *names = "".join(text(node).split()).split(".")
        found = self.read(first, node)
        for name in names:
            found = self.step(Op.TYPE, found, node, name)
        return found

    def on_super(self, node: Node) -> int:
        base = self.instance.base if self.instance else NOTHING
        is_called = node.parent is not None and node.parent.type == "call_expression"
        return base if is_called else self.step(Op.INSTANCE, base, node)

    def on_call_expression(self, node: Node) -> int:
        callee, listing = node.named_children[0], node.child_by_field_name("arguments")
        given = children(listing) if listing and listing.type == "arguments" else []
        if text(callee) in ("require", "import") and given and given[0].type == "string":
            return (
                self._imported(given[0])
                if text(callee) == "require" or _is_awaited(node)
                else NOTHING
            )
        function = self.visit(callee)
        self.visit_all(node.named_children[1:])
        is_unpacked = node.has_error or any(each.type == "spread_element" for each in given)
        keys = [key for n, each in enumerate(given) for key in _keys(each, n) if not is_unpacked]
        return self.step(
            Op.CALL,
            function,
            node,
            "",
            keys,
            -1
            if is_unpacked or (not given and listing and listing.type != "arguments")
            else len(given),
        )

    on_new_expression = on_call_expression

    def on_await_expression(self, node: Node) -> int:
        return self.step(Op.AWAIT, self.on_parenthesized_expression(node), node)

    on_non_null_expression = Collector.on_parenthesized_expression

    def on_as_expression(self, node: Node) -> int:
        value, *types = children(node)
        self.visit(value)
        return self._annotated(types[0]) if types else NOTHING

    def on_satisfies_expression(self, node: Node) -> int:
        value, *types = children(node)
        self._annotated(types[0] if types else None, value)
        return self.visit(value)

    def on_binary_expression(self, node: Node) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        self.visit(left)
        if field(node, "operator") == "instanceof" and left and left.type == "identifier":
            self.scope.values[text(left)] = NOTHING
        elif field(node, "operator") == "in":
            self.uses.added.append(text(left).strip("\"'")[:200])
        self.visit(right)

    def on_variable_declarator(self, node: Node) -> None:
        self._assign(node.child_by_field_name("name"), self._declared(node))

    def on_public_field_definition(self, node: Node) -> None:
        self.store(field(node, "name") or field(node, "property"), self._declared(node))

    on_field_definition = on_public_field_definition

    def on_assignment_expression(self, node: Node) -> int:
        target, value = (
            node.child_by_field_name("left"),
            self.visit(node.child_by_field_name("right")),
        )
        if target is None or target.type != "member_expression":
            self._assign(target, value)
        elif field(target, "object") != "this":
            self.visit(target.child_by_field_name("object"))
            self.uses.added.append(field(target, "property")[:200])
        elif self.instance and not self._is_annotated(field(target, "property")):
            self.store(field(target, "property"), value)
        return value

    def on_statement_block(self, node: Node) -> None:
        with self.branch():
            for each in node.named_children:  # Functions are hoisted.
                if each.type == "function_declaration":
                    self.bind(field(each, "name"))
            self.visit_all(node.named_children)

    on_switch_case = on_for_statement = on_statement_block

    def on_if_statement(self, node: Node) -> None:
        is_guarded = bool(_ASKS_FIRST.search(field(node, "condition")))
        for each in children(node):
            with self.branch(is_guarded=is_guarded):
                self.visit(each)

    on_ternary_expression = on_if_statement

    def on_for_in_statement(self, node: Node) -> None:
        self.visit(node.child_by_field_name("right"))
        with self.branch():
            self._assign(
                node.child_by_field_name("left") or node.child_by_field_name("parameter"), NOTHING
            )
            self.visit(node.child_by_field_name("body"))

    on_catch_clause = on_for_in_statement

    def on_function_declaration(self, node: Node) -> None:
        if node.type.endswith("declaration"):
            self.bind(field(node, "name"))

        def body() -> None:
            self._hide_type_parameters(node)
            lone = node.child_by_field_name("parameter")
            for each in [lone] if lone else children(node.child_by_field_name("parameters")):
                value = self._annotated(each.child_by_field_name("type"))
                self.visit(each.child_by_field_name("value"))
                self._assign(each.child_by_field_name("pattern") or each, value)
                if child_of(each, "accessibility_modifier", "readonly"):
                    self.store(field(each, "pattern"), value)
            self.visit(node.child_by_field_name("return_type"))
            self.visit(node.child_by_field_name("body"))

        self.later(body)

    on_generator_function_declaration = on_function_expression = on_function_declaration
    on_arrow_function = on_method_definition = on_generator_function = on_function_declaration
    on_function_type = on_method_signature = on_function_signature = on_function_declaration

    def on_class_declaration(self, node: Node) -> None:
        clauses = children(child_of(node, "class_heritage"))
        bases = [self.visit(each.child_by_field_name("value") or each) for each in clauses]
        with self.within_class(bases[0] if bases else NOTHING, node) as subclass:
            self.bind(field(node, "name"), subclass)
            for each in children(node.child_by_field_name("body")):
                if "method" in each.type:
                    self.store(field(each, "name"), NOTHING)
            self.visit_all(
                [each for each in children(node) if each.type in ("class_body", "decorator")]
            )

    on_abstract_class_declaration = on_class = on_class_declaration

    def on_interface_declaration(self, node: Node) -> None:
        self.bind(field(node, "name"))
        self.visit_all(node.named_children[1:])

    on_type_alias_declaration = on_enum_declaration = on_interface_declaration

    def on_ambient_declaration(self, node: Node) -> None:
        self.uses.added += re.findall(r"([\w$]{1,200})\??\s*[:(<]", text(node))

    def _imported(self, source: Node | None) -> int:
        name = text(source).strip("\"'")
        is_own = source is None or name.startswith((".", "/", "#", "@/", "~", "$")) or ":" in name
        return NOTHING if source is None or is_own else self.step(Op.IMPORT, NOTHING, source, name)

    def _declared(self, node: Node) -> int:
        annotation, given = node.child_by_field_name("type"), node.child_by_field_name("value")
        value = self.visit(given)
        return self._annotated(annotation, given) if annotation else value

    def _is_annotated(self, name: str) -> bool:
        known = self.instance.values.get(name, ()) if self.instance else ()
        return any(n != NOTHING and self.uses.steps[n].op is Op.INSTANCE for n in known)

    def _hide_type_parameters(self, node: Node) -> None:
        for each in children(node.child_by_field_name("type_parameters")):
            self.bind(field(each, "name"))

    def _annotated(self, node: Node | None, given: Node | None = None) -> int:
        """A value of the one type that an annotation names. `given` may be an object for it."""
        if node is None:
            return NOTHING
        parts = [each for each in children(node) if text(each) not in ("null", "undefined")]
        if node.type in ("type_identifier", "nested_type_identifier"):
            return self.step(
                Op.INSTANCE, self.visit(node), node, "", _keys(given, 0) if given else []
            )
        if parts and (
            node.type == "generic_type"
            or (len(parts) == 1 and node.type in ("type_annotation", "union_type"))
        ):
            self.visit_all(parts[1:])
            return self._annotated(parts[0], given)
        self.visit(node)
        return NOTHING

    def _assign(self, target: Node | None, value: int) -> None:
        if target is None:
            return
        if target.type in _NAMES:
            self.bind(text(target), value)
        elif target.type == "object_pattern":
            for each in children(target):
                key = each.child_by_field_name("key") or each.child_by_field_name("left") or each
                is_named = key.type.endswith(("property_identifier", "identifier_pattern"))
                member = self.step(Op.MEMBER, value, key, text(key)) if is_named else NOTHING
                self._assign(each.child_by_field_name("value") or key, member)
        elif target.type.endswith("assignment_pattern"):
            self._assign(target.child_by_field_name("left"), NOTHING)
        elif target.type.endswith("pattern"):
            for each in children(target):
                self._assign(each, NOTHING)
        else:
            self.visit(target)


def _is_awaited(node: Node) -> bool:
    return node.parent is not None and node.parent.type == "await_expression"


def _keys(node: Node, position: int, depth: int = 0) -> list[Keyword]:
    found = []
    for each in children(node) if node.type == "object" and depth < _DEEPEST_KEY else ():
        key = each.child_by_field_name("key") or each.child_by_field_name("name") or each
        if key.type.endswith(("property_identifier", "string")):
            value = each.child_by_field_name("value")
            inner = _keys(value, 0, depth + 1) if value else []
            found.append(Keyword(text(key).strip("\"'")[:200], line(key), position, inner))
    return found
