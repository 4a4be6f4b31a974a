"""Choosing the reader for a file."""

import re

import msgspec

from gitmcp.api.languages import is_library_code, language_of
from gitmcp.api.readers import specifications
from gitmcp.api.readers.go import GoReader
from gitmcp.api.readers.manifests import LANGUAGES, manifest_facts
from gitmcp.api.readers.python import PythonReader
from gitmcp.api.readers.rust import RustReader
from gitmcp.api.readers.typescript import TypeScriptReader, repaired
from gitmcp.api.symbols import FileApi, Symbol
from gitmcp.parsing.files import ParsedFile
from gitmcp.parsing.formats import suffix_of
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.text.lines import Lines

_NEVER_BUILT = re.compile(r"(?m)^// ?(?:go:|\+)build (?:ignore|tools|gofuzz)\b")


def file_api(path: str, parsed: ParsedFile) -> str:
    """A `FileApi` as JSON. Empty for a file that adds nothing to the model."""
    if not is_library_code(path):
        return ""
    try:
        found = _read(path, parsed)
    except (RecursionError, IndexError):
        # Nested too deeply, or so broken that a node lacks its parts. Linking leaves it open.
        return ""
    return msgspec.json.encode(found).decode() if found else ""


def _read(path: str, parsed: ParsedFile) -> FileApi | None:
    if (name := path.rpartition("/")[2]) in LANGUAGES:
        return FileApi(manifest={"name": ""} | manifest_facts(name, parsed.text))
    if parsed.specification:
        return _specification(path, parsed)
    if (root := parsed.syntax) is None:
        return None
    match language_of(path):
        case "python":
            python = PythonReader(path, root)
            return _packed(python.read(), python.imports, python.loose)
        case "typescript":
            script = TypeScriptReader(path, repaired(root, GRAMMARS[suffix_of(path)]))
            return _packed(script.read(), script.imports, script.loose, script.declares)
        case "go":
            module = (go := GoReader(root)).read()
            is_built = not _NEVER_BUILT.search(parsed.text.partition("\npackage ")[0])
            return _packed(module, set(), set(), [go.name if is_built else "main"])
        case "rust":
            rust = RustReader(root)
            return _packed(rust.read(), rust.imports, rust.loose)
    return None


def _specification(path: str, parsed: ParsedFile) -> FileApi:
    lines, found = Lines(parsed.text), parsed.specification
    if found and found.openapi:
        module = specifications.OpenApiReader(lines, found.openapi).read()
        return _packed(module, set(), set(), ["openapi", ""])
    if found and found.values:
        module = specifications.values_symbols(lines, found.values)
        return _packed(module, set(), specifications.commented_keys(lines), ["helm", path])
    module, package = specifications.protobuf_symbols(lines)
    return _packed(module, set(), set(), ["protobuf", package])


def _packed(
    module: Symbol, imports: set[str], loose: set[str], declares: list[str] | None = None
) -> FileApi:
    return FileApi(
        msgspec.json.encode(module).decode(), sorted(imports), sorted(loose), declares or []
    )
