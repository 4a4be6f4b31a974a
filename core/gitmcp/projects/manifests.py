"""What a project's manifests ask for. A version counts as locked only if it is exact."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from gitmcp.projects.dependency import Dependency, normalised
from gitmcp.projects.files import File, upward

NODE_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
EXACT_SEMVER = re.compile(r"\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?")
_CARGO_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")
_PIPFILE_SETTINGS = ("source", "requires", "scripts", "pipenv")
_PYTHON_PIN = re.compile(r"\s*=*\s*(\d[\w.!+-]*)\s*")


def from_requirement(written: str, file: File) -> Dependency:
    """From Python's notation. Raises ValueError."""
    from packaging.requirements import Requirement

    wanted = Requirement(written)
    pins = [s.version for s in wanted.specifier if s.operator[:2] == "==" and "*" not in s.version]
    name, locked = normalised("pypi", wanted.name), bool(pins or wanted.url)
    found = Dependency("pypi", name, "".join(pins[:1]), direct=True, locked=locked)
    found.wanted = "" if wanted.marker or wanted.url else str(wanted.specifier) or "*"
    if wanted.url:
        place, _, fragment = wanted.url.partition("#")
        options = parse_qs(fragment)
        found.folder = options.get("subdirectory", [""])[0]
        found.hashes = [f"sha256:{digest}" for digest in options.get("sha256", ())]
        if place.startswith("git+"):
            parts = urlsplit(place.removeprefix("git+"))
            path, _, found.ref = parts.path.partition("@")
            found.git = f"{parts.scheme}://{parts.netloc}{path}"
        elif re.match(r"(?!file:)[\w+]+://", place):
            found.url = place
        else:
            local = re.sub(r"^file:(//)?(/?\$\{PROJECT_ROOT\}/|\{root:uri\}/)?", "", place)
            found.path = file.from_root(unquote(local))
    return found


def python_requirements(pyproject: File) -> list[Dependency]:
    with pyproject.reading():
        data = pyproject.toml()
        project, tools = data.get("project", {}), data.get("tool", {})
        poetry = tools.get("poetry", {})
        lists = [
            project.get("dependencies", []),
            *project.get("optional-dependencies", {}).values(),
            *data.get("dependency-groups", {}).values(),
            *tools.get("pdm", {}).get("dev-dependencies", {}).values(),
            tools.get("uv", {}).get("dev-dependencies", []),
        ]
        written = [each for group in lists for each in group if isinstance(each, str)]
        found = []
        for each in written:
            with pyproject.tolerating():
                found += [from_requirement(each, pyproject)] if each[:1] != "-" else []
        tables = [poetry.get("dependencies", {}), poetry.get("dev-dependencies", {})]
        tables += [group.get("dependencies", {}) for group in poetry.get("group", {}).values()]
        found += _from_tables(tables, poetry.get("source", []), pyproject)
        return [d for d in found if d.name != normalised("pypi", project.get("name", ""))]


def pipfile_requirements(pipfile: File) -> list[Dependency]:
    with pipfile.reading():
        data = pipfile.toml()
        tables = [table for name, table in data.items() if name not in _PIPFILE_SETTINGS]
        return list(_from_tables(tables, data.get("source", []), pipfile))


def declared_beside(lock: File, name: str = "pyproject.toml") -> set[str]:
    """Empty if that manifest is absent or cannot be read."""
    if manifest := lock.beside(name):
        with manifest.tolerating():
            read = pipfile_requirements if name == "Pipfile" else python_requirements
            return {each.name for each in read(manifest)}
    return set()


def _from_tables(tables: list[Any], sources: list[Any], file: File) -> Iterator[Dependency]:
    """Poetry and Pipenv write a requirement in much the same way."""
    urls = {source.get("name"): source.get("url", "") for source in sources}
    primary = (s for s in sources if s.get("priority", "primary") in ("primary", "default"))
    default = next((s.get("url", "") for s in primary if not s.get("secondary")), "")
    for name, given in (entry for table in tables for entry in file.entries(table)):
        for each in [] if name == "python" else given if isinstance(given, list) else [given]:
            row = each if isinstance(each, dict) else {"version": each}
            found = Dependency("pypi", normalised("pypi", name), direct=True)
            found.folder = row.get("subdirectory", "")
            place = row.get("path") or row.get("file") or row.get("url", "")
            if "git" in row:
                found.git = row["git"].removeprefix("git+")
                found.ref = row.get("rev") or row.get("tag") or row.get("ref", "")
            elif re.match("https?://", place):
                found.url = place
            elif place:
                found.path = file.from_root(re.sub("^file:(//)?", "", place))
            else:
                pin = _PYTHON_PIN.fullmatch(wanted := row.get("version", "*"))
                found.version, found.locked = pin[1] if pin else "", bool(pin)
                found.registry = urls.get(row.get("source") or row.get("index") or "", default)
                # A row with more than a version may hold a condition, or only add a source.
                found.wanted = "" if row is each else f"=={pin[1]}" if pin else wanted
            if found.path != ".":
                yield found


def node_requirements(manifest: File) -> dict[str, str]:
    """From each name to its range."""
    with manifest.reading():
        data = manifest.json()
        tables = (data.get(section) or {} for section in reversed(NODE_SECTIONS))
        return {name: str(wanted) for table in tables for name, wanted in table.items()}


def only_peers(manifest: File) -> set[str]:
    """What a package leaves to its users, so that its lock need not have it."""
    *others, peers = (set(manifest.json().get(section) or {}) for section in NODE_SECTIONS)
    return peers.difference(*others)


def cargo_requirements(manifest: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each under the name that the code uses, and with any path given from the project's root."""
    data = manifest.toml()
    root, workspace = cargo_workspace(manifest)
    for holder in data, *data.get("target", {}).values():
        for section in _CARGO_SECTIONS:
            for name, wanted in manifest.entries(holder.get(section, {})):
                file = manifest
                if isinstance(wanted, dict) and wanted.get("workspace"):
                    file, wanted = root, workspace.get("dependencies", {}).get(name, {})
                row = wanted if isinstance(wanted, dict) else {"version": wanted}
                yield name, row | ({"path": file.from_root(row["path"])} if "path" in row else {})


def cargo_workspace(manifest: File) -> tuple[File, dict[str, Any]]:
    """The root manifest of its workspace, and the table there. A crate in none is its own root."""
    for folder in upward(manifest.folder):
        root = manifest.files.open(posixpath.join(folder, "Cargo.toml"))
        if root and root.mentions("workspace") and "workspace" in (data := root.toml()):
            table = data["workspace"]
            members = set(map(root.member, table.get("members", ())))
            excluded = set(map(root.member, table.get("exclude", ())))
            if manifest.folder in members or excluded.isdisjoint(upward(manifest.folder)):
                return root, table
    return manifest, {}
