"""The programming languages that are cut along their definitions."""

import importlib
from dataclasses import dataclass
from functools import cache

from tree_sitter import Language, Parser


@dataclass(frozen=True)
class Grammar:
    """A tree-sitter grammar, and its nodes that define names."""

    name: str
    containers: str
    """Node types that define a name and may hold further definitions, split by spaces."""
    leaves: str
    values: str = ""
    """Node types that define a property, field, constant or enum member."""
    module: str = ""
    loader: str = "language"

    def parser(self) -> Parser:
        return Parser(_load(self.module or self.name, self.loader))


@cache
def _load(module: str, loader: str) -> Language:
    return Language(getattr(importlib.import_module(f"tree_sitter_{module}"), loader)())


_JS_LEAVES = (
    "function_declaration generator_function_declaration method_definition assignment_expression"
)
_JS_VALUES = "field_definition variable_declarator pair"
_TS = (
    "class_declaration abstract_class_declaration interface_declaration internal_module module "
    "enum_declaration type_alias_declaration",
    f"{_JS_LEAVES} function_signature method_signature abstract_method_signature",
    f"{_JS_VALUES} public_field_definition property_signature enum_assignment property_identifier "
    "required_parameter optional_parameter",
)
_C_CONTAINERS = "struct_specifier enum_specifier union_specifier type_definition"
_C_LEAVES = "function_definition preproc_function_def"
_C_VALUES = "declaration field_declaration enumerator preproc_def"

_BY_SUFFIXES = {
    "py pyi": Grammar("python", "class_definition", "function_definition", "assignment"),
    "js jsx mjs cjs": Grammar("javascript", "class_declaration", _JS_LEAVES, _JS_VALUES),
    "ts mts cts": Grammar("typescript", *_TS, loader="language_typescript"),
    "tsx": Grammar("typescript", *_TS, loader="language_tsx"),
    "go": Grammar(
        "go",
        "type_spec",
        "function_declaration method_declaration type_alias",
        "const_spec var_spec field_declaration method_elem",
    ),
    "rs": Grammar(
        "rust",
        "impl_item trait_item mod_item struct_item enum_item union_item enum_variant",
        "function_item function_signature_item type_item macro_definition",
        "const_item static_item field_declaration enum_variant associated_type",
    ),
    "java": Grammar(
        "java",
        "class_declaration interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration",
        "method_declaration constructor_declaration",
        "field_declaration constant_declaration enum_constant annotation_type_element_declaration",
    ),
    "c": Grammar("c", _C_CONTAINERS, _C_LEAVES, _C_VALUES),
    # A .h file may be C or C++, and the C++ grammar reads both.
    "cc cpp cxx hh hpp hxx h cu": Grammar(
        "cpp",
        f"{_C_CONTAINERS} class_specifier namespace_definition",
        f"{_C_LEAVES} alias_declaration concept_definition",
        _C_VALUES,
    ),
    "cs": Grammar(
        "csharp",
        "class_declaration interface_declaration struct_declaration record_declaration "
        "namespace_declaration enum_declaration",
        "method_declaration constructor_declaration delegate_declaration",
        "property_declaration field_declaration event_field_declaration event_declaration "
        "indexer_declaration enum_member_declaration",
        module="c_sharp",
    ),
    "rb rake": Grammar("ruby", "class module", "method singleton_method", "assignment call"),
    "php": Grammar(
        "php",
        "class_declaration interface_declaration trait_declaration enum_declaration",
        "function_definition method_declaration",
        "const_declaration property_declaration enum_case property_promotion_parameter "
        "function_call_expression",
        loader="language_php",
    ),
    "kt kts": Grammar(
        "kotlin",
        "class_declaration object_declaration",
        "function_declaration secondary_constructor",
        "property_declaration class_parameter enum_entry type_alias",
    ),
    "sh bash": Grammar("bash", "", "function_definition"),
    "swift": Grammar(
        "swift",
        "class_declaration protocol_declaration",
        "function_declaration protocol_function_declaration init_declaration deinit_declaration "
        "macro_declaration operator_declaration",
        "property_declaration protocol_property_declaration subscript_declaration enum_entry "
        "typealias_declaration associatedtype_declaration",
    ),
    "dart": Grammar(
        "dart",
        "class_definition mixin_declaration extension_declaration extension_type_declaration "
        "enum_declaration",
        "declaration method_signature function_signature library_name",
        "static_final_declaration_list initialized_identifier_list identifier_list enum_constant "
        "getter_signature setter_signature type_alias",
    ),
    # Its definitions are calls, and have no node types of their own.
    "ex exs": Grammar("elixir", "", ""),
    "scala sc": Grammar(
        "scala",
        "class_definition object_definition trait_definition enum_definition given_definition "
        "extension_definition package_object package_clause",
        "function_definition function_declaration",
        "val_definition val_declaration var_definition var_declaration type_definition "
        "simple_enum_case full_enum_case class_parameter",
    ),
}
GRAMMARS = {suffix: grammar for key, grammar in _BY_SUFFIXES.items() for suffix in key.split()}
