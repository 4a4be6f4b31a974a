"""Our way of embedding a repository, beside the plain way on the same chunks."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, cast

import numpy as np

from benchmarks.question_sets import FIRST, WHOLE, QuestionSet, load
from benchmarks.report import Report
from benchmarks.serving import GitMcp
from benchmarks.workspace import Workspace
from gitmcp.analysis.passage_terms import embedded_text
from gitmcp.embedding.download import model_folder
from gitmcp.embedding.onnx import OnnxEmbedder
from gitmcp.replies.search import docs_reply
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.settings import Settings
from gitmcp.snapshot import Corpus, Passage, Vector
from gitmcp.stores.base import Hit, Selection, Snapshot
from gitmcp.stores.factory import open_store

_PLAIN_TOKENS = 256
"""What the model's own configuration reads."""


class WithVectors:
    """A snapshot whose chunks have other vectors."""

    def __init__(self, snapshot: Snapshot, passages: list[Passage], vectors: list[Vector]) -> None:
        self._snapshot, self._passages, self._vectors = snapshot, passages, np.array(vectors)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._snapshot, name)

    def nearest(self, vector: Vector, selection: Selection, limit: int) -> list[Hit]:
        cosines = self._vectors @ vector
        ranked = (Hit(self._passages[n], float(cosines[n])) for n in np.argsort(-cosines))
        return [hit for hit in ranked if hit.passage.role in selection.roles][:limit]


def measure(space: Workspace, report: Report) -> None:
    sets = {each.repository: each for each in (load(space, name) for name in FIRST)}
    settings = Settings.load(data_dir=space.scratch / "docs")
    store = open_store(settings)
    if not store.names():
        with GitMcp({name: s.folder for name, s in sets.items()}, settings.data_dir) as server:
            server.wait_until(0.5, semantic=True)
    snapshots = (store.open(name) for name in store.names())
    semantic = {s.manifest.repository: s for s in snapshots if s.manifest.semantic}

    rows = [_compare(sets[name], semantic[name], settings) for name in sets]
    rows.append(("**All**", *map(sum, list(zip(*rows, strict=True))[1:])))
    header = "Repository", "Chunks", "CPU s, ours", "CPU s, plain", "Answered, ours", "Plain"
    shown = [(name, n, f"{a:.1f}", f"{b:.1f}", *rest) for name, n, a, b, *rest in rows]
    report.table("Vectors", header, shown)
    _, _, ours, plain, answered, plainly_answered = rows[-1]
    report.target(
        "Vectors for a repository",
        "2 times as fast as one plain chunk at a time, with no loss of answers",
        f"{plain / ours:.2f} times on each core; {answered} answers against {plainly_answered}",
        met=plain >= 2 * ours and answered >= plainly_answered,
    )


def _compare(questions: QuestionSet, snapshot: Snapshot, settings: Settings) -> tuple[Any, ...]:
    folder = model_folder(settings.model)
    ours, plain = OnnxEmbedder(folder, settings), OnnxEmbedder(folder, settings, _PLAIN_TOKENS)
    everything = snapshot.nearest(ours.embed_query(""), Selection(Corpus.DOCS), 10**6)
    passages = [hit.passage for hit in everything]

    # An index run prepares the text of every chunk, and embeds a repeated text once.
    embed_once = cache(ours.embed_query)

    def both(passage: Passage) -> tuple[float, float, Vector]:
        our_time, _ = _timed(lambda: embed_once(embedded_text(passage)))
        return our_time, *_timed(
            lambda: plain.embed_query(f"{' > '.join(passage.trail)}\n{passage.text}")
        )

    with ThreadPoolExecutor(2) as pool:
        our_times, plain_times, vectors = zip(*pool.map(both, passages), strict=True)

    def answered(searched: Snapshot) -> int:
        view = SnapshotView(searched)
        return questions.score(lambda query: docs_reply(view, query, WHOLE, ours).text)["answered"]

    other = cast(Snapshot, WithVectors(snapshot, passages, list(vectors)))
    times = sum(our_times), sum(plain_times)
    return questions.repository, len(passages), *times, answered(snapshot), answered(other)


def _timed(embed: Callable[[], Vector]) -> tuple[float, Vector]:
    started = time.thread_time()
    vector = embed()
    return time.thread_time() - started, vector
