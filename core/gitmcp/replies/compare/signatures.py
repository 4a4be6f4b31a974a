"""What the difference between two signatures means to a caller."""

import re
from dataclasses import dataclass
from typing import Self

from gitmcp.analysis.inventory import PublicDefinition
from gitmcp.parsing.formats import suffix_of

_BY_KEYWORD = {"py", "pyi", "rb", "kt", "php", "scala"}
_NAME_COMES_LAST = {"java", "cs", "php", "dart", "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"}
_TYPES_ARE_ADVICE = {"py", "pyi", "rb", "js", "jsx", "mjs", "cjs"}
_TOKEN = re.compile(r""""[^"]*"|'[^' ]*'|[=-]>|[()\[\]{}<>,;]""")
_DEFAULT = re.compile(r"(?<![=!<>])=(?![=>])")
_OPTIONAL = re.compile(r"^[*&/]|\.\.\.|^[\w$]+\?|^params ")
_VALUE = re.compile(r"(: [^=(]*| )= (?!\(|<|async\b|function\b|\{)")
_DART_GROUP = re.compile(r"(?:(?<=\()|(?<=, ))([{\[])(.*)[}\]](?=\)[^()]*$)")
_SWIFT_LOCAL_NAME = re.compile(r"^(?!_ )(\w+) \w+(?=:)")
_WHOLE = 220


@dataclass(frozen=True)
class Shape:
    """A signature cut around its parameters or, for a type, its members."""

    head: str
    parts: dict[str, str]
    """By name."""
    tail: str

    @classmethod
    def of(cls, definition: PublicDefinition) -> Self:
        text, suffix = definition.signature, suffix_of(definition.path)
        name = re.escape(definition.name.rpartition(".")[2])
        named = re.search(rf"(?<![\w$]){name}(?![\w$])", _without_strings(text))
        if named and _VALUE.match(text, named.end()):
            return cls(text, {}, "")
        if suffix == "dart" and (group := _DART_GROUP.search(text, named.end() if named else 0)):
            return cls._of_dart(definition, group)
        depth, cuts = 0, []
        for token in _TOKEN.finditer(text, named.end() if named else 0):
            mark = token[0]
            if mark in "([{<":
                depth += 1
                if depth == 1 and mark in "({":
                    cuts.append(token.end())
            elif mark in ")]}>":
                depth -= 1
                if depth == 0 and cuts:
                    ends = zip(cuts, [*cuts[1:], token.end()], strict=True)
                    parts = [part for a, b in ends if (part := text[a : b - 1].strip())]
                    if suffix == "swift":
                        parts = [_SWIFT_LOCAL_NAME.sub(r"\1", part) for part in parts]
                    by_name = {_name_of(part, suffix): part for part in parts}
                    return cls(text[: cuts[0]], by_name, text[token.start() :])
            elif mark in ",;" and depth == 1 and cuts:
                cuts.append(token.end())
        return cls(text, {}, "")

    @classmethod
    def _of_dart(cls, definition: PublicDefinition, group: re.Match[str]) -> Self:
        """Parameters in `[…]` are optional. Those in `{…}` are named, as after Python's `*`."""
        text, opening, grouped = definition.signature, group[1], group[2]
        fixed = cls.of(definition._replace(signature=text[: group.start()] + text[group.end() :]))
        rest = cls.of(definition._replace(name="_", signature=f"_({grouped})")).parts
        optional = {
            name: part if part.startswith("required ") or _is_optional(part) else f"{part} = null"
            for name, part in rest.items()
        }
        star = {"*": "*"} if opening == "{" else {}
        return cls(fixed.head, fixed.parts | star | optional, fixed.tail)

    @property
    def is_call(self) -> bool:
        return self.head.endswith("(") and not re.search(r"\bclass ", self.head)

    def is_labelled(self, name: str, suffix: str) -> bool:
        """Whether callers write the parameter's name, where that depends on the parameter."""
        if suffix == "swift":
            return self.parts[name].startswith(f"{name}:")
        return suffix == "dart" and not _positional(self, [name])

    def without_shared(self, other: Self) -> str:
        shown = ["…" if part in other.parts.values() else part for part in self.parts.values()]
        listed = re.sub(r"…(, …)+", "…", ", ".join(shown))
        return f"{self.head}{listed}{self.tail}"


@dataclass(frozen=True)
class Difference:
    """Two signatures as they are shown, and whether the change may break callers."""

    before: str
    after: str
    removed: list[str]
    added: list[str]
    breaks: bool


def difference(old: PublicDefinition, new: PublicDefinition) -> Difference:
    before, after, suffix = Shape.of(old), Shape.of(new), suffix_of(new.path)
    removed = [name for name in before.parts if name not in after.parts]
    added = [name for name in after.parts if name not in before.parts]
    renamed = len(removed) == len(added) and after.is_call and suffix not in _BY_KEYWORD
    renamed &= not any(before.is_labelled(name, suffix) for name in removed)
    if renamed:
        removed, added = [], []
    kept = [name for name in before.parts if name in after.parts]
    required = [
        name
        for name in (*added, *(name for name in kept if _is_optional(before.parts[name])))
        if not _is_optional(after.parts[name])
    ]
    # A new field of a struct or a new base class asks nothing of callers.
    demands = bool(required) and (after.is_call or "interface" in after.head)
    reordered = after.is_call and _positional(before, kept) != _positional(after, kept)
    retyped = suffix not in _TYPES_ARE_ADVICE and (
        before.tail != after.tail
        or (suffix in _NAME_COMES_LAST and after.is_call and _result(before) != _result(after))
        or any(before.parts[name] != after.parts[name] for name in kept)
        or (renamed and _types(before) != _types(after))
    )
    awaited = ("async " in before.head) != ("async " in after.head)
    whole = reordered or max(len(old.signature), len(new.signature)) <= _WHOLE
    return Difference(
        old.signature if whole else before.without_shared(after),
        new.signature if whole else after.without_shared(before),
        [name for name in removed if name not in ("*", "/")],
        [name for name in added if name not in ("*", "/")],
        bool(removed) or demands or reordered or retyped or awaited,
    )


def _without_strings(text: str) -> str:
    """At the same offsets. A deprecation's message often repeats the name."""
    return re.sub(r'"[^"]*"', lambda string: " " * len(string[0]), text)


def _name_of(part: str, suffix: str) -> str:
    declared = _DEFAULT.split(part)[0]
    words = re.findall(r"[\w$]+", declared.partition(": ")[0] if ": " in declared else declared)
    if not words:
        return part
    return str(words[-1] if suffix in _NAME_COMES_LAST or ": " in declared else words[0])


def _is_optional(part: str) -> bool:
    return bool(_DEFAULT.search(part) or _OPTIONAL.search(part))


def _positional(shape: Shape, names: list[str]) -> list[str]:
    order = list(shape.parts)
    return [name for name in order[: order.index("*") if "*" in order else None] if name in names]


def _result(shape: Shape) -> list[str]:
    """What stands before the name, without annotations."""
    return re.sub(r"@\w+(\([^()]*\))?|^(\[.*?\] )+", "", shape.head).split()


def _types(shape: Shape) -> list[str]:
    return [re.sub(rf"\b{re.escape(name)}\b", "", part) for name, part in shape.parts.items()]
