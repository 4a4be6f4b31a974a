"""Which definitions under a Dart package's `lib/src` its public libraries export."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gitmcp.analysis.inventory import PublicDefinition

_DIRECTIVE = re.compile(r"""^(?:export|part)\s+(['"][^;]{0,4000});""", re.MULTILINE)
_URI = re.compile(r"""['"]([^'"]+\.dart)['"]""")
_COMBINATOR = re.compile(r"\b(show|hide)\s+([\w$]+(?:\s*,\s*[\w$]+)*)")


class Export(NamedTuple):
    """An `export` or `part` directive."""

    path: str
    shown: list[str]
    hidden: list[str]

    def passes(self, name: str) -> bool:
        return (not self.shown or name in self.shown) and name not in self.hidden


def exports_of(path: str, text: str) -> Iterator[Export]:
    for directive in _DIRECTIVE.findall(text):
        names = {
            keyword: re.findall(r"[\w$]+", listed)
            for keyword, listed in _COMBINATOR.findall(_URI.sub("", directive))
        }
        for uri in _URI.findall(directive):
            yield Export(_resolved(uri, path), names.get("show", []), names.get("hide", []))


def exported_definitions(
    definitions: list[PublicDefinition], exports: Mapping[str, Sequence[Export]]
) -> list[PublicDefinition]:
    """Those of other languages are all kept."""
    exporters: dict[str, list[tuple[str, Export]]] = defaultdict(list)
    for path, directives in exports.items():
        for export in directives:
            exporters[export.path].append((path, export))

    def is_exported(definition: PublicDefinition) -> bool:
        name = definition.name.partition(".")[0]
        waiting, seen = [definition.path], {definition.path}
        while waiting:
            if not _is_internal(path := waiting.pop()):
                return True
            further = {by for by, export in exporters[path] if export.passes(name)} - seen
            waiting += further
            seen |= further
        return False

    return [d for d in definitions if not _is_internal(d.path) or is_exported(d)]


def _is_internal(path: str) -> bool:
    return path.endswith(".dart") and "/lib/src/" in f"/{path}"


def _resolved(uri: str, path: str) -> str:
    """A `package:` URI is taken to name the file's own package."""
    if uri.startswith("package:"):
        package = f"/{path}".rpartition("/lib/")[0]
        return f"{package}/lib/{uri.partition('/')[2]}"[1:]
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), uri))
