"""Real projects' direct dependencies, from the real registries: versions, manuals and memory."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.processes import megabytes, shared_out_megabytes
from benchmarks.report import Report
from benchmarks.stdio import Project
from benchmarks.workspace import Workspace, git

PROJECTS = {
    "pallets/flask": ("2ac89889f4cc", "uv.lock", "pyproject.toml"),
    "redis/redis-om-node": ("fe1eea9072fa", "package-lock.json", "package.json"),
    "reduxjs/redux": ("3084fc33bb23", "yarn.lock", "package.json"),
    "gin-gonic/gin": ("dcaa4296d111", "go.mod", "go.sum"),
    "sharkdp/hyperfine": ("327d5f4d9107", "Cargo.lock", "Cargo.toml"),
}
_UNREAD = re.compile("could not be reached|cannot be read|may not be reached")


def measure(space: Workspace, report: Report) -> None:
    """All are in one project, so that one server holds them."""
    folder, data = space.scratch / "projects", space.scratch / "packages"
    for repository, (commit, *names) in PROJECTS.items():
        own = folder / repository.partition("/")[2]
        own.mkdir(parents=True)
        for name in names:
            (own / name).write_text(git(space.clone(repository), "show", f"{commit}:{name}"))
    with Project(folder, data, model="none") as server:
        direct = [row for row in server.dependencies() if row["direct"]]
        replies = {_label(row): _overview(server, row) for row in direct}
        rows = [row for row in server.dependencies() if row["direct"]]
    _report(rows, replies, folder, report)
    _measure_memory(folder, data, [_label(row) for row in rows if row["indexed"]], report)


def _label(row: dict[str, Any]) -> str:
    return f"{row['ecosystem']}:{row['name']}@{row['version']}"


def _overview(server: Project, row: dict[str, Any]) -> str:
    return server.settled("read_file", path="", package=_label(row))


def _report(
    rows: list[dict[str, Any]], replies: dict[str, str], folder: Path, report: Report
) -> None:
    counts: dict[str, Counter[str]] = {}
    causes: Counter[str] = Counter()
    for row in rows:
        count, label, manual = (
            counts.setdefault(row["file"], Counter()),
            _label(row),
            row["manual"] or "",
        )
        is_in_lock = row["version"] in (folder / row["file"]).read_text()
        is_exact = is_in_lock and row["indexed"] and label in replies[label]
        is_readable = row["indexed"] and not _UNREAD.search(manual)
        has_manual = row["indexed"] and not manual.startswith("none")
        count.update(direct=1, exact=is_exact, readable=is_readable, manuals=has_manual)
        if not is_exact:
            print(f"{label}: {replies[label][:200]}")
        elif not has_manual:
            print(f"{label}: {manual}")
            causes[re.sub(r"none, since (\S+/\S+ )?|;.*", "", manual)] += 1
    counts["**All**"] = total = sum(counts.values(), Counter())
    kinds = "direct", "exact", "readable", "manuals"
    header = "Lock file", "Direct", "At the locked version", "Repository readable", "Manual found"
    report.table("Dependencies", header, [(n, *(c[k] for k in kinds)) for n, c in counts.items()])
    report.table("Without a manual", ("Cause", "Packages"), causes.most_common())
    for measure, part, whole, target in (
        ("Dependencies at their locked version", "exact", "direct", 0.98),
        ("Manuals at the right tag", "manuals", "readable", 0.85),
    ):
        figure = f"{total[part]} of {total[whole]}"
        report.target(measure, f"{target:.0%}", figure, met=total[part] >= target * total[whole])


def _measure_memory(folder: Path, data: Path, labels: list[str], report: Report) -> None:
    """With the model loaded. One run may be adding vectors, and is counted apart."""
    with Project(folder, data) as server:
        server.wait_for_vectors("local/projects")
        for label in labels:
            server.search("how to configure it", package=label)
            server.call("search_generic_code", query="parse options", package=label)
        server.search("how to parse command line arguments")
        pid = server.process.pid
        own, together = megabytes(pid, children=False), shared_out_megabytes(pid)
    figure = f"{own:.0f} MB; {together:.0f} MB with its workers, while one makes vectors"
    report.target(f"Memory with {len(labels)} packages", "400 MB", figure, met=own <= 400)
