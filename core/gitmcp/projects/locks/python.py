"""The lock files of uv, Poetry, PDM and Pipenv, and `pylock.toml`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from gitmcp.projects.dependency import Dependency, normalised
from gitmcp.projects.files import File, Unreadable
from gitmcp.projects.manifests import declared_beside
from gitmcp.text.archive_names import preference

Table = dict[str, Any]
_NO_REGISTRY = "Its registry is set in a pyproject.toml that cannot be read. Correct that file."


def read_uv(lock: File) -> Iterator[Dependency]:
    data = lock.toml()
    if "version" not in data:
        raise KeyError("version")
    rows, manifest = data.get("package", []), data.get("manifest", {})
    members = set(manifest.get("members", ()))

    def folder_of(row: Table) -> str:
        return str(
            next(filter(None, map(row["source"].get, ("editable", "virtual", "directory"))), "")
        )

    own = [row for row in lock.records(rows) if row["name"] in members or folder_of(row) == "."]
    groups = manifest.get("requirements", []), *manifest.get("dependency-groups", {}).values()
    lists = [(".", group) for group in groups]
    for row in lock.records(own):
        lists.append((folder_of(row), row.get("dependencies", [])))
        for kind in "optional-dependencies", "dev-dependencies":
            lists += [(folder_of(row), group) for group in row.get(kind, {}).values()]
    # A version stands beside the name only where the lock holds several.
    users: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for folder, group in lists:
        for each in group:
            users[each["name"], each.get("version")].append(lock.member(folder))
    for row in lock.records(rows):
        name, version, source = row["name"], row.get("version", ""), row["source"]
        found = Dependency("pypi", name, version)
        found.used((folder, name) for folder in users[name, None] + users[name, version])
        if folder_of(row) == ".":
            continue
        if written := folder_of(row) or source.get("path"):
            found.path = lock.from_root(written)
        elif git := source.get("git"):
            parts = urlsplit(git)
            found.git, found.ref = re.split("[?#]", git)[0], parts.fragment
            found.folder = parse_qs(parts.query).get("subdirectory", [""])[0]
        else:
            found.url, found.registry = source.get("url", ""), source.get("registry", "")
            files = filter(None, (*row.get("wheels", ()), row.get("sdist")))
            found.hashes = _best((f.get("url") or f.get("path", ""), f.get("hash")) for f in files)
        yield found


def read_poetry(lock: File) -> Iterator[Dependency]:
    data, declared = lock.toml(), declared_beside(lock)
    older_files = data["metadata"].get("files", {})
    for row in lock.records(data.get("package", [])):
        name, source = row["name"], row.get("source", {})
        found = Dependency("pypi", name, row["version"], _is_among(name, declared))
        files = row.get("files") or older_files.get(name, [])
        found.hashes = _best((each["file"], each["hash"]) for each in files)
        found.folder = source.get("subdirectory", "")
        match source.get("type"):
            case "git":
                found.git = source["url"]
                found.ref = source.get("resolved_reference") or source["reference"]
            case "directory" | "file":
                found.path = lock.from_root(source["url"])
            case "url":
                found.url = source["url"]
            case "legacy":
                found.registry = source["url"]
        yield found


def read_pdm(lock: File) -> Iterator[Dependency]:
    data, declared = lock.toml(), declared_beside(lock)
    older_files, project = data["metadata"].get("files", {}), lock.beside("pyproject.toml")
    sources: list[Table] | None = []
    if project and project.mentions("source") and project.mentions("pdm"):
        sources = None
        with project.tolerating():
            sources = project.toml().get("tool", {}).get("pdm", {}).get("source", [])
    for row in lock.records(data.get("package", [])):
        name, version = row["name"], row.get("version", "")
        found = Dependency("pypi", name, version, _is_among(name, declared))
        files = row.get("files") or older_files.get(f"{name} {version}", [])
        found.hashes = _best((each.get("file") or each["url"], each["hash"]) for each in files)
        found.git, found.ref = row.get("git", ""), row.get("revision") or row.get("ref", "")
        found.folder, found.url = row.get("subdirectory", ""), row.get("url", "")
        if written := row.get("path") or found.url.partition("file:///${PROJECT_ROOT}/")[2]:
            found.path, found.url = lock.from_root(written), ""
        found.registry = _pdm_registry(normalised("pypi", name), sources or [])
        # Its name may be private, so the public registry must not hear it.
        found.problem = _NO_REGISTRY * (sources is None and found.is_from_registry)
        yield found


def _pdm_registry(name: str, sources: list[Table]) -> str:
    """Its lock names none. A source claims packages by pattern, or replaces the default."""
    claiming = [s for s in sources if any(fnmatch(name, p) for p in s.get("include_packages", ()))]
    default = [source for source in sources if source.get("name") == "pypi"]
    return str(next((source.get("url", "") for source in claiming + default), ""))


def read_pipenv(lock: File) -> Iterator[Dependency]:
    data, declared = lock.json(), declared_beside(lock, "Pipfile")
    sources = {source.get("name"): source["url"] for source in data["_meta"].get("sources", [])}
    for category in (table for key, table in data.items() if key != "_meta"):
        for name, row in lock.entries(category):
            version = row.get("version", "").lstrip("=")
            found = Dependency("pypi", name, version, _is_among(name, declared))
            found.hashes, found.folder = list(row.get("hashes", ())), row.get("subdirectory", "")
            place = row.get("path") or row.get("file", "")
            if "git" in row:
                found.git, found.ref = row["git"].removeprefix("git+"), row.get("ref", "")
            elif re.match("https?://", place):
                found.url = place
            elif place:
                found.path = lock.from_root(re.sub("^file:(//)?", "", place))
            else:
                found.registry = sources.get(row.get("index")) or next(iter(sources.values()), "")
            if found.path != ".":
                yield found


def read_pylock(lock: File) -> Iterator[Dependency]:
    from packaging.pylock import Pylock, PylockValidationError

    data, declared = lock.toml(), declared_beside(lock)
    try:
        packages = Pylock.from_dict(data).packages
    except PylockValidationError as error:
        number = re.match(r"packages\[(\d+)", error.context or "")
        starts = [n for n, line in enumerate(lock.text.split("\n"), 1) if line == "[[packages]]"]
        line = starts[int(number[1])] if number and int(number[1]) < len(starts) else 1
        raise Unreadable(lock.path, str(error), line) from None
    for row in packages:
        found = Dependency("pypi", row.name, str(row.version or ""), _is_among(row.name, declared))
        place = row.vcs or row.directory or row.archive
        found.folder = (place and place.subdirectory) or ""
        if place and place.path:
            found.path = lock.from_root(f"{place.path}/{found.folder}")
        elif row.vcs:
            found.git, found.ref = row.vcs.url or "", row.vcs.commit_id
        elif row.archive:
            found.url = row.archive.url or ""
            found.hashes = [f"{kind}:{digest}" for kind, digest in row.archive.hashes.items()]
        else:
            files: list[Any] = [*(row.wheels or ()), *filter(None, [row.sdist])]
            best = min(files, key=lambda file: preference(file.filename))
            found.hashes = [f"{kind}:{digest}" for kind, digest in best.hashes.items()]
            found.registry = row.index or ""
            found.url = "" if row.index else best.url or ""
        if found.path != ".":
            yield found


def _best(files: Iterable[tuple[str, str | None]]) -> list[str]:
    """The hash of the file that will be read, so that locks of different tools agree."""
    named = ((unquote(place.rpartition("/")[2]), digest) for place, digest in files if digest)
    return [digest for _, digest in sorted(named, key=lambda each: preference(each[0]))[:1]]


def _is_among(name: str, declared: set[str]) -> bool:
    """With no manifest to tell, every package counts as direct."""
    return not declared or normalised("pypi", name) in declared
