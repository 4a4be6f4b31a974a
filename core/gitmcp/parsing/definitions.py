"""Finding a source file's definitions with tree-sitter."""

import re

from tree_sitter import Node

from gitmcp.parsing.grammars import Grammar
from gitmcp.parsing.languages.dart import DartFinder
from gitmcp.parsing.languages.definition import Definition
from gitmcp.parsing.languages.elixir import ElixirFinder
from gitmcp.parsing.languages.finder import Finder
from gitmcp.parsing.languages.javascript import JavaScriptFinder
from gitmcp.parsing.languages.managed import CSharpFinder, JavaFinder, KotlinFinder
from gitmcp.parsing.languages.python import PythonFinder
from gitmcp.parsing.languages.scala import ScalaFinder
from gitmcp.parsing.languages.scripting import PhpFinder, RubyFinder, ShellFinder
from gitmcp.parsing.languages.swift import SwiftFinder
from gitmcp.parsing.languages.systems import CFinder, GoFinder, RustFinder

__all__ = ["Definition", "find_definitions", "syntax_of"]

_COMMENTS_KEPT = 100
_COMMENT_RUN = re.compile(rb"\n[ \t]*+#.*+(?:\n[ \t]*+(?:#.*+|(?=\n))){%d,}+" % _COMMENTS_KEPT)

_FINDERS: dict[str, type[Finder]] = {
    "bash": ShellFinder,
    "c": CFinder,
    "cpp": CFinder,
    "csharp": CSharpFinder,
    "dart": DartFinder,
    "elixir": ElixirFinder,
    "go": GoFinder,
    "java": JavaFinder,
    "javascript": JavaScriptFinder,
    "kotlin": KotlinFinder,
    "php": PhpFinder,
    "python": PythonFinder,
    "ruby": RubyFinder,
    "rust": RustFinder,
    "scala": ScalaFinder,
    "swift": SwiftFinder,
    "typescript": JavaScriptFinder,
}


def syntax_of(text: str, grammar: Grammar) -> Node:
    source = text.encode()
    parsed = _COMMENT_RUN.sub(_thinned, source) if grammar.name == "python" else source
    return grammar.parser().parse(parsed).root_node


def find_definitions(text: str, grammar: Grammar, root: Node) -> list[Definition]:
    return _FINDERS[grammar.name](text.encode(), grammar).find(root)


def _thinned(run: re.Match[bytes]) -> bytes:
    """At each comment, Python's grammar reads on to the end of the run. Spaces cost it nothing."""
    lines = run[0].split(b"\n")
    for number, line in enumerate(lines[:-_COMMENTS_KEPT]):
        if b'"""' not in line and b"'''" not in line:  # It may be the end of a string.
            lines[number] = b" " * len(line)
    return b"\n".join(lines)
