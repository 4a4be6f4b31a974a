"""`references` and `regex` beside `git grep`: whether they find every line, and at what length."""

import random
import re
import subprocess
from collections import Counter
from pathlib import Path

from benchmarks.question_sets import HELD_OUT, load
from benchmarks.report import Report
from benchmarks.serving import GitMcp
from benchmarks.workspace import Workspace
from gitmcp.analysis.inventory import Inventory
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.settings import Settings
from gitmcp.snapshot import FileKind
from gitmcp.stores.factory import open_store

_NAMES = 30
_PATTERNS = (
    r"TODO|FIXME",
    r"(?i)deprecat",
    r"^\s*import\b.*json",
    r"\d{4}-\d\d-\d\d",
    r"Error\(.*%s",
)
_ROW = re.compile(r"^(.+?):(\d+): ", re.MULTILINE)
_AS_WRITTEN = FileKind.CODE, FileKind.DOCS, FileKind.DATA


def measure(space: Workspace, report: Report) -> None:
    sums = {"references": Counter[str](), "regex": Counter[str]()}
    for name in HELD_OUT:
        each, data = load(space, name), space.scratch / f"navigation-{name}"
        with GitMcp({each.repository: each.folder}, data, model="none") as server:
            server.wait_until(0.5, state="ready")
            view = SnapshotView(
                open_store(Settings.load(data_dir=data)).open(server.snapshots()[0])
            )
            served = {path for path, entry in view.files.items() if entry.kind in _AS_WRITTEN}
            asked = [("references", name, "-wF") for name in _some_names(view)]
            for mode, query, flags in (*asked, *(("regex", p, "-P") for p in _PATTERNS)):
                ours = _every_page(server, each.repository, query, mode)
                theirs = [row for row in _grep(each.folder, flags, query) if row[0] in served]
                found = set(_ROW.findall(ours))
                sums[mode].update(
                    queries=1,
                    lines=len(theirs),
                    found=sum((path, line) in found for path, line, _ in theirs),
                    ours=len(ours),
                    theirs=sum(len(":".join(row)) + 1 for row in theirs),
                )
    rows = []
    for mode, got in sums.items():
        ratio = got["ours"] / got["theirs"]
        rows.append(
            (f"`{mode}`", got["queries"], f"{got['found']:,} of {got['lines']:,}", f"{ratio:.2f}")
        )
        met = got["found"] == got["lines"] and ratio <= 1.5
        report.target(
            f"`{mode}`",
            "every line, in 1.5 times the tokens",
            f"{rows[-1][2]}, {ratio:.2f}",
            met=met,
        )
    report.table("Beside git grep", ("Mode", "Queries", "Lines found", "Tokens ÷ git grep's"), rows)


def _some_names(view: SnapshotView) -> list[str]:
    defined = (each.name.rpartition(".")[2] for each in Inventory.of(view.snapshot).definitions)
    return random.Random(0).sample(sorted(set(filter(str.isidentifier, defined))), _NAMES)


def _every_page(server: GitMcp, repository: str, query: str, mode: str) -> str:
    pages: list[str] = []
    while not pages or pages[-1].endswith(f"page={len(pages) + 1}."):
        page = len(pages) + 1
        pages.append(
            server.search(repository, query, "code", mode=mode, page=page, max_tokens=25_000)
        )
    return "\n".join(pages)


def _grep(folder: Path, flags: str, query: str) -> list[list[str]]:
    command = ["git", "-C", folder, "grep", "-nzI", flags, "-e", query]
    printed = subprocess.run(command, stdout=subprocess.PIPE).stdout.decode(errors="replace")
    return [row.split("\0", 2) for row in printed.split("\n")[:-1]]
