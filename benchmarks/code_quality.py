"""NDCG@10 of code search, on the labels that semble's authors publish (MinishLab/semble, MIT)."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import mkdtemp
from typing import Any

from benchmarks.report import Report
from benchmarks.serving import GitMcp
from benchmarks.workspace import Workspace

# The commit that the labels were made at, and the folder that semble searches.
_TUNED_ON = {
    "pallets/flask": ("258d68b6ff5e2244386540f48b48bab90d6ab827", "src/flask"),
    "colinhacks/zod": ("c7805073fef5b6b8857307c3d4b3597a70613bc2", "packages/zod/src"),
    "psf/requests": ("ef439eb779c1eba7cbdeeeb302b11e1e061b4b7d", "src/requests"),
    "expressjs/express": ("8e022edc9185f540a3fcecaf5e56b850d919cdac", "lib"),
    "gin-gonic/gin": ("d3ffc9985281dcf4d3bef604cce4e662b1a327a6", ""),
}
_HELD_OUT = {
    "go-chi/chi": ("a54874f0e2f12647a19e82ee70dfa8185014100c", ""),
    "rack/rack": ("ca8a404704ed043797c4f9d482c97d722c0dc719", "lib/rack"),
    "Seldaek/monolog": ("68b974809baff3f071893de61447212e9e688ee7", "src/Monolog"),
    "Kludex/starlette": ("1894d0d89badf43bc8bfe03ed221a8b2e100b2ab", "starlette"),
    "reduxjs/redux": ("aaa04ae8402ba2caba55a9c75bfa8d3df6c78f8c", "src"),
}
"""No change may be chosen by its effect on these."""
_CITATION = re.compile(r"^`([^`\n]+):(\d+)-(\d+)` @\w+", re.MULTILINE)
_DEPTH = 10
_TOKENS_FOR_TEN_PASSAGES = 8000
_TARGET = 0.88


def measure(space: Workspace, report: Report) -> None:
    labels = space.labels or space.clone("MinishLab/semble") / "benchmarks/annotations"
    rows, means = [], {}
    for group, repositories in ("Held out", _HELD_OUT), ("Tuned on", _TUNED_ON):
        own = list(_scores(space, labels, repositories))
        _, counts, rooted, whole = zip(*own, strict=True)
        rows += [*own, (f"**{group}**", sum(counts), mean(rooted), mean(whole))]
        means[group] = mean(rooted)
    report.table(
        "Code search",
        ("Repository", "Queries", "NDCG@10 in the labelled folder", "In the whole repository"),
        [(name, count, *(f"{score:.3f}" for score in scores)) for name, count, *scores in rows],
    )
    figure = means["Held out"]
    report.target("Code search, NDCG@10", str(_TARGET), f"{figure:.3f}", met=figure >= _TARGET)


def _scores(
    space: Workspace, labels: Path, repositories: dict[str, tuple[str, str]]
) -> Iterator[tuple[Any, ...]]:
    sources = {name: space.bare(name, commit) for name, (commit, _) in repositories.items()}
    with GitMcp(sources, Path(mkdtemp(dir=space.scratch)), model="none") as server:
        server.wait_until(state="ready")
        for name, (_, root) in repositories.items():
            tasks = json.loads((labels / f"{name.partition('/')[2]}.json").read_bytes())
            scores = [mean(_ndcg(server, name, path, t) for t in tasks) for path in (root, "")]
            yield name, len(tasks), *scores


def _ndcg(server: GitMcp, repository: str, path: str, task: dict[str, Any]) -> float:
    """Each labelled file gains once, at the rank of the first passage from it."""
    within = {"path": path} if path else {}
    tokens = _TOKENS_FOR_TEN_PASSAGES
    reply = server.search(repository, task["query"], "code", max_tokens=tokens, **within)
    cited = _CITATION.findall(reply)[:_DEPTH]
    targets = [*task["relevant"], *task.get("secondary", ())]
    ranks = {
        next((rank for rank, place in enumerate(cited) if _covers(target, *place)), None)
        for target in targets
    }
    gain = sum(1 / math.log2(rank + 2) for rank in ranks if rank is not None)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(targets), _DEPTH)))


def _covers(target: str | dict[str, Any], path: str, first: str, last: str) -> bool:
    if isinstance(target, str):
        return target == path
    overlaps = int(first) <= target["end_line"] and int(last) >= target["start_line"]
    return bool(target["path"] == path and overlaps)
