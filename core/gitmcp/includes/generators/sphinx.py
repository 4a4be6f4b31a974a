"""Sphinx, in reStructuredText and in MyST: includes, autodoc, autosummary and autodoc2."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmcp.includes.directives import Base, Cut, Directive, Page, Step, line_ranges
from gitmcp.parsing.markup import restructured as rst

_NAMES = r"(?:py:)?(include|literalinclude|mdinclude|auto\w+(?:-\w+)?|(?:current)?module|class)"
_RST = re.compile(rf"^([ \t]*+)\.\. +{_NAMES} ?::[ \t]*+(.*)", re.MULTILINE)
_MYST = re.compile(rf"^([ \t]*+)(?:```++|~~~++|:::++) *\{{{_NAMES}\}}[ \t]*+(.*)", re.MULTILINE)
_COMMENT = re.compile(r"\.\.( (?![_\[|])(?!.*::).*)?")
_FENCE = re.compile(r"\s*(```|~~~|:::)")
_OPTION = re.compile(r":([\w-]+):(.*)")
_YAML_OPTION = re.compile(r"([\w-]+):(.*)")
_DOTTED = re.compile(r"~?\.?([^\W\d][\w.]*)")
_OBJECTS = re.compile(
    r"auto(module|class|exception|function|decorator|method|attribute|property|data|type"
    r"|doc2-(object|docstring)|pydantic_(model|settings))"
)
_TEXT_CUTS = {
    "start-at": Cut.START_AT,
    "start-after": Cut.START_AFTER,
    "end-at": Cut.END_AT,
    "end-before": Cut.END_BEFORE,
}
_LONGEST_BODY = 1000


class _Written(NamedTuple):
    line: int
    depth: int
    name: str
    argument: str
    body: list[str]
    is_myst: bool = False


def restructured(page: Page) -> Iterator[Directive]:
    found = list(page.matches(_RST)) if ".. " in page.text else []
    # The outline is made a second time only where a directive could be an example.
    indented = any(match[1] for _, match in found)
    blocks = rst.outline(page.lines).code_blocks.items() if indented else ()
    quoted = {line for first, end in blocks for line in range(first + 1, end)}
    quoted |= set(_in_comments(page)) if indented else set()
    return _directives(_in_rst(page, line, match) for line, match in found if line not in quoted)


def _in_comments(page: Page) -> Iterator[int]:
    """A comment is `..` that opens nothing else, with the lines that are indented below it."""
    depth = None
    for number, line in enumerate(page.lines.all):
        indent = len(line) - len(line.lstrip())
        if depth is not None and (indent > depth or not line.strip()):
            yield number
        else:
            depth = indent if _COMMENT.fullmatch(line.strip()) else None


def myst(page: Page) -> Iterator[Directive]:
    """A fence whose info is `{name}` is a directive, and may hold others."""
    written = [
        _in_myst(page, line, match)
        for line, match in (page.matches(_MYST) if "{" in page.text else ())
        if not page.in_code(line) or _holds_markup(page.info_around(line))
    ]
    if "eval-rst" in page.text or "eval_rst" in page.text:
        written += (
            _in_rst(page, line, match)
            for line, match in page.matches(_RST)
            if page.info_around(line).strip("{}").replace("_", "-") == "eval-rst"
        )
    return _directives(sorted(written))


def _holds_markup(info: str) -> bool:
    return info.startswith("{") and not info.startswith(("{code", "{source", "{raw", "{."))


def _in_rst(page: Page, line: int, found: re.Match[str]) -> _Written:
    body = []
    for row in page.lines.all[line + 1 : line + _LONGEST_BODY]:
        if row.strip() and len(row) - len(row.lstrip()) <= len(found[1]):
            break
        body.append(row.strip())
    return _Written(line, len(found[1]), found[2], found[3].strip(), body)


def _in_myst(page: Page, line: int, found: re.Match[str]) -> _Written:
    body = []
    for row in page.lines.all[line + 1 : line + _LONGEST_BODY]:
        if _FENCE.match(row):
            break
        body.append(row.strip())
    return _Written(line, len(found[1]), found[2], found[3].strip(), body, is_myst=True)


def _directives(written: Iterable[_Written]) -> Iterator[Directive]:
    """A name is looked for in the class around it, then in the current module, then as it is."""
    module, owner, owner_depth = "", "", -1
    for each in written:
        owner = owner if each.depth > owner_depth else ""
        scopes = [f"{module}.{owner}", owner] * bool(owner) + [module, ""]
        name = dotted[1] if (dotted := _DOTTED.match(each.argument)) else ""
        if each.name.endswith("include"):
            yield _include(each)
        elif each.name in ("autosummary", "autodoc2-summary"):
            for line, row in enumerate(each.body, each.line + 1):
                if entry := _DOTTED.match(row):
                    yield Directive(line, Base.PYTHON, _within(scopes, entry[1]), is_code=True)
        elif name and _OBJECTS.fullmatch(each.name):
            target = name if each.name == "automodule" else _within(scopes, name)
            yield Directive(each.line, Base.PYTHON, target, (*_members(each),), is_code=True)
        if each.name.endswith("module"):
            module = "" if name == "None" else name
        elif each.name in ("class", "autoclass", "autoexception"):
            owner, owner_depth = name, each.depth


def _within(scopes: list[str], name: str) -> str:
    return " ".join(dict.fromkeys(f"{scope}.{name}".lstrip(".") for scope in scopes))


def _options(written: _Written) -> dict[str, str]:
    options: dict[str, str] = {}
    is_yaml = written.is_myst and written.body[:1] == ["---"]
    last = ""
    for row in written.body[is_yaml:]:
        if option := (_YAML_OPTION if is_yaml else _OPTION).fullmatch(row):
            last, value = option[1], option[2].strip()
            is_quoted = written.is_myst and len(value) > 1 and value[0] == value[-1] in "\"'"
            options[last] = value[1:-1] if is_quoted else value
        elif row and last and row != "---":
            options[last] += f" {row}"
        else:
            break
    return options


def _include(written: _Written) -> Directive:
    """The steps stand in the order in which Sphinx and Docutils apply them."""
    options = _options(written)
    steps: list[Step] = [(Cut.OBJECT, options["pyobject"])] if options.get("pyobject") else []
    # Docutils slices as Python does.
    start, end = (_number(options.get(name, "")) for name in ("start-line", "end-line"))
    if start or end is not None:
        first = (start or 0) + ((start or 0) >= 0)
        steps.append((Cut.LINES, f"{first}:{'' if end is None else end - (end < 0)}"))
    steps += ((cut, options[name]) for name, cut in _TEXT_CUTS.items() if options.get(name))
    if options.get("lines"):
        steps.append(line_ranges(options["lines"], "-"))
    is_code = written.name == "literalinclude" or "literal" in options or "code" in options
    # `<isonum.txt>` is one of Docutils' own files.
    is_builtin = written.argument.startswith("<")
    return Directive(written.line, Base.SPHINX, written.argument, (*steps,), is_code, is_builtin)


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else None


def _members(written: _Written) -> Iterator[Step]:
    options = _options(written)
    if "no-members" in options:
        return
    if "members" in options or "inherited-members" in options or "doc2-object" in written.name:
        yield Cut.MEMBERS, options.get("members", "").replace(" ", "")
    else:
        yield Cut.DEFAULT_MEMBERS, ""
    if "inherited-members" in options:
        yield Cut.INHERITED_MEMBERS, ""
    if "undoc-members" in options:
        yield Cut.UNDOCUMENTED_MEMBERS, ""
    if named := [
        options[name] for name in ("special-members", "private-members") if name in options
    ]:
        yield Cut.SPECIAL_MEMBERS, ",".join(named).replace(" ", "")
    if options.get("exclude-members"):
        yield Cut.EXCEPT_MEMBERS, options["exclude-members"].replace(" ", "")
