"""python -m benchmarks [SECTION…]: prints the tables of docs/benchmarks.md."""

import argparse
import compileall
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks import (
    code_quality,
    directives,
    docs_quality,
    indexing,
    navigation,
    packages,
    project_speed,
    release,
    speed,
    vectors,
    version_questions,
)
from benchmarks.api import removals
from benchmarks.checks import broken_lines, false_alarms
from benchmarks.checks import speed as check_speed
from benchmarks.report import Report
from benchmarks.workspace import Workspace

SECTIONS = {
    "docs": docs_quality.measure,
    "directives": directives.measure,
    "code": code_quality.measure,
    "navigation": navigation.measure,
    "speed": speed.measure,
    "vectors": vectors.measure,
    "commit": indexing.measure_commit,
    "release": release.measure,
    "scale": indexing.measure_scale,
    "packages": packages.measure,
    "project": project_speed.measure,
    "versions": version_questions.measure,
    "removals": removals.measure,
    "lines": broken_lines.measure,
    "alarms": false_alarms.measure,
    "checking": check_speed.measure,
}


def main(sections: Mapping[str, Callable[[Workspace, Report], None]]) -> int:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gitmcp-bench"
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}; default: all")
    parser.add_argument("--clones", type=Path, default=cache / "clones", help="made if missing")
    parser.add_argument("--peer", type=Path, default=cache / "semble", help="semble's environment")
    parser.add_argument("--labels", type=Path, help="semble's annotations; default: from its clone")
    options = parser.parse_args()
    if unknown := set(options.sections) - sections.keys():
        parser.error(f"no section {', '.join(sorted(unknown))}")

    # An installed peer has its bytecode, which a checkout may be set not to write.
    for package in "core", "gateway", "operator":
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    report, failed = Report(), False
    print(f"{_machine()}\n")
    with tempfile.TemporaryDirectory(prefix="gitmcp-bench-") as scratch:
        labels = options.labels and options.labels.absolute()
        space = Workspace(options.clones.absolute(), options.peer.absolute(), labels, Path(scratch))
        for name in options.sections or sections:
            started = time.monotonic()
            try:
                sections[name](space, report)
            except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
                print(f"{name} was not measured: {error}", file=sys.stderr)
                failed = True
            print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    report.print_targets()
    return failed


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"Linux, Python {platform.python_version()}; load average {os.getloadavg()[0]:.1f}"
    )


if __name__ == "__main__":
    sys.exit(main(SECTIONS))
