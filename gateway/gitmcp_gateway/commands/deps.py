"""`gitmcp deps`. It reads the project and the data folder, and asks no registry."""

import json
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gitmcp.control import packages
from gitmcp.errors import GitMcpError, InvalidInput
from gitmcp.indexing.task import owner_of
from gitmcp.projects.dependency import Dependency
from gitmcp.replies.navigation.dependencies import NO_DEPENDENCIES
from gitmcp.resources.common import DEFAULT_TENANT
from gitmcp.resources.package import Package
from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.resources.tenant import TenantSpec
from gitmcp.settings import Settings
from gitmcp.sources.credentials import Anonymous
from gitmcp.sources.local_project.folder import read_folder
from gitmcp.sources.packages.access import DIRECT, Access
from gitmcp.sources.packages.locked import LockedProject
from gitmcp.sources.packages.source import INSTALLED
from gitmcp.stores.base import Store
from gitmcp.stores.factory import open_store
from gitmcp.text.fencing import one_line
from gitmcp_gateway.standalone.packages import package_resource
from gitmcp_gateway.standalone.stored_snapshots import stored_snapshots

Row = dict[str, Any]


def describe_dependencies(folder: Path, settings: Settings) -> tuple[list[Row], list[str]]:
    """The rows, and a line for each file that could not be read."""
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise InvalidInput(f"No such folder: {folder}. Give the project's folder as --project.")
    project = LockedProject(read_folder(folder)[0])
    with closing(open_store(settings)) as store:
        origins = _Origins(project, folder, store, settings)
        items = sorted(project.dependencies.items, key=lambda each: not each.direct)
        return [_row(each) | origins.of(each) for each in items], project.dependencies.problems


def _row(each: Dependency) -> Row:
    return {
        "ecosystem": each.ecosystem,
        "name": each.name,
        "version": each.version or None,
        "direct": each.direct,
        "used_by": each.used_by,
        "locked": each.locked,
        "git": each.git or None,
        "ref": each.ref or None,
        "path": each.path or None,
        "note": each.note or None,
        "file": each.file or None,
        "installed": each.installed_version or None,
        "drift": each.has_drifted,
    }


class _Origins:
    def __init__(
        self, project: LockedProject, folder: Path, store: Store, settings: Settings
    ) -> None:
        self._project, self._folder, self._store, self._settings = project, folder, store, settings
        self._stored = store.names()
        self._registries: dict[tuple[str, str, str], str] = {}

    def of(self, each: Dependency) -> Row:
        origin = {"code": None, "manual": None, "indexed": False, "problem": None}
        if each.path and not each.problem:
            return origin | dict.fromkeys(("code", "manual"), f"the working tree, at {each.path}")
        try:
            package = self._project.package_of(each)
            if made := self._snapshot_of(package):
                code, manual = (
                    text.replace("`", "") for text in (made.code_from, made.manual_from)
                )
                return origin | {"code": code, "manual": manual, "indexed": True}
            is_whole = package.git or package.ecosystem == "go"
            manual = "the same source" if is_whole else "its repository's tag, not looked for yet"
            return origin | {"code": self._code_of(package), "manual": manual}
        except GitMcpError as error:
            return origin | {"code": each.path or None, "problem": each.problem or str(error)}

    def _snapshot_of(self, package: Package) -> PublishedSnapshot | None:
        spec = packages.spec_for(package, TenantSpec())
        repo = package_resource(DEFAULT_TENANT, spec, self._folder, self._stored)
        owner = owner_of(repo, DEFAULT_TENANT, self._settings)
        if any(name.startswith(owner) for name in self._stored):
            with suppress(IndexError):
                return stored_snapshots(self._store, [owner])[owner][-1]
        return None

    def _code_of(self, package: Package) -> str:
        if package.installed or package.url:
            return INSTALLED if package.installed else package.url
        if package.git:
            return f"{package.git} at {package.ref}"
        # Only a scope or a module's path can change the choice of registry.
        is_scoped = package.ecosystem == "go" or package.name.startswith("@")
        key = package.ecosystem, package.registry, package.name if is_scoped else ""
        if key not in self._registries:
            self._registries[key] = Access(package, Anonymous(), self._settings, ()).registry
        return "its git repository" if self._registries[key] == DIRECT else self._registries[key]


def as_json(rows: list[Row], problems: list[str]) -> str:
    return json.dumps({"dependencies": rows, "problems": problems}, indent=2)


def as_text(rows: list[Row]) -> str:
    if not rows:
        return NO_DEPENDENCIES
    lines = []
    for row in rows:
        notes = [
            "direct" if row["direct"] else "indirect",
            row["file"]
            if row["locked"]
            else "no lock file" + "; as installed" * bool(row["version"]),
            f"drift: {row['installed']} is installed" * row["drift"],
        ]
        origin = (
            f"git {row['ref'] or ''}"[:16].strip() if row["git"] else "path" * bool(row["path"])
        )
        words = f"{row['ecosystem']}:{row['name']}", row["version"] or origin
        lines.append(f"{' '.join(filter(None, words))} ({', '.join(filter(None, notes))})")
        details = "problem" if row["problem"] else "code", "manual", "note"
        lines += [f"    {name}: {row[name]}" for name in details if row[name]]
    return "\n".join(one_line(line, 500) for line in lines)
