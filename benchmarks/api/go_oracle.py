"""Go's oracle: apidiff says what was removed, and the type checker what exists."""

import json
import posixpath
import re
import shutil
from pathlib import Path

from benchmarks.api.table import Names, Removal, Table, removals
from benchmarks.api.tools import LISTERS, TOOLS, run
from benchmarks.api.truth import Truth
from benchmarks.api.upgrades import Release, Upgrade

SEPARATOR = "."
_APIDIFF, _LISTER = TOOLS / "bin/apidiff", TOOLS / "bin/go_names"
_COMMAND, _VERSION = "golang.org/x/exp/cmd/apidiff", "v0.0.0-20261211212107-2c960c75c82f"


def examine(upgrade: Upgrade, work: Path) -> Truth:
    if not (source := work / "go-tools").exists():
        _module(source, f"{_COMMAND}@{_VERSION}")
        shutil.copy(LISTERS / "go_names.go", source)
        run(source, "go", "build", "-mod=mod", "-o", _LISTER, ".")
        run(source, "go", "build", "-mod=mod", "-o", _APIDIFF, _COMMAND)
    old, new = (_table(release, work / release.slug) for release in upgrade)
    exports = (work / release.slug / "exports" for release in upgrade)
    lines = run(work, _APIDIFF, "-m", "-incompatible", *exports).splitlines()
    # A whole package is reported by its import path.
    gone = [line[2:].removesuffix(": removed") for line in lines if line.endswith(": removed")]
    return Truth(old, new, [each.replace(f"package {upgrade.old.name}", ".") for each in gone])


def _module(folder: Path, requirement: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "go.mod").write_text("module oracle\n\ngo 1.24\n")
    run(folder, "go", "get", requirement)


def _table(release: Release, folder: Path) -> Table:
    _module(folder, f"{release.name}@{release.version}")
    run(folder, "go", "list", "-mod=mod", "-deps", f"{release.name}/...")
    run(folder, _APIDIFF, "-m", "-w", "exports", release.name)
    return json.loads(run(folder, _LISTER, release.name))


def removed(truth: Truth) -> list[Removal]:
    """Those that apidiff reports. The tables add their paths, and leave out internal packages."""
    reported = set(map(_dotted, truth.reported or ()))
    return [
        each
        for each in removals(truth.old, truth.new)
        if reported & {each.thing, *map(".".join, each.paths)}
    ]


def _dotted(line: str) -> str:
    """`./a.(*T[K]).M, method set of *U` is `./a.T.M`; the root package's folder is `.`."""
    name = re.sub(r"\[.*?\]|[(*)]", "", line).partition(",")[0]
    return name if name.startswith(".") else f"..{name}"


def names(path: str, file: str, upgrade: Upgrade, truth: Truth) -> Names:
    if f"{path}/".startswith(f"{upgrade.old.name}/"):
        return (f".{path.removeprefix(upgrade.old.name)}",)
    package, *rest = path.split(".")
    own = f"./{posixpath.dirname(file)}".rstrip("/")
    # A promoted or aliased member may be declared in another package than its path names.
    folders = [key.split()[2] for key in truth.old if key.startswith(f"package {package} ")]
    return own if own in folders or not folders else min(folders, key=len), *rest
