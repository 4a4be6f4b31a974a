"""An oracle's account of an upgrade, kept so that later claims can be judged without its tools."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.api.table import Table
from benchmarks.api.tools import CACHE
from benchmarks.api.upgrades import Upgrade


class Truth(NamedTuple):
    old: Table
    new: Table
    reported: list[str] | None = None
    """The lines of the language's own comparing tool, where it has one."""


def cached(upgrade: Upgrade, examine: Callable[[Upgrade, Path], Truth], work: Path) -> Truth:
    """Delete the folder after changing an oracle."""
    file = CACHE / "api-truth" / f"{upgrade.old.slug}-{upgrade.new.version}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_suffix(".partial")
        partial.write_text(json.dumps(examine(upgrade, work)._asdict()))
        partial.replace(file)
    return Truth(**json.loads(file.read_text()))
