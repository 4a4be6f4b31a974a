"""Swift's definitions."""

from tree_sitter import Node

from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.finder import Finder, Name
from gitmcp.parsing.languages.nodes import child_of

_KEYWORD_NAMES = {
    "init_declaration": "init",
    "deinit_declaration": "deinit",
    "subscript_declaration": "subscript",
    "macro_declaration": "simple_identifier",
    "operator_declaration": "custom_operator",
}
_SUGARED = {"array_type": "Array", "dictionary_type": "Dictionary", "optional_type": "Optional"}


class SwiftFinder(Finder):
    """Names an extension after its type, and an initializer or subscript after its keyword."""

    scopes = frozenset({"class_body", "enum_class_body", "protocol_body"})
    bodies = ("computed_property", "willset_didset_block", "macro_definition")

    def _names(self, node: Node) -> list[Name]:
        if keyword := _KEYWORD_NAMES.get(node.type):
            return self._named(child_of(node, keyword))
        # The grammar also calls the types in a signature `name`.
        names = node.children_by_field_name("name")
        if names and names[0].type in _SUGARED:
            return [Name(_SUGARED[names[0].type], names[0])]
        if node.type.endswith("property_declaration"):
            return self._named(*(name.child_by_field_name("bound_identifier") for name in names))
        return self._named(*(names if node.type == "enum_entry" else names[:1]))

    def _define(self, node: Node, name: Name) -> Definition:
        definition = super()._define(node, name)
        if child_of(node, "extension"):
            definition.is_extension, definition.owner = True, name.text.rpartition(".")[0]
        return definition
