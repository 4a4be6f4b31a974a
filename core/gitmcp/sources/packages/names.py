"""A package as people and models write it, and as a lock file has it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, cast

from pydantic import ValidationError

from gitmcp.errors import InvalidInput, describe_invalid
from gitmcp.projects.dependency import Dependency, Ecosystem, normalised
from gitmcp.resources.package import Package, Release
from gitmcp.sources.packages.defaults import is_default, is_default_file
from gitmcp.sources.packages.installed_copy import stamp_of_copy
from gitmcp.text.fencing import inline

FORMS = "Write it as pypi:httpx@0.27.2, npm:zod@3.23.8, go:MODULE@v1.2.3 or cargo:serde@1.0.200."
_PREFIX = re.compile(r"(pypi|npm|go|cargo):(?!//)|pkg:", re.IGNORECASE)
_PURL_TYPES = {"pypi": "pypi", "npm": "npm", "golang": "go", "cargo": "cargo"}
_NAME_AND_VERSION = re.compile(
    r"(@?[^@=\s\[]*)(?:\[[^\]]*\])?\s*(?:(?:@|===?|\s)\s*(.*))?", re.DOTALL
)


class Written(NamedTuple):
    """What a caller's text says of a package. Only the name is sure to be there."""

    ecosystem: Ecosystem | None
    name: str
    version: str


def is_package(source: str) -> bool:
    return _PREFIX.match(source.strip()) is not None


def parse_package(text: str) -> Written:
    text = text.strip()
    if text.lower().startswith("pkg:"):
        return _from_purl(text)
    prefix = _PREFIX.match(text)
    parts = _NAME_AND_VERSION.fullmatch(text[prefix.end() :] if prefix else text)
    if not parts or not parts[1]:
        raise InvalidInput(f"Cannot read the package {inline(text, 100)}. {FORMS}")
    ecosystem = cast("Ecosystem", prefix[1].lower()) if prefix else None
    return Written(ecosystem, parts[1], parts[2] or "")


def _from_purl(text: str) -> Written:
    from packageurl import PackageURL

    try:
        # The library would lower a Go module's case, which a proxy tells apart.
        is_go = text.lower().startswith("pkg:golang/")
        purl = PackageURL.from_string(f"pkg:generic/{text[11:]}" if is_go else text)
        ecosystem = cast("Ecosystem", _PURL_TYPES["golang" if is_go else purl.type])
    except (ValueError, KeyError):
        raise InvalidInput(f"Cannot read the package URL {inline(text, 100)}. {FORMS}") from None
    if isinstance(purl.qualifiers, dict) and any(key.endswith("_url") for key in purl.qualifiers):
        raise InvalidInput(
            "A package URL may not choose the registry. Set it in your own settings."
        )
    return Written(
        ecosystem, "/".join(filter(None, (purl.namespace, purl.name))), purl.version or ""
    )


def exact_version(ecosystem: Ecosystem, written: str) -> str:
    """As the registry spells it. A range would mean another version tomorrow."""
    bare = written.strip().lstrip("=").removeprefix("v")
    whole = (
        r"\d+(!\d+)?(\.\d+)*([._+-]?[a-wyz][\w.+-]*|\+[\w.]+)?"
        if ecosystem == "pypi"
        else (r"\d+\.\d+\.\d+([-+][\w.+-]+)?")
    )
    if not re.fullmatch(whole, bare, re.ASCII):
        given = (
            f"{inline(written, 40)} is not an exact version" if written else "No version is given"
        )
        raise InvalidInput(f"{given}. {FORMS}")
    return f"v{bare}" if ecosystem == "go" else bare


def named_package(written: Written, registry: str = "") -> Package:
    """One that no lock file has."""
    if (ecosystem := written.ecosystem) is None:
        raise InvalidInput(f"{inline(written.name, 100)} needs its ecosystem and version. {FORMS}")
    name = normalised(ecosystem, written.name) if ecosystem == "pypi" else written.name
    fields = {"ecosystem": ecosystem, "name": name, "registry": registry}
    version = exact_version(ecosystem, written.version)
    return _validated(fields | {"version": version, "find_stubs": ecosystem == "npm"})


def locked_package(wanted: Dependency, among: Sequence[Dependency]) -> Package:
    stubs = [
        each
        for each in among
        if each.ecosystem == wanted.ecosystem
        and each.name in _stub_names(wanted)
        and not (each.problem or each.path)
    ]
    # Of several versions, that of the same lock and major version describes it best.
    major = wanted.version.partition(".")[0]
    stubs.sort(
        key=lambda d: (d.file != wanted.file, d.version.partition(".")[0] != major, not d.direct)
    )
    return _validated(_fields(wanted) | {"stubs": list(map(_fields, stubs[:1]))})


def _stub_names(wanted: Dependency) -> tuple[str, ...]:
    if wanted.ecosystem == "npm":
        return (types_package(wanted.name),)
    name = normalised("pypi", wanted.name)
    return (f"types-{name}", f"{name}-stubs") if wanted.ecosystem == "pypi" else ()


def types_package(name: str) -> str:
    return f"@types/{name.removeprefix('@').replace('/', '__')}"


def _fields(found: Dependency) -> dict[str, object]:
    fields = {name: getattr(found, name) for name in Release.model_fields.keys() - {"stamp"}}
    fields["stamp"] = stamp_of_copy(found.ecosystem, found.installed)
    name = normalised("pypi", found.name) if found.ecosystem == "pypi" else found.name
    # So that the locks of different tools lead to one snapshot.
    registry = "" if is_default(found.ecosystem, found.registry) else found.registry.rstrip("/")
    if found.version and is_default_file(found.url):
        fields["url"] = ""
    return fields | {"name": name, "registry": registry, "hashes": sorted(found.hashes)[:500]}


def _validated(fields: dict[str, object] | dict[str, str]) -> Package:
    try:
        return Package.model_validate(fields)
    except ValidationError as error:
        name = inline(str(fields["name"]), 100)
        raise InvalidInput(f"Cannot read the package {name}: {describe_invalid(error)}.") from None
