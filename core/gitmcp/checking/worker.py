"""Parsing a caller's code. This runs in a child process, and keeps nothing."""

import ast
import re
import textwrap
import warnings
from contextlib import suppress

import msgspec

from gitmcp.api.languages import language_of
from gitmcp.checking.python import PythonCollector
from gitmcp.checking.typescript import TypeScriptCollector
from gitmcp.parsing.definitions import syntax_of
from gitmcp.parsing.formats import suffix_of
from gitmcp.parsing.grammars import GRAMMARS

IGNORE = "gitmcp: ignore"
_FENCE = re.compile(r"(?m)\A(\s*)```.*|^```\s*\Z")


def uses_in(path: str, code: str) -> str:
    """As JSON. Without a path, the code is read in the language that has fewer faults."""
    code = textwrap.dedent(_FENCE.sub(r"\1", re.sub(r"\r\n?", "\n", code.removeprefix("\ufeff"))))
    suffix = suffix_of(path) if language_of(path) else ""
    # A snippet of TypeScript may hold JSX or an angle-bracket cast, which no one grammar reads.
    tried = {"": ("py", "ts", "tsx"), "ts": ("ts", "tsx")}.get(suffix, (suffix,))
    found = []
    for each in tried:
        collector = PythonCollector() if each.startswith("py") else TypeScriptCollector()
        found.append(collector.collect(syntax_of(code, GRAMMARS[each])))
        if found[-1].unparsed and each == "py" and _is_python(code):
            found[-1].unparsed = []  # The grammar lacks a few forms, and reads on past them.
        if not found[-1].unparsed and (suffix or each != "py" or not _is_script(code)):
            break
    uses = min(
        found,
        key=lambda each: (len(each.unparsed), _is_script(code) == (each.language == "python")),
    )
    uses.ignored = [number for number, line in enumerate(code.split("\n"), 1) if IGNORE in line]
    return msgspec.json.encode(uses).decode()


def _is_python(code: str) -> bool:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A warning would put a line of the code in the log.
        return bool(ast.parse(code))
    return False


def _is_script(code: str) -> bool:
    return bool(re.search(r"""(?m)\brequire\(["']|\bfrom ["']|^\s*(const|let|export) """, code))
