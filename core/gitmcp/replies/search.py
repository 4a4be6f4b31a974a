"""The two search tools."""

from collections.abc import Sequence
from dataclasses import replace

from gitmcp.embedding.base import Embedder
from gitmcp.embedding.queries import query_vectors
from gitmcp.errors import InvalidInput
from gitmcp.replies.citations import opening, under, version_of
from gitmcp.replies.docs_layout import WEAK, laid_out
from gitmcp.replies.reply import Reply, clipped
from gitmcp.replies.skipped_files import skipped_files_note, unsearched_in
from gitmcp.replies.token_budget import PassagePacker
from gitmcp.search.code import search_code
from gitmcp.search.docs import search_docs
from gitmcp.search.query import Query
from gitmcp.search.results import distinct
from gitmcp.search.scope import Scope
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileKind

_ROOM_FOR_PAGE_NOTE = 30
CODE_WORTH_SHOWING = 0.15
"""Of the best score. A file's later passages are marked down only to let other files go first."""


def docs_reply(
    view: SnapshotView,
    text: str,
    budget: int,
    embedder: Embedder | None,
    path: Scope = "",
    also: Sequence[str] = (),
    *,
    fill: bool = False,
) -> Reply:
    """With `fill`, the caller has chosen the budget, and may have all of it."""
    phrasings = [text, *also]
    vectors, caveat = query_vectors(view.manifest, phrasings, embedder)
    results = search_docs(view.snapshot, _parsed(view, phrasings), vectors, path)
    if not results.hits:
        return _miss(view, budget, path, docs=True, caveat=caveat)
    unsearched = skipped_files_note(unsearched_in(view, path, docs=True)) if results.is_weak else ""
    notes = opening(view), caveat, unsearched if len(unsearched) < budget // 4 else ""
    reply = laid_out(
        " ".join(filter(None, notes)),
        results,
        lambda passage: (view, passage),
        budget,
        is_brief=bool(also) and not fill,
    )
    return replace(reply, degraded=bool(caveat))


def code_reply(
    view: SnapshotView,
    text: str,
    budget: int,
    page: int = 1,
    path: Scope = "",
    also: Sequence[str] = (),
) -> Reply:
    query, *_ = queries = _parsed(view, [text, *also])
    results = search_code(view.snapshot, queries, path)
    if not results.hits:
        return _miss(view, budget, path, docs=False)
    # Whoever quotes a text takes the hits for all that there are.
    unsearched = unsearched_in(view, path, docs=False) if query.phrases else []
    note = skipped_files_note([entry for entry in unsearched if entry.kind is FileKind.DATA])
    top = f"{opening(view)} {note if len(note) < budget // 4 else ''}".rstrip()
    top = f"{WEAK} {top}" if results.is_weak else top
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
        [top, *packer.quotes, more],
        paths=packer.paths,
        extra={"pagination": pagination},
        found=not results.is_weak,
    )


def _parsed(view: SnapshotView, phrasings: Sequence[str]) -> list[Query]:
    return [Query.parse(text, view.manifest.languages) for text in phrasings]


def _miss(view: SnapshotView, budget: int, path: Scope, *, docs: bool, caveat: str = "") -> Reply:
    what, other = ("documentation", "code") if docs else ("code", "documentation")
    scope = under(path)
    sentences = (
        f"No relevant {what} in {version_of(view)}{scope}. Try other words, or search the {other}.",
        caveat,
        view.manifest.warning,
        skipped_files_note(unsearched_in(view, path, docs=docs)),
    )
    text = clipped(" ".join(filter(None, sentences)), budget)
    return Reply(text, found=False, degraded=bool(caveat))
