"""A package's API model without the rest of its index, which would take ten times as long."""

import msgspec

from gitmcp.api.languages import is_library_code, language_of
from gitmcp.api.linking.builder import ApiBuilder
from gitmcp.api.model import ApiModel
from gitmcp.api.readers.files import file_api
from gitmcp.checking.check import Check
from gitmcp.checking.findings import Outcome
from gitmcp.checking.libraries import Loaded
from gitmcp.checking.uses import Uses
from gitmcp.checking.worker import uses_in
from gitmcp.parsing.definitions import syntax_of
from gitmcp.parsing.files import ParsedFile
from gitmcp.parsing.formats import suffix_of
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.settings import Settings
from gitmcp.snapshot import FileKind
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.packages.names import named_package, parse_package
from gitmcp.sources.packages.source import PackageSource
from gitmcp.text.decoding import decode


def model_of(label: str) -> ApiModel:
    package, records = named_package(parse_package(label)), dict[str, str]()
    # With no host allowed, no manual is fetched.
    source = PackageSource(package, AmbientCredential(), Settings.load(), hosts=())
    builder = ApiBuilder(records.__setitem__, package.name, is_package=True)
    with source.checkout(source.resolve(None)) as tree:
        for file in tree.files:
            path = file.path
            is_read = is_library_code(path) and (language_of(path) or path.endswith("package.json"))
            text = (decode(tree.read(file)) or "") if is_read and not file.skip else None
            grammar = GRAMMARS.get(suffix_of(path))
            syntax = syntax_of(text, grammar) if text is not None and grammar else None
            parsed = ParsedFile(FileKind.CODE, text or "", syntax=syntax)
            builder.add(path, "" if text is None else file_api(path, parsed))
    builder.finish()
    return ApiModel(records.get, label, package.version)


def checked(files: dict[str, str], old: ApiModel, new: ApiModel | None = None) -> Outcome:
    """Against that package alone: what it inherits from another cannot be told."""
    uses = {p: msgspec.json.decode(uses_in(p, code), type=Uses) for p, code in files.items()}
    check = Check(uses, [old], [new] if new else [])
    return check.run(lambda _: lambda *_: [], Loaded())
