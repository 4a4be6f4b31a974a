"""The two search tools."""

from itertools import islice

from gitmcp.embedding.base import Embedder
from gitmcp.errors import InvalidInput, ModelUnavailable
from gitmcp.replies.citations import opening, under, version_of
from gitmcp.replies.reply import Reply, clipped
from gitmcp.replies.skipped_files import skipped_files_note, unsearched_in
from gitmcp.replies.token_budget import PassagePacker
from gitmcp.search.code import search_code
from gitmcp.search.docs import search_docs
from gitmcp.search.query import Query
from gitmcp.search.results import Results, distinct
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileKind, Vector
from gitmcp.text.fencing import inline

_NEAREST = 4
_ROOM_FOR_PAGE_NOTE = 30
WORTH_SHOWING = 0.4
"""Of the best score. A weaker passage would only cost tokens."""
CODE_WORTH_SHOWING = 0.15
"""Lower, because a file's later passages are marked down only to let other files go first."""


def docs_reply(
    view: SnapshotView, text: str, budget: int, embedder: Embedder | None, path: str = ""
) -> Reply:
    vector, caveat = query_vector(view, text, embedder)
    results = search_docs(view.snapshot, Query.parse(text, view.manifest.languages), vector, path)
    if not results.relevant:
        return _miss(view, results, budget, path, docs=True, caveat=caveat)
    top = " ".join(filter(None, (opening(view), caveat)))
    packer = PassagePacker(budget - len(top) - 2)
    packer.fill((view, passage) for passage in distinct(results.above(WORTH_SHOWING)))
    return Reply.of([top, *packer.quotes], paths=packer.paths, degraded=bool(caveat))


def code_reply(view: SnapshotView, text: str, budget: int, page: int = 1, path: str = "") -> Reply:
    query = Query.parse(text, view.manifest.languages)
    results = search_code(view.snapshot, query, path)
    if not results.relevant:
        return _miss(view, results, budget, path, docs=False)
    # Whoever quotes a text takes the hits for all that there are.
    unsearched = unsearched_in(view, path, docs=False) if query.phrases else []
    note = skipped_files_note([entry for entry in unsearched if entry.kind is FileKind.DATA])
    top = f"{opening(view)} {note if len(note) < budget // 4 else ''}".rstrip()
    hits = results.above(CODE_WORTH_SHOWING)
    passages = distinct(hits)
    waiting = next(passages, None)
    for number in range(1, page + 1):
        if waiting is None:
            raise InvalidInput(f"page: this search has {number - 1} page(s).")
        packer, count = PassagePacker(budget - len(top) - 2 - _ROOM_FOR_PAGE_NOTE), 0
        while waiting is not None and packer.add(view, waiting):
            waiting, count = next(passages, None), count + 1
    more = f"More with page={page + 1}." if waiting else ""
    pagination = {
        "totalCount": len(hits),
        "currentPage": page,
        "perPage": count,
        "hasMorePages": bool(more),
    }
    return Reply.of(
        [top, *packer.quotes, more], paths=packer.paths, extra={"pagination": pagination}
    )


def query_vector(
    view: SnapshotView, text: str, embedder: Embedder | None
) -> tuple[Vector | None, str]:
    """The vector, or why a snapshot that has vectors is searched without them."""
    if not view.manifest.semantic:
        return None, ""
    if embedder and embedder.fingerprint != view.manifest.model_fingerprint:
        return None, "Keyword search only: the index was made with another model."
    try:
        if embedder:
            return embedder.embed_query(text), ""
    except ModelUnavailable:
        pass
    return None, "Keyword search only: the model is unavailable."


def _miss(
    view: SnapshotView, results: Results, budget: int, path: str, *, docs: bool, caveat: str = ""
) -> Reply:
    what, other = ("documentation", "code") if docs else ("code", "documentation")
    scope = under(path)
    sentences = (
        f"No relevant {what} in {version_of(view)}{scope}. Try other words, or search the {other}.",
        caveat,
        view.manifest.warning,
        skipped_files_note(unsearched_in(view, path, docs=docs)),
    )
    text = clipped(" ".join(filter(None, sentences)), budget)
    places = {
        (hit.passage.path, hit.passage.trail[-1:]): hit.passage
        for hit in reversed(results.hits[:20])
    }
    nearest = sorted(places.values(), key=[hit.passage for hit in results.hits].index)
    label = "\nNearest headings:"
    for passage in islice(nearest, _NEAREST):
        heading = f" {inline(passage.trail[-1], 80)}" if passage.trail else ""
        row = f"{label}\n- {inline(f'{passage.path}:{passage.first_line}', 160)}{heading}"
        if len(text) + len(row) <= budget:
            text, label = text + row, ""
    return Reply(text, found=False, degraded=bool(caveat))
