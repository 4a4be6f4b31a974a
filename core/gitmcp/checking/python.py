"""The uses in Python code."""

import re

from tree_sitter import Node

from gitmcp.api.readers.syntax import children, field, line, text
from gitmcp.checking.collector import Collector, Scope
from gitmcp.checking.uses import NOTHING, Keyword, Op

_EXPECTED = re.compile(r"\b(Import|ModuleNotFound|Attribute|Type)Error\b")
_ASKS_FIRST = re.compile(r"(?i)version|\b(hasattr|getattr|find_spec|signature)\(|\b\w*_v?\d+\w*\b")
_NARROWS = "isinstance", "issubclass", "hasattr"
_SAME_TYPE = re.compile(r"(\w+\.)?(Optional|Annotated|Final|ClassVar)")


class PythonCollector(Collector):
    """Each `on_` method handles the nodes of that type."""

    language = "python"
    _class_scope: Scope | None = None

    def on_module(self, node: Node) -> None:
        for names in re.findall(r"(?m)^\s*global ([\w, ]+)", text(node)):
            self.scope.bindings.update(re.findall(r"\w+", names))
        self.visit_all(node.named_children)

    def on_identifier(self, node: Node) -> int:
        return self.read(text(node), node)

    def on_import_statement(self, node: Node) -> None:
        for each in node.children_by_field_name("name"):
            name = field(each, "name") or text(each)
            module, top = self.step(Op.IMPORT, NOTHING, each, name), name.partition(".")[0]
            if alias := field(each, "alias"):
                self.bind(alias, module)
            else:
                self.bind(top, module if top == name else self.step(Op.IMPORT, NOTHING, each, top))

    def on_import_from_statement(self, node: Node) -> None:
        source = field(node, "module_name")
        module = NOTHING if source.startswith(".") else self.step(Op.IMPORT, NOTHING, node, source)
        for each in node.children_by_field_name("name"):
            name = field(each, "name") or text(each)
            self.bind(field(each, "alias") or name, self.step(Op.MEMBER, module, each, name))

    def on_attribute(self, node: Node) -> int:
        name = node.child_by_field_name("attribute") or node
        if field(node, "object") == "self":
            return self.load(text(name), name)
        owner = self.visit(node.child_by_field_name("object"))
        return NOTHING if name.is_missing else self.step(Op.MEMBER, owner, name, text(name))

    def on_call(self, node: Node) -> int:
        name, listing = field(node, "function"), node.child_by_field_name("arguments")
        if name == "super":
            return self.step(Op.INSTANCE, self.instance.base if self.instance else NOTHING, node)
        function = self.visit(node.child_by_field_name("function"))
        given = (
            children(listing)
            if listing and listing.type == "argument_list"
            else [listing or node.children[-1]]
        )
        keywords = []
        for each in given:
            if each.type == "keyword_argument":
                keywords.append(Keyword(field(each, "name")[:200], line(each)))
            self.visit(each)
        if name in _NARROWS and given and given[0].type == "identifier":
            self._narrow(text(given[0]), text(given[-1]) if name == "hasattr" else "")
        elif name.endswith("setattr") and len(given) > 1:
            self.uses.added.append(text(given[1]).strip("\"'")[:200])
        is_unpacked = node.has_error or any("splat" in each.type for each in given)
        return self.step(
            Op.CALL, function, node, "", keywords, -1 if is_unpacked else len(given) - len(keywords)
        )

    def on_keyword_argument(self, node: Node) -> None:
        self.visit(node.child_by_field_name("value"))

    def on_await(self, node: Node) -> int:
        return self.step(Op.AWAIT, self.on_parenthesized_expression(node), node)

    def on_assignment(self, node: Node) -> int:
        given, annotation = node.child_by_field_name("right"), node.child_by_field_name("type")
        value = self.visit(given)
        value = self._annotated(annotation) if annotation else value
        if annotation or not (given and given.type == "none"):
            self._assign(node.child_by_field_name("left"), value)
        else:  # A placeholder, which hides an outer name but has no members to use.
            self.scope.values.setdefault(field(node, "left"), NOTHING)
            if self.instance and field(node, "left").startswith("self."):
                self.instance.values.setdefault(field(node, "left").removeprefix("self."), set())
            self.uses.added += re.findall(r"(?<!^self)\.(\w+)$", field(node, "left"))
        return value

    def on_augmented_assignment(self, node: Node) -> None:
        self.visit_all(node.named_children)
        if (target := node.child_by_field_name("left")) and target.type == "identifier":
            self.bind(text(target))

    def on_named_expression(self, node: Node) -> int:
        self.bind(field(node, "name"), value := self.visit(node.child_by_field_name("value")))
        return value

    def on_as_pattern(self, node: Node) -> None:
        value, holder = self.visit(node.named_children[0]), node.parent.type if node.parent else ""
        op = {"with_item": Op.ENTER, "except_clause": Op.INSTANCE}.get(holder)
        for target in children(node.child_by_field_name("alias")) or node.named_children[1:]:
            self._assign(target, self.step(op, value, node) if op else NOTHING)

    def on_for_statement(self, node: Node) -> None:
        self.visit(node.child_by_field_name("right"))
        with self.branch():
            self._assign(node.child_by_field_name("left"), NOTHING)
            self.visit(node.child_by_field_name("body"))
            self.visit(node.child_by_field_name("alternative"))

    def on_if_statement(self, node: Node) -> None:
        parts = children(node)
        conditions = (field(each, "condition") for each in (node, *parts))
        is_guarded = any(map(_ASKS_FIRST.search, conditions))
        self.visit(parts[0])
        for each in parts[1:]:
            with self.branch(is_guarded=is_guarded):
                self.visit(each)

    on_while_statement = on_if_statement

    def on_conditional_expression(self, node: Node) -> None:
        parts = children(node)
        with self.branch(is_guarded=bool(_ASKS_FIRST.search(text(parts[len(parts) // 2])))):
            self.visit_all([*parts[1:], parts[0]])

    def on_try_statement(self, node: Node) -> None:
        parts = children(node)
        caught = " ".join(text(each).partition(":")[0] for each in parts if "except" in each.type)
        only_imports = all("import" in each.type for each in children(parts[0]))
        for each in parts:
            with self.branch(
                is_guarded=bool(_EXPECTED.search(caught) or (caught and only_imports))
            ):
                self.visit(each)

    def on_with_statement(self, node: Node) -> None:
        *items, body = children(node)
        self.visit_all(items)
        was_guarded = self.is_guarded
        self.is_guarded |= any(_EXPECTED.search(text(each)) for each in items)
        self.visit(body)
        self.is_guarded = was_guarded

    def on_match_statement(self, node: Node) -> None:
        self.visit(node.child_by_field_name("subject"))
        self._narrow(field(node, "subject"), "")
        for case in children(node.child_by_field_name("body")):
            with self.branch():
                for pattern in (each for each in children(case) if each.type == "case_pattern"):
                    for name in re.findall(r"(?<![\w.\"'])\w+(?![\w.(=\"'])", text(pattern)):
                        self.bind(name)
                self.visit_all([each for each in children(case) if each.type != "case_pattern"])

    def on_list_comprehension(self, node: Node) -> None:
        parts = children(node)
        with self.branch():
            self.visit_all([*parts[1:], parts[0]])

    on_set_comprehension = on_dictionary_comprehension = on_list_comprehension
    on_generator_expression = on_list_comprehension

    def on_for_in_clause(self, node: Node) -> None:
        self.visit_all(node.children_by_field_name("right"))
        self._assign(node.child_by_field_name("left"), NOTHING)

    def on_function_definition(self, node: Node) -> None:
        parameters = {}
        for each in children(node.child_by_field_name("parameters")):
            self.visit(each.child_by_field_name("value"))
            annotated = self._annotated(each.child_by_field_name("type"))
            written = re.match(r"(\**)(\w*)", text(each))
            assert written is not None
            parameters[written[2]] = NOTHING if written[1] else annotated
        self.visit(node.child_by_field_name("return_type"))
        self.bind(field(node, "name"))

        def body() -> None:
            for name, value in parameters.items():
                self.bind(name, value)
            self.visit(node.child_by_field_name("body"))

        self.later(body, self.scope.outer if self.scope is self._class_scope else None)

    on_lambda = on_function_definition

    def on_class_definition(self, node: Node) -> None:
        given = children(node.child_by_field_name("superclasses"))
        bases = [self.visit(each) for each in given]
        outer, outer_class = self.scope, self._class_scope
        with self.within_class(bases[0] if len(bases) == 1 else NOTHING, node) as subclass:
            self.scope = self._class_scope = Scope(outer)
            self.visit(node.child_by_field_name("body"))
            for name, value in self.scope.values.items():
                self.store(name, value)
        self.scope, self._class_scope = outer, outer_class
        # A decorator may put anything in its place.
        is_decorated = node.parent is not None and node.parent.type == "decorated_definition"
        self.bind(field(node, "name"), NOTHING if is_decorated else subclass)

    def _narrow(self, name: str, member: str) -> None:
        if member:
            self.uses.added.append(member.strip("\"'")[:200])
        elif name.isidentifier():
            self.scope.values[name] = NOTHING

    def _assign(self, target: Node | None, value: int) -> None:
        if target is None:
            return
        if target.type == "identifier":
            self.bind(text(target), value)
        elif target.type == "attribute" and field(target, "object") == "self":
            self.store(field(target, "attribute"), value)
        elif target.type == "attribute":
            self.visit(target.child_by_field_name("object"))
            self.uses.added.append(field(target, "attribute")[:200])
        elif target.type == "subscript":
            self.visit(target)
        else:
            for each in children(target):
                self._assign(each, NOTHING)

    def _annotated(self, node: Node | None) -> int:
        """A value of the one class that an annotation names, apart from `None`."""
        if node is None:
            return NOTHING
        parts = [each for each in children(node) if text(each) != "None"]
        if node.type in ("identifier", "attribute"):
            return self.step(Op.INSTANCE, self.visit(node), node)
        if node.type in ("type", "binary_operator", "union_type") and len(parts) == 1:
            return self._annotated(parts[0])
        if node.type in ("subscript", "generic_type") and len(parts) > 1:
            arguments = children(parts[1]) if node.type == "generic_type" else parts[1:]
            if _SAME_TYPE.fullmatch(text(parts[0])) and arguments:
                self.visit_all(arguments[1:])
                return self._annotated(arguments[0])
            self.visit_all(arguments)
            return self._annotated(parts[0])
        self.visit(node)
        return NOTHING
