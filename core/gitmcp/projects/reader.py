"""Finding a project's lock files, and reading them all."""

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from gitmcp.projects.dependency import Dependencies, Dependency, Ecosystem, merged, normalised
from gitmcp.projects.files import File, ProjectFiles, Unreadable, is_outside
from gitmcp.projects.locks import bun, cargo, go, node, npm, pnpm, python, requirements, yarn
from gitmcp.projects.manifests import python_requirements
from gitmcp.text.git_urls import without_credentials

MOST_DEPENDENCIES = 20_000
UNLOCKED = "Its version is neither locked nor installed. Lock or install it, or name a version."
OUTSIDE = "It is a path outside the project, so it is not read. Name it as a SOURCE to serve it."
ARCHIVE = "It is an archive within the project, which is read only on a laptop, and with a version."
_NOT_THE_PROJECT = re.compile(
    r"(^|/)(\.[^/]+|node_modules|vendor|third[-_]?party|site-packages|venv|target|_*fixtures?_*"
    r"|test[-_]?data|_?examples?|samples?|templates?)/|(^|/)_*tests?_*/.*/"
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
    Format(r"package\.json", "npm", node.declared, is_lock=False),
    Format(r"Cargo\.toml", "cargo", cargo.declared, is_lock=False),
)
_ANY = re.compile(f"(?:^|/)(?:{'|'.join(each.name for each in FORMATS)})$")
_MANIFESTS = ("pyproject.toml", "package.json", "Cargo.toml")


def states_dependencies(path: str) -> bool:
    return bool(_ANY.search(path)) and is_searched(path)


def is_searched(path: str) -> bool:
    """Examples, fixtures and vendored code have lock files of their own."""
    return not _NOT_THE_PROJECT.search(path)


def read_project(files: ProjectFiles) -> Dependencies:
    """Files nearer the root go first. One that cannot be read costs only its own entries."""
    paths = sorted(filter(states_dependencies, files.paths), key=lambda p: (p.count("/"), p))
    project, found = Dependencies(), list[Dependency]()
    locked_folders: set[tuple[Ecosystem, str]] = set()
    for kind in FORMATS:
        for path in filter(kind.matches, paths):
            if path.endswith(_MANIFESTS) and any(
                ecosystem == kind.ecosystem and path.startswith(folder)
                for ecosystem, folder in locked_folders
            ):
                continue
            try:
                if file := files.open(path):
                    found += _read(file, kind, project.scopes, MOST_DEPENDENCIES - len(found))
            except Unreadable as error:
                is_generated = kind.command and error.path == path
                rewrite = f", or write it again with `{kind.command}`" if is_generated else ""
                project.problems.append(error.described(f"Correct the file{rewrite}."))
            if kind.is_lock:
                locked_folders.add((kind.ecosystem, path.removesuffix(posixpath.basename(path))))
    project.problems = list(dict.fromkeys(project.problems))
    project.items = merged(_without_covered(found))
    return project


def _read(file: File, kind: Format, scopes: dict[str, str], room: int) -> list[Dependency]:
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
    if found and not kind.is_lock and kind.ecosystem == "pypi" and found[0].registry:
        named = {"pypi": found[0].registry}
    for scope, url in named.items():
        scopes.setdefault(scope, without_credentials(url))
    return found


def _check_types(found: Dependency) -> None:
    lists = found.hashes + found.aliases
    others = (value for value in vars(found).values() if not isinstance(value, bool | list))
    if not all(isinstance(value, str) for value in (*lists, *others)):
        raise TypeError


def _finish(found: Dependency, file: File) -> None:
    found.file = file.path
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
    elif "$" in found.registry + found.url + found.git:
        found.problem = (
            "Its address holds a variable, and a project's variables are not expanded. "
            "Write the address out."
        )


def _without_covered(found: list[Dependency]) -> Iterable[Dependency]:
    """A range in one file adds nothing to a version that another file locks, but its directness."""
    locked: dict[tuple[str, str], list[Dependency]] = {}
    for each in found:
        if each.locked:
            locked.setdefault((each.ecosystem, normalised(each.ecosystem, each.name)), []).append(
                each
            )
    for each in found:
        others = locked.get((each.ecosystem, normalised(each.ecosystem, each.name)))
        if each.locked or not others:
            yield each
        elif not any(other.direct for other in others):
            others[0].direct = each.direct
