"""Finding a project's lock files, and reading them all."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from gitmcp.projects.coverage import Coverage, home_of
from gitmcp.projects.dependency import UNLOCKED, Dependencies, Dependency, Ecosystem, merged
from gitmcp.projects.files import File, ProjectFiles, Unreadable, is_outside
from gitmcp.projects.locks import bun, cargo, go, node, npm, pnpm, python, requirements, yarn
from gitmcp.projects.manifests import pipfile_requirements, python_requirements
from gitmcp.text.git_urls import without_credentials

MOST_DEPENDENCIES = 20_000
NO_COMMIT = "It is from git, and no commit is locked. Lock it, or name a commit in the manifest."
OUTSIDE = "It is a path outside the project, so it is not read. Name it as a SOURCE to serve it."
ARCHIVE = "It is an archive within the project, which is read only on a laptop, and with a version."
_NOT_THE_PROJECT = re.compile(
    r"(^|/)(\.[^/]+|node_modules|vendor|third[-_]?party|site-packages|venv|target|_*fixtures?_*"
    r"|test[-_]?data|_?examples?|samples?|templates?|[^/]*\{[{%][^/]*)/|(^|/)_*tests?_*/.*/"
)


class Format(NamedTuple):
    """A kind of file that states dependencies."""

    name: str
    """A pattern for the end of its path."""
    ecosystem: Ecosystem
    read: Callable[[File], Iterable[Dependency]]
    command: str = ""
    """What writes it anew."""
    is_lock: bool = True

    def matches(self, path: str) -> bool:
        return re.search(f"(?:^|/)(?:{self.name})$", path) is not None


FORMATS = (
    Format(r"uv\.lock", "pypi", python.read_uv, "uv lock"),
    Format(r"poetry\.lock", "pypi", python.read_poetry, "poetry lock"),
    Format(r"pdm\.lock", "pypi", python.read_pdm, "pdm lock"),
    Format(r"Pipfile\.lock", "pypi", python.read_pipenv, "pipenv lock"),
    Format(r"pylock(\.[^./]+)?\.toml", "pypi", python.read_pylock),
    Format(r"package-lock\.json|npm-shrinkwrap\.json", "npm", npm.read_npm, "npm install"),
    Format(r"pnpm-lock\.yaml", "npm", pnpm.read_pnpm, "pnpm install"),
    Format(r"yarn\.lock", "npm", yarn.read_yarn, "yarn install"),
    Format(r"bun\.lock", "npm", bun.read_bun, "bun install"),
    Format(r"bun\.lockb", "npm", bun.read_binary_bun, "bun install --save-text-lockfile"),
    Format(r"go\.mod", "go", go.read_go, "go mod tidy"),
    Format(r"Cargo\.lock", "cargo", cargo.read_cargo, "cargo generate-lockfile"),
    Format(
        r"([^/]*[-_.])?requirements([-_.][^/]*)?\.(txt|lock)|requirements/[^/]+\.txt",
        "pypi",
        requirements.read_requirements,
        is_lock=False,
    ),
    Format(r"pyproject\.toml", "pypi", python_requirements, is_lock=False),
    Format("Pipfile", "pypi", pipfile_requirements, is_lock=False),
    Format(r"package\.json", "npm", node.declared, is_lock=False),
    Format(r"Cargo\.toml", "cargo", cargo.declared, is_lock=False),
)
_ANY = re.compile(f"(?:^|/)(?:{'|'.join(each.name for each in FORMATS)})$")
MANIFESTS: dict[str, Ecosystem] = {
    "pyproject.toml": "pypi",
    "Pipfile": "pypi",
    "package.json": "npm",
    "Cargo.toml": "cargo",
}
_MOST_FAULTS_IN_A_FILE = 3


def states_dependencies(path: str) -> bool:
    return bool(_ANY.search(path)) and is_searched(path)


def is_lock(path: str, ecosystem: Ecosystem) -> bool:
    return any(k.is_lock and k.ecosystem == ecosystem and k.matches(path) for k in FORMATS)


def is_searched(path: str) -> bool:
    """Examples, fixtures and vendored code have lock files of their own."""
    return not _NOT_THE_PROJECT.search(path)


def read_project(
    files: ProjectFiles, own: Collection[str] | None = None, above: Collection[str] = ()
) -> Dependencies:
    """Files nearer the root go first. One that cannot be read costs only its own entries.

    For a part of a repository, `own` are its files, and `above` the locks that may cover it.
    """
    own = list(filter(states_dependencies, files.paths)) if own is None else own
    paths = sorted({*own, *above}, key=lambda path: (path.count("/"), path))
    manifests = {path: MANIFESTS[n] for path in own if (n := posixpath.basename(path)) in MANIFESTS}
    project, found, coverage = Dependencies(), list[Dependency](), Coverage()
    for kind in FORMATS:
        folders = {posixpath.dirname(p) for p, each in manifests.items() if each == kind.ecosystem}
        for file in filter(None, map(files.open, filter(kind.matches, paths))):
            if file.path in manifests and coverage.hides(kind.ecosystem, file.folder):
                continue
            try:
                entries, registries = _read(file, kind, MOST_DEPENDENCIES - len(found))
            except Unreadable as error:
                files.faults.append(error)
                if kind.is_lock:
                    coverage.add_unread(kind.ecosystem, file)
                continue
            if file.path in above and all(folders.isdisjoint(each.used_by) for each in entries):
                continue
            if kind.is_lock:
                coverage.add(kind.ecosystem, file, entries)
            found += coverage.beyond_lock(file, entries) if file.path in manifests else entries
            project.scopes = registries | project.scopes
    project.problems = _described(files.faults)
    pythons = (path for path, ecosystem in manifests.items() if ecosystem == "pypi")
    project.items = merged(coverage.without_pinned(found, pythons))
    for each in project.items:
        # A member has no settings beside it, and its scope may be private all the same.
        if manifests.get(each.file) == "npm" and each.is_from_registry and not each.registry:
            each.registry = project.registry_for("npm", each.name)
    return project


def _described(faults: list[Unreadable]) -> list[str]:
    lines: dict[str, dict[str, None]] = {}
    for fault in faults:
        command = next((kind.command for kind in FORMATS if kind.matches(fault.path)), "")
        rewrite = f", or write it again with `{command}`" if command else ""
        lines.setdefault(fault.path, {})[fault.described(f"Correct the file{rewrite}.")] = None
    return [line for each in lines.values() for line in list(each)[:_MOST_FAULTS_IN_A_FILE]]


def _read(file: File, kind: Format, room: int) -> tuple[list[Dependency], dict[str, str]]:
    """With the registries that it names."""
    with file.reading():
        found = list(kind.read(file))
        named = node.registries_beside(file) if kind.ecosystem == "npm" else {}
        for each in found:
            _check_types(each)
            scope = f"npm:{each.name.partition('/')[0]}"
            if each.is_from_registry:
                each.registry = each.registry or named.get(scope) or named.get("npm", "")
            _finish(each, file)
    if len(found) > room:
        raise Unreadable(file.path, f"the project has over {MOST_DEPENDENCIES:,} dependencies")
    urls = {each.registry for each in found if each.is_from_registry}
    if not kind.is_lock and kind.ecosystem == "pypi" and len(urls) == 1 and all(urls):
        named = {"pypi": urls.pop()}
    return found, {scope: without_credentials(url) for scope, url in named.items()}


def _check_types(found: Dependency) -> None:
    lists = found.hashes + found.aliases
    others = (value for value in vars(found).values() if not isinstance(value, bool | list))
    if not all(isinstance(value, str) for value in (*lists, *others)):
        raise TypeError


def _finish(found: Dependency, file: File) -> None:
    found.file = file.path
    if found.direct and not found.used_by:
        found.used_by = [home_of(file.path)]
    # A login in a project's file is never used, and must not be shown or stored.
    found.registry, found.url = map(without_credentials, (found.registry, found.url))
    if found.git.startswith("http") or re.match(r"\w+://[^/@]*:[^/]*@", found.git):
        found.git = without_credentials(found.git)
    if found.path and is_outside(found.path):
        found.problem = OUTSIDE
    elif found.path.endswith((".whl", ".zip", ".tgz", ".tar.gz")):
        found.problem = ARCHIVE
    elif not found.version and found.is_from_registry:
        found.locked, found.problem = False, UNLOCKED
    elif found.git and not found.ref:
        found.locked, found.problem = False, NO_COMMIT
    elif "$" in found.registry + found.url + found.git:
        found.problem = (
            "Its address holds a variable, and a project's variables are not expanded. "
            "Write the address out."
        )
