"""TypeScript's oracle: the compiler's view of each installed version."""

import json
import re
from pathlib import Path

from benchmarks.api.table import Names, Removal, Table, removals
from benchmarks.api.tools import LISTERS, TOOLS, run
from benchmarks.api.truth import Truth
from benchmarks.api.upgrades import Release, Upgrade

SEPARATOR = "."
_INSTALL = "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", "."
_COMPILER = TOOLS / "typescript/node_modules"


def examine(upgrade: Upgrade, work: Path) -> Truth:
    if not (_COMPILER / "typescript").exists():
        run(_COMPILER.parent, *_INSTALL, "typescript@5.9.3")
    return Truth(*(_table(release, work / release.slug) for release in upgrade))


def _table(release: Release, folder: Path) -> Table:
    # Without Node's types, what a class inherits from them would seem not to exist.
    run(folder, *_INSTALL, f"{release.name}@{release.version}", "@types/node@20")
    lister = LISTERS / "typescript_names.cjs"
    return json.loads(run(folder, "node", lister, release.name, NODE_PATH=str(_COMPILER)))


def removed(truth: Truth) -> list[Removal]:
    return removals(truth.old, truth.new)


def names(path: str, file: str, upgrade: Upgrade, truth: Truth) -> Names:
    """An entry point's own name may have dots in it."""
    entries = [each for each in truth.old[""] if re.match(rf"{re.escape(each)}($|[.(])", path)]
    entry = max(entries, key=len, default=path)
    return entry, *re.findall(r"\([^)]*\)|[^.(]+", path.removeprefix(entry))
