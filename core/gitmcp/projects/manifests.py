"""What a project's manifests ask for. A version counts as locked only if it is exact."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from gitmcp.projects.dependency import Dependency, normalised
from gitmcp.projects.files import File

NODE_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
EXACT_SEMVER = re.compile(r"\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?")
_CARGO_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")


def from_requirement(written: str, file: File) -> Dependency:
    """From Python's notation. Raises ValueError."""
    from packaging.requirements import Requirement

    wanted = Requirement(written)
    pins = [s.version for s in wanted.specifier if s.operator[:2] == "==" and "*" not in s.version]
    name, locked = normalised("pypi", wanted.name), bool(pins or wanted.url)
    found = Dependency("pypi", name, "".join(pins[:1]), direct=True, locked=locked)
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
        tables = [poetry.get("dependencies", {}), poetry.get("dev-dependencies", {})]
        tables += [group.get("dependencies", {}) for group in poetry.get("group", {}).values()]
        written += [name for table in tables for name in table if name != "python"]
        found = [from_requirement(each, pyproject) for each in written if each[:1] != "-"]
        return [d for d in found if d.name != normalised("pypi", project.get("name", ""))]


def node_requirements(manifest: File) -> dict[str, str]:
    """From each name to its range."""
    with manifest.reading():
        data = manifest.json()
        tables = (data.get(section) or {} for section in reversed(NODE_SECTIONS))
        return {name: str(wanted) for table in tables for name, wanted in table.items()}


def cargo_requirements(manifest: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each under the name that the code uses."""
    data = manifest.toml()
    for holder in data, data.get("workspace", {}), *data.get("target", {}).values():
        for section in _CARGO_SECTIONS:
            for name, wanted in manifest.entries(holder.get(section, {})):
                yield name, wanted if isinstance(wanted, dict) else {"version": wanted}
