"""The copies of dependencies on this machine. They are looked at, and never imported."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from gitmcp.projects.dependency import (
    UNLOCKED,
    Dependencies,
    Dependency,
    Ecosystem,
    merged,
    normalised,
)
from gitmcp.projects.files import is_outside, upward
from gitmcp.projects.reader import FORMATS, is_lock

_ENVIRONMENTS = (".venv", "venv", "env", ".env")
_ACTIVATED = ("UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV", "CONDA_PREFIX")
_INSTALLERS = ("pip", "setuptools", "wheel", "uv")
_LONGEST_METADATA = 1_000_000
_MOST_MODULES = 100
_NAMESPACES = ("google", "google/cloud", "azure", "backports", "jaraco", "sphinxcontrib", "zope")
"""Older distributions each bring an `__init__.py` for these, though they share them."""


class Installations:
    """Finds what is installed for a project. `watched` are the folders that it depends on."""

    def __init__(self, root: Path, home: str, variables: Mapping[str, str]) -> None:
        self._root, self._project, self._variables = root, home, variables
        self._distributions: dict[str, dict[str, Path]] = {}
        self._reaches: dict[tuple[str, Ecosystem], list[str]] = {}
        self.watched: set[Path] = set()

    def add_to(self, project: Dependencies) -> None:
        finders = {"pypi": self._python, "npm": self._node, "go": self._go, "cargo": self._cargo}
        project.items += list(self._unlisted(project))
        for each in project.items:
            hint, each.installed = each.installed, ""
            if not each.is_from_registry:
                continue
            with suppress(OSError, ValueError):
                finders[each.ecosystem](each, hint)
            if each.problem == UNLOCKED and each.version:
                each.problem = ""
        # One of several locked versions being installed is no drift of the others.
        present = {(d.ecosystem, d.name, d.version) for d in project.items}
        for each in project.items:
            if each.has_drifted and (each.ecosystem, each.name, each.installed_version) in present:
                each.installed_version = ""
        project.items = merged(project.items)

    def _unlisted(self, project: Dependencies) -> Iterator[Dependency]:
        """Where no lock file gives the whole list, what is installed does."""
        locks = [kind for kind in FORMATS if kind.is_lock]
        files = {each.file for each in project.items}
        complete = {kind.ecosystem for kind in locks if any(map(kind.matches, files))}
        listed = {(d.ecosystem, normalised(d.ecosystem, d.name)) for d in project.items}
        declares = {ecosystem for ecosystem, _ in listed}
        present: list[tuple[Ecosystem, str]] = []
        if "pypi" not in complete:
            folders = self._reach(self._project, "pypi")
            present += [
                ("pypi", name)
                for name, place in self._in_environment(folders, "pypi" in declares).items()
                if name not in _INSTALLERS and "dir_info" not in _json(place / "direct_url.json")
            ]
        if "npm" not in complete:
            modules = self._watch(self._root / self._project / "node_modules")
            places = *modules.glob("[!.@]*/"), *modules.glob("@*/*/")
            present += [("npm", place.relative_to(modules).as_posix()) for place in places]
        for ecosystem, name in sorted(set(present) - listed):
            found = Dependency(ecosystem, name, direct=ecosystem not in declares, locked=False)
            found.registry, found.problem = project.registry_for(ecosystem, name), UNLOCKED
            yield found.used([(self._project, name)] * found.direct)

    def _reach(self, folder: str, ecosystem: Ecosystem) -> list[str]:
        """The folder and those above it, short of one with a lock, which is another project."""

        def is_open(above: str) -> bool:
            return not any(is_lock(name, ecosystem) for name in self._listing(self._root / above))

        if (key := (folder, ecosystem)) not in self._reaches:
            self._reaches[key] = [folder, *takewhile(is_open, upward(folder)[1:])]
        return self._reaches[key]

    def _folders_for(self, found: Dependency) -> list[str]:
        folder = posixpath.dirname(found.file) if found.file else self._project
        # Only a manifest makes a project, and one with a note is a member of the lock above.
        is_part = found.note or found.file.endswith(".txt")
        return upward(folder) if is_part else self._reach(folder, found.ecosystem)

    def _python(self, found: Dependency, _: str) -> None:
        from packaging.version import Version

        if not (place := self._in_environment(self._folders_for(found)).get(found.key[1])):
            return
        origin = _json(place / "direct_url.json")
        if "dir_info" in origin:  # An editable install, whose files are elsewhere.
            if not found.locked:
                source = unquote(urlsplit(str(origin.get("url"))).path)
                found.path, found.problem = os.path.relpath(source, self._root), ""
            return
        version = place.name.removesuffix(".dist-info").partition("-")[2]
        is_same = not found.version or Version(version) == Version(found.version)
        _take(found, place, found.version or version if is_same else version)
        found.aliases += [
            module
            for module in _modules(_text(place / "RECORD"))
            if found.key[1] not in (normalised("pypi", n) for n in (module, module.split(".")[0]))
        ][:_MOST_MODULES]

    def _in_environment(self, folders: list[str], activated: bool = True) -> dict[str, Path]:
        """The first environment in those folders, or else the activated one."""
        if (folder := ":".join(folders)) not in self._distributions:
            places = [self._root / parent / name for parent in folders for name in _ENVIRONMENTS]
            self.watched.update(places)
            named = filter(None, map(self._variables.get, _ACTIVATED)) if activated else ()
            places += [self._root / place for place in named]
            sites = (site for place in places for site in place.glob("lib/*/site-packages"))
            site = next(sites, None)
            self._distributions[folder] = {
                normalised("pypi", place.name.partition("-")[0]): place
                for place in (sorted(self._watch(site).glob("*.dist-info")) if site else ())
            }
        return self._distributions[folder]

    def _node(self, found: Dependency, hint: str) -> None:
        members = (folder for folder in found.used_by if not is_outside(folder))
        folders = dict.fromkeys((*members, *self._folders_for(found)))
        modules = [self._root / each / "node_modules" for each in folders]
        places = [self._root / hint] if hint else []
        for each in map(self._watch, modules):
            places += [each / name for name in (*found.aliases, found.name)]
        for each in modules if found.version else ():
            stem = f"{found.name.replace('/', '+')}@{found.version}"
            stored = (name for name in self._listing(each / ".pnpm") if name.startswith(stem))
            places += [each / ".pnpm" / name / "node_modules" / found.name for name in stored]
        for place in places:
            manifest = _json(place / "package.json")
            if manifest.get("name") == found.name and isinstance(manifest.get("version"), str):
                if manifest["version"] == (found.version or manifest["version"]):
                    self._watch(place)
                    return _take(found, place.resolve(), manifest["version"])
                found.installed_version = found.installed_version or manifest["version"]
        return None

    def _go(self, found: Dependency, _: str) -> None:
        first = self._variables.get("GOPATH", "").partition(os.pathsep)[0] or self._home / "go"
        cache = Path(self._variables.get("GOMODCACHE") or Path(first, "pkg/mod"))
        if (place := cache / case_escaped(f"{found.name}@{found.version}")).is_dir():
            _take(found, place, found.version)

    def _cargo(self, found: Dependency, _: str) -> None:
        home = Path(self._variables.get("CARGO_HOME") or self._home / ".cargo", "registry")
        name = f"{found.name}-{found.version}"
        archives = (home / "cache" / r / f"{name}.crate" for r in self._listing(home / "cache"))
        folders = (home / "src" / r / name for r in self._listing(home / "src"))
        if place := next(filter(Path.exists, (*archives, *folders)), None):
            _take(found, place, found.version)

    @property
    def _home(self) -> Path:
        return Path(self._variables.get("HOME") or Path.home())

    def _listing(self, folder: Path) -> dict[str, Path]:
        if (key := f"/{folder}") not in self._distributions:
            self._distributions[key] = {each.name: each for each in sorted(folder.glob("*"))}
        return self._distributions[key]

    def _watch(self, folder: Path) -> Path:
        self.watched.add(folder)
        return folder


def case_escaped(module: str) -> str:
    """As Go names a module on disk and at a proxy."""
    return re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", module)


def _modules(record: str) -> list[str]:
    """The outermost that a distribution has to itself, such as `yaml` or `google.protobuf`."""
    paths = re.findall(r"(?m)^([A-Za-z][\w/]*)\.(?:py|[\w.-]*so),", record)
    packages = {path.removesuffix("/__init__") for path in paths}.difference(_NAMESPACES)
    found = {
        next((each for each in reversed(upward(path)) if each in packages), "")
        for path in paths
        if not re.match(r"(tests?|docs)(/|$)", path)
    }
    public = (path.replace("/", ".") for path in found if path and "/_" not in path)
    return sorted(public, key=lambda module: (module.count("."), module))


def _take(found: Dependency, place: Path, version: str) -> None:
    found.version, found.installed_version = found.version or version, version
    found.installed = "" if found.has_drifted else str(place)


def _text(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as stream:
                return stream.read(_LONGEST_METADATA)
    return ""


def _json(file: Path) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(_text(file)), dict):
            return data
    return {}
