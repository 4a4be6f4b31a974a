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
    module: str = ""
    loader: str = "language"

    def parser(self) -> Parser:
        return Parser(_load(self.module or self.name, self.loader))


@cache
def _load(module: str, loader: str) -> Language:
    return Language(getattr(importlib.import_module(f"tree_sitter_{module}"), loader)())


_JS_LEAVES = (
    "function_declaration generator_function_declaration method_definition field_definition "
    "variable_declarator assignment_expression"
)
_TS = (
    "class_declaration abstract_class_declaration interface_declaration internal_module module",
    f"{_JS_LEAVES} type_alias_declaration enum_declaration function_signature method_signature "
    "abstract_method_signature public_field_definition property_signature",
)
_C_LEAVES = (
    "function_definition enum_specifier union_specifier type_definition preproc_def "
    "preproc_function_def declaration"
)
_CPP = Grammar(
    "cpp",
    "class_specifier struct_specifier namespace_definition",
    f"{_C_LEAVES} alias_declaration field_declaration concept_definition",
)

_BY_SUFFIXES = {
    "py pyi": Grammar("python", "class_definition", "function_definition assignment"),
    "js jsx mjs cjs": Grammar("javascript", "class_declaration", _JS_LEAVES),
    "ts mts cts": Grammar("typescript", *_TS, loader="language_typescript"),
    "tsx": Grammar("typescript", *_TS, loader="language_tsx"),
    "go": Grammar(
        "go", "", "function_declaration method_declaration type_spec type_alias const_spec var_spec"
    ),
    "rs": Grammar(
        "rust",
        "impl_item trait_item mod_item",
        "function_item function_signature_item struct_item enum_item union_item const_item "
        "static_item type_item macro_definition",
    ),
    "java": Grammar(
        "java",
        "class_declaration interface_declaration enum_declaration record_declaration",
        "method_declaration constructor_declaration field_declaration annotation_type_declaration",
    ),
    "c": Grammar("c", "", f"{_C_LEAVES} struct_specifier"),
    # A .h file may be C or C++, and the C++ grammar reads both.
    "cc cpp cxx hh hpp hxx h cu": _CPP,
    "cs": Grammar(
        "csharp",
        "class_declaration interface_declaration struct_declaration record_declaration "
        "namespace_declaration",
        "method_declaration constructor_declaration property_declaration enum_declaration "
        "delegate_declaration",
        module="c_sharp",
    ),
    "rb rake": Grammar("ruby", "class module", "method singleton_method"),
    "php": Grammar(
        "php",
        "class_declaration interface_declaration trait_declaration enum_declaration",
        "function_definition method_declaration",
        loader="language_php",
    ),
    "kt kts": Grammar("kotlin", "class_declaration object_declaration", "function_declaration"),
    "sh bash": Grammar("bash", "", "function_definition"),
}
GRAMMARS = {suffix: grammar for key, grammar in _BY_SUFFIXES.items() for suffix in key.split()}
