"""Python's oracle: each version is installed, imported and inspected."""

import json
import sys
from pathlib import Path

from benchmarks.api.table import Names, Removal, removals
from benchmarks.api.tools import LISTERS, run
from benchmarks.api.truth import Truth
from benchmarks.api.upgrades import Upgrade

SEPARATOR = "."
_UV = Path(sys.executable).with_name("uv")


def examine(upgrade: Upgrade, work: Path) -> Truth:
    tables: list[Path] = []
    for release in upgrade:
        folder = work / release.slug
        python, table = folder / "env/bin/python", folder / "table.json"
        run(folder, _UV, "venv", "--clear", "--python", sys.executable, "env")
        run(folder, _UV, "pip", "install", "--python", python, f"{release.name}=={release.version}")
        run(folder, python, "-I", LISTERS / "python_names.py", release.name, table, *tables)
        tables.append(table)
    return Truth(*(json.loads(table.read_text()) for table in tables))


def removed(truth: Truth) -> list[Removal]:
    return removals(truth.old, truth.new)


def names(path: str, file: str, upgrade: Upgrade, truth: Truth) -> Names:
    return tuple(path.split("."))
