"""Version tags under the common schemes, and the ways that lock files and people name them."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

# Spaces belong to the operator: were they optional on both sides, matching would be exponential.
_CLAUSE = r"((>=|<=|==|!=|~=|~>|>|<|=|\^|~) *)?[vV]?([0-9]+(\.[0-9]+)*)((\.[*xX])*)"
RANGE = rf"^ *(({_CLAUSE}([ ,]+{_CLAUSE})*|\*) *)?$"
_VERSION_START = re.compile(r"(?:^|(?<=[-_/@]))(?:[vVrn]|go)?(?=\d)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_BUILD_OR_FINAL = re.compile(r"\+.*|[.-](final|release|ga|stable)$", re.IGNORECASE)
_OTHER_PRERELEASE = re.compile(
    r"[.-](?:next|canary|nightly|snapshot|experimental|insiders|m|cr)(?![a-z])[.-]?(\d*).*",
    re.IGNORECASE,
)
_OWN_PREFIXES = ("", "release", "releases", "rel", "version", "ver", "tag")
_NAMED = re.compile(
    r"(?P<package>@?[A-Za-z][\w./-]*)(?:\[[\w, -]*\])?(?: *@ *| +|(?=[=<>~!^]))(?P<version>.+)"
)
_WHOLE_VERSION = re.compile(
    r"===? *v?(\d[^*,\s]*)|=? *v?(\d+\.\d+\.\d(?!.*\.[*x])[^,\s]*|\d[\d.]*[-a-wyz+][^,\s]*)",
    re.IGNORECASE,
)
_PSEUDO_VERSION = re.compile(r"v\d+\.\d+\.\d+-(?:[\w.]+\.)?\d{14}-([0-9a-f]{12})(\+incompatible)?")
_LONGEST = 255


class VersionTag(NamedTuple):
    """A tag that names a version, and in a monorepo its package."""

    version: Version
    name: str
    package: str


def parse_tag(name: str) -> VersionTag | None:
    """`v1.2.3`, `1.2.3`, `pkg@1.2.3`, `pkg-v1.2.3`, `pkg/v1.2.3`, `REL_1_2` or `2024-01-15`."""
    for start in _VERSION_START.finditer(name[:_LONGEST]):
        package = name[: start.start()][:-1].lower()
        if re.search(r"\d\.\d", package):
            return None  # What follows a version is no second version.
        if version := _version(name[start.end() : _LONGEST]):
            return VersionTag(version, name, "" if package in _OWN_PREFIXES else package)
    return None


def parse_range(written: str) -> SpecifierSet:
    """Python's specifiers, Ruby's `~>`, and npm's `^1.2`, `~1.2`, `1.x` and space for "and"."""
    if not re.fullmatch(RANGE, written):
        raise ValueError("must be a range such as >=0.26, >=2,<4 or ^1.2")
    clauses = []
    for _, operator, number, _, wildcard, _ in re.findall(_CLAUSE, written):
        parts = number.split(".")
        if operator == "^":
            fixed = next((n for n, part in enumerate(parts, 1) if int(part)), len(parts))
            clauses += [f">={number}", f"=={'.'.join(parts[:fixed])}.*"]
        elif operator == "~" or (operator in ("~=", "~>") and len(parts) == 1):
            clauses += [f">={number}", f"=={'.'.join(parts[:2])}.*"]
        elif operator in ("", "=") or (wildcard and operator in ("==", "!=")):
            clauses.append(f"{'!=' if operator == '!=' else '=='}{number}.*")
        else:
            clauses.append(operator.replace("~>", "~=") + number)
    return SpecifierSet(",".join(clauses))


def newest_tags(names: Iterable[str], within: str, keep: int, package: str = "") -> list[str]:
    """Releases in the range, newest first; prereleases are left out."""
    wanted = parse_range(within)
    releases = {
        tag.version: tag.name
        for tag in sorted(_own_tags(names, package))
        if not tag.version.is_prerelease and tag.version in wanted
    }
    return list(reversed(releases.values()))[:keep]


def matching_tag(written: str, names: Iterable[str], package: str = "") -> str | None:
    """The tag that `0.27.2`, `==0.27.2`, `0.27`, `v2`, `^1.2`, `pkg@1.2.3` or `latest` means.

    A part of a version, or a range, means the newest release in it. A whole version means itself.
    """
    written = _without_lock_file_syntax(written[:_LONGEST])
    if not written or re.fullmatch(r"[0-9a-f]{7,}", written):
        return None
    named = None if _is_range(written) else _NAMED.fullmatch(written)
    if named:
        package, written = named["package"], named["version"]
    tags = _own_tags(names, package, guess=not named)
    if whole := _WHOLE_VERSION.fullmatch(written):
        version = _version(whole[1] or whole[2])
        return _newest(tag for tag in tags if tag.version == version)
    try:
        ranges = [parse_range(part) for part in _alternatives(written)]
    except ValueError:
        return None
    within = [tag for tag in tags if any(r.contains(tag.version, True) for r in ranges)]
    return _newest(tag for tag in within if not tag.version.is_prerelease) or _newest(within)


def in_ref_characters(written: str) -> str:
    """A range without the `^`, `~`, `*` and spaces that no ref may hold. Anything else as it is."""
    if not re.search(r"[\^~* ]", written) or not re.fullmatch(RANGE, written):
        return written
    clauses = ",".join(sorted(map(str, parse_range(written))))
    clauses = re.sub(r"~=(([\d.]+)\.\d+)", r"\2.*,>=\1", clauses)
    return re.sub(r"==(?=[\d.]+\*)", "", clauses).replace("*", "x") or "latest"


def commit_in_pseudo_version(written: str) -> str | None:
    """Go names an untagged commit `v0.0.0-20240115093000-abcdef123456`."""
    found = _PSEUDO_VERSION.fullmatch(written)
    return found[1] if found else None


def _version(written: str) -> Version | None:
    dotted = re.sub(r"(?<=\d)_(?=\d)", ".", _BUILD_OR_FINAL.sub("", written))
    if _DATE.fullmatch(dotted):
        dotted = dotted.replace("-", ".")
    try:
        return Version(_OTHER_PRERELEASE.sub(r".dev\1", dotted))
    except InvalidVersion:
        return None


def _without_lock_file_syntax(written: str) -> str:
    """Quotes, pip's markers, npm's protocols, pnpm's peers and Bundler's brackets."""
    bare = re.split(r"[;\\]|(?<=\d)\(", written)[0]
    bare = re.sub(r"""["'()]|\b(npm|workspace):""", "", bare).replace(": ", " ")
    return " ".join(bare.split()).strip(",")


def _is_range(written: str) -> bool:
    return re.match(r"[vV]\d[\d.]*( |$)", written) is not None


def _alternatives(written: str) -> list[str]:
    if written == "latest":
        return ["*"]
    return [re.sub(r"^ *(\S+) - (\S+) *$", r">=\1 <=\2", part) for part in written.split("||")]


def _newest(tags: Iterable[VersionTag]) -> str | None:
    newest = max(tags, default=None)
    return newest.name if newest else None


def _own_tags(names: Iterable[str], package: str, *, guess: bool = True) -> list[VersionTag]:
    """Of a monorepo's tags, those of one package."""
    tags = list(filter(None, map(parse_tag, names)))
    # Beside dotted versions, a lone number is a build, or a tag such as `v4` that keeps moving.
    tags = [tag for tag in tags if len(tag.version.release) > 1] or tags
    package = package.lower()
    named = [
        tag for tag in tags if package and package in (tag.package, tag.package.split("/")[-1])
    ]
    bare = [tag for tag in tags if not tag.package]
    if named and not guess:
        return named
    if named or bare or not guess or not tags:
        return bare + named
    [(commonest, _)] = Counter(tag.package for tag in tags).most_common(1)
    return [tag for tag in tags if tag.package == commonest]
