"""Finding a release's manual, at its tag. The default branch never stands in for one."""

import hashlib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gitmcp.analysis.file_roles import Roles
from gitmcp.analysis.skip_rules import SkipRules
from gitmcp.errors import GitMcpError, SourceUnreachable, UrlBlocked
from gitmcp.parsing.formats import DOCS_FOLDER, Format, format_of, is_document
from gitmcp.projects.dependency import normalised
from gitmcp.projects.reader import is_searched
from gitmcp.resources.package import Release
from gitmcp.settings import Settings
from gitmcp.snapshot import Role
from gitmcp.sources.base import Revision
from gitmcp.sources.git.partial import PartialTree
from gitmcp.sources.packages.access import Access
from gitmcp.sources.packages.contents import Contents
from gitmcp.sources.packages.metadata import MANIFESTS, Metadata, declared_in, same_version
from gitmcp.text.decoding import decode
from gitmcp.text.fencing import inline
from gitmcp.versions import parse_tag

_TAGS_TRIED, _MANIFESTS_READ, _MOST_EXAMPLES = 3, 1000, 1500
_LONGEST_MANIFEST = 500_000
_UNSET_VERSION = re.compile(r"(0(\.0)*([-+.]\D.*)?|\D.*)?")
"""What a repository has where its release job fills the version in."""
_SITE_SETTINGS = re.compile(r"(^|/)(mkdocs\.ya?ml|book\.toml|antora\.yml|conf\.py)$")
_EXAMPLE_FOLDER = re.compile(r"(^|/)(_?examples?|docs_src|snippets|code)/")
_TYPES_ONLY = "@types/", "types-"
"""Published from DefinitelyTyped and typeshed, which tag no releases."""
_RULES = SkipRules([], [], "")


@dataclass
class Manual:
    """The files that were found, or else why none were."""

    origin: str
    files: list[tuple[str, bytes | None]] = field(default_factory=list)
    unreached: str = ""
    """A repository that may well answer later."""


def no_manual(cause: str, unreached: str = "") -> Manual:
    return Manual(f"none, since {cause}; the README and docstrings answer", unreached=unreached)


def find_manual(
    release: Release,
    about: Metadata,
    code: Contents,
    access: Access,
    settings: Settings,
    seconds: float,
) -> Manual:
    if release.name.startswith(_TYPES_ONLY):
        return no_manual("the package only declares types")
    misses = []
    for url in about.repositories:
        shown = inline(url.partition("://")[2], 120)
        try:
            repository = access.repository(url, seconds)
            tags = repository.refs().tags
            for tag in (candidates := _tags_for(release, about.folder, list(tags))):
                with repository.partial_checkout(Revision(tags[tag], tag)) as tree:
                    packages = packages_in(tree, release)
                    if (folder := _folder_of(release, packages, tree, code)) is not None:
                        paths = manual_paths(tree, folder, set(packages))
                        files = list(_bounded(tree, paths, settings))
                        return Manual(f"{shown} at {inline(tag, 80)}", files)
            cause = (
                "holds no such package at that version's tag"
                if candidates
                else "has no tag for this version"
            )
            misses.append(no_manual(f"{shown} {cause}"))
        except SourceUnreachable:
            misses.append(no_manual(f"{shown} could not be reached yet", url))
        except GitMcpError as error:
            cause = (
                "may not be reached from here"
                if isinstance(error, UrlBlocked)
                else "cannot be read"
            )
            misses.append(no_manual(f"{shown} {cause}"))
    unnamed = no_manual("the package names no repository")
    return min(misses, key=lambda miss: not miss.unreached, default=unnamed)


def _tags_for(release: Release, folder: str, names: list[str]) -> list[str]:
    """Those of this package first, then those of the whole repository, then other packages'."""
    name = _plain(release.name)
    own = {
        name,
        _plain(release.name.rpartition("/")[2]),
        _plain(posixpath.basename(folder)) or name,
    }
    wanted = parse_tag(release.version)
    tags = (
        tag for tag in map(parse_tag, names) if tag and wanted and tag.version == wanted.version
    )
    ranked = sorted(
        (_plain(tag.package) != name, _plain(tag.package) not in own, bool(tag.package),
         release.version not in tag.name, tag.name)
        for tag in tags
    )  # fmt: skip
    return [each[-1] for each in ranked[:_TAGS_TRIED]]


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def packages_in(tree: PartialTree, release: Release) -> dict[str, list[tuple[str, str]]]:
    """The names and versions that manifests declare, by folder."""
    last = _plain(release.name.rpartition("/")[2])
    paths = [
        p
        for p in tree.ids
        if posixpath.basename(p) in MANIFESTS[release.ecosystem] and is_searched(p)
    ]
    paths.sort(key=lambda path: (last not in _plain(path), path.count("/")))
    found: dict[str, list[tuple[str, str]]] = {posixpath.dirname(path): [] for path in paths}
    for path, content in tree.read(paths[:_MANIFESTS_READ], _LONGEST_MANIFEST):
        found[posixpath.dirname(path)] += declared_in(path, decode(content or b"") or "")
    return found


def folders_named(
    release: Release, packages: dict[str, list[tuple[str, str]]]
) -> list[tuple[str, str]]:
    """Each with the version that it declares. A monorepo's root may share its package's name."""
    name = normalised(release.ecosystem, release.name)
    named = [
        (folder, version)
        for folder, declared in packages.items()
        for other, version in declared
        if normalised(release.ecosystem, other) == name
    ]
    return sorted(named, key=lambda each: (not same_version(each[1], release.version), not each[0]))


def _folder_of(
    release: Release, packages: dict[str, list[tuple[str, str]]], tree: PartialTree, code: Contents
) -> str | None:
    """None unless the tag is shown to hold this release."""
    if named := folders_named(release, packages):
        folder, version = named[0]
        is_release = same_version(version, release.version) or _UNSET_VERSION.fullmatch(version)
        return folder if is_release else None
    # A manifest may compute its name. Then most of the released code must be there, byte for byte.
    sources = [
        c
        for p in code.by_path
        if format_of(p) is Format.CODE and ".dist-info/" not in p and (c := code.get(p))
    ]
    ids = {hashlib.sha1(b"blob %d\0%b" % (len(each), each)).hexdigest() for each in sources}
    return "" if 2 * len(ids.intersection(tree.ids.values())) > len(ids) else None


def manual_paths(tree: PartialTree, folder: str, packages: set[str]) -> list[str]:
    """The documents and what they may include, without other packages' and other versions'."""
    roles, documents, examples = Roles(tree.ids), [], []
    others = {each for each in packages if each and not f"{folder}/".startswith(f"{each}/")}
    for path in tree.ids:
        owner = path
        while owner and owner not in others:
            owner = posixpath.dirname(owner)
        in_manual = DOCS_FOLDER.search(path) is not None
        # A site or an example is often a package of its own.
        is_site = DOCS_FOLDER.search(f"{owner}/") or re.search(
            r"(^|[/-])(docs?|site|www|web)$", owner
        )
        if (owner and not is_site) or _RULES.by_name(path):
            continue
        role = roles.of(path)
        if is_document(path):
            is_own = in_manual or not folder or "/" not in path or path.startswith(f"{folder}/")
            if (is_own or is_site) and role in (Role.MAIN, Role.CHANGELOG, Role.EXAMPLE):
                documents.append(path)
        elif _SITE_SETTINGS.search(path):
            documents.append(path)
        elif role is Role.EXAMPLE and _EXAMPLE_FOLDER.search(path):
            examples.append(path)
    # Those in the manual are what its pages include.
    examples.sort(key=lambda path: ("doc" not in path, path.count("/")))
    return documents + examples[:_MOST_EXAMPLES]


def _bounded(
    tree: PartialTree, paths: list[str], settings: Settings
) -> Iterator[tuple[str, bytes | None]]:
    room = settings.max_text_mb * 500_000  # Half is left for the code.
    for path, content in tree.read(paths[: settings.max_files // 2], settings.max_file_bytes):
        room -= len(content or b"")
        yield path, content if room >= 0 else None
