"""`gitmcp mcp`: its start beside semble's, and how soon an edit answers."""

import json
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import peer
from benchmarks.report import Report
from benchmarks.stdio import Project, StdioServer
from benchmarks.workspace import Workspace, git
from gitmcp.replies.reply import CHARACTERS_PER_TOKEN

_ROUNDS, _DEPENDENCIES, _FILES = 5, 500, 2000
_QUERY = "how to configure a proxy"
_NOWHERE = "http://127.0.0.1:9"
_OFFLINE = {"pypi_registry": _NOWHERE, "git_timeout": "1s"}
LIST = f"Start to the tool list, with {_DEPENDENCIES} dependencies (s)"
FIRST, LATER = (
    "Start to the first answer on installed httpx (s)",
    "The same from the call, made 5 s later (s)",
)


def measure(space: Workspace, report: Report) -> None:
    variables, figures = peer.prepare(space), defaultdict(list)
    large, small = space.scratch / "many", space.scratch / "one"
    large.mkdir()
    (large / "requirements.txt").write_text("".join(f"p{n}==1\n" for n in range(_DEPENDENCIES)))
    installed = _with_httpx(small)
    for number in range(_ROUNDS):
        with Project(large, space.scratch / f"list-{number}", **_OFFLINE) as ours:
            figures[LIST, 0].append(_until_listed(ours))
            tools = ours.rpc("tools/list", {})["tools"]
        with peer.Semble(space, space.scratch / "none", variables) as theirs:
            figures[LIST, 1].append(_until_listed(theirs))
        for measure, pause in (FIRST, 0), (LATER, 5):
            cache = space.scratch / f"first-{number}-{pause}"
            with Project(small, cache / "ours") as ours:
                time.sleep(pause)
                asked = time.perf_counter() if pause else ours.started
                assert "proxy" in ours.search(_QUERY, package="httpx")
                figures[measure, 0].append(time.perf_counter() - asked)
            with peer.Semble(space, cache / "theirs", variables) as theirs:
                time.sleep(pause)
                asked = time.perf_counter() if pause else theirs.started
                theirs.search(installed, _QUERY)
                figures[measure, 1].append(time.perf_counter() - asked)
    for measure in LIST, FIRST, LATER:
        own, other = (median(figures[measure, who]) for who in (0, 1))
        figure = f"{own / other:.2f} times ({own:.2f} and {other:.2f} s)"
        report.target(measure, "at most semble's", figure, met=own <= other)
    tokens = len(json.dumps(tools, separators=(",", ":"))) // CHARACTERS_PER_TOKEN
    report.target("The tool list", "1,200 tokens", f"{tokens:,}", met=tokens <= 1200)
    _measure_edit(space, report)


def _until_listed(server: StdioServer) -> float:
    server.rpc("tools/list", {})
    return time.perf_counter() - server.started


def _with_httpx(project: Path) -> Path:
    """Without the links to its repository, so that both servers read the same folder."""
    site, uv = project / ".venv/lib/python3/site-packages", Path(sys.executable).with_name("uv")
    options = "-q", "--no-deps", "--link-mode=copy", "--python", sys.executable, "--target", site
    subprocess.run([uv, "pip", "install", *options, "httpx==0.27.2"], check=True)
    [metadata] = site.glob("*.dist-info/METADATA")
    metadata.write_text(metadata.read_text().replace("://github.com/", "://example.com#"))
    metadata.write_text(metadata.read_text().replace("Project-URL: Source", "X-Source:"))
    (project / "requirements.txt").write_text("httpx==0.27.2\n")
    return site / "httpx"


def _measure_edit(space: Workspace, report: Report) -> None:
    source, folder = space.clone("vitejs/vite"), space.scratch / "edited"
    names = git(source, "ls-files", "*.md", "*.ts", "*.js", "*.html", "*.css").splitlines()
    for name in [name for name in names if (source / name).is_file()][:_FILES]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / name, folder / name)
    count = sum(file.is_file() for file in folder.rglob("*"))
    with Project(folder, space.scratch / "edit") as server:
        server.search("configure the dev server")
        by_keyword = time.perf_counter() - server.started
        full, edits = server.wait_for_vectors("local/edited") - server.started, []
        for word in "narwhal", "ocelot", "quokka", "wombat", "pangolin":
            time.sleep(3)
            started = time.perf_counter()
            with (folder / "README.md").open("a") as readme:
                readme.write(f"\n## The {word}\n\nIt is new.\n")
            assert word in server.search(word)
            edits.append(time.perf_counter() - started)
    edit = median(edits)
    figure = (
        f"{edit / full:.3f} ({edit:.2f} of {full:.1f} s; keywords alone take {by_keyword:.1f} s)"
    )
    report.target(
        f"An edit in {count:,} files", "0.1 of a full index", figure, met=edit <= full / 10
    )
