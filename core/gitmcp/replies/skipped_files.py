"""Saying what a snapshot does not hold, or holds and cannot search, and what to do about it."""

from collections import Counter
from collections.abc import Sequence

from gitmcp.analysis.skip_rules import Skip
from gitmcp.errors import FileNotFound
from gitmcp.parsing.formats import is_document, suffix_of
from gitmcp.search.scope import Scope, is_within
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileEntry, FileKind
from gitmcp.text.fencing import inline, listed

_NAMED = 3
_BINARY_DOCUMENTS = ("pdf", "doc", "docx", "ppt", "pptx")
REMEDIES: dict[str, str] = {
    Skip.SUBMODULE: "It is another repository; ask that one's endpoint.",
    Skip.EXCLUDED: "Change the repository's include or exclude to serve it.",
    Skip.VENDORED: "Open it in a checkout. A server serves it if its include names the folder.",
    Skip.GENERATED: "Open it in a checkout. A server serves it if its include names it.",
    Skip.OVERSIZED: "Raise GITMCP_MAX_FILE_BYTES to serve it.",
    Skip.UNREADABLE: "Check that it is a valid file of its type, and may be read.",
}
_LIKELIEST_FIRST = (Skip.SUBMODULE, Skip.OVERSIZED, Skip.UNREADABLE, Skip.GENERATED)


def remedy_for(cause: str) -> str:
    return REMEDIES.get(cause.partition(": ")[0], "")


def not_served(path: str, cause: str) -> FileNotFound:
    message = f"{inline(path, 120)} is not served: it was skipped ({cause})."
    return FileNotFound(f"{message} {remedy_for(cause)}".rstrip())


def refuse_within_submodule(view: SnapshotView, path: str) -> None:
    for entry in view.unsearched:
        if entry.detail == Skip.SUBMODULE and f"{path.strip('/')}/".startswith(f"{entry.path}/"):
            raise not_served(entry.path, entry.detail)


def unsearched_under(view: SnapshotView, scope: Scope) -> list[FileEntry]:
    return [e for e in view.unsearched if is_within(e.path, scope)]


def unsearched_in(view: SnapshotView, scope: Scope, *, docs: bool) -> list[FileEntry]:
    """The files in which a search of that corpus might have found its answer."""
    entries = unsearched_under(view, scope)
    return [entry for entry in entries if entry.path == scope or _could_answer(entry, docs=docs)]


def skipped_files_note(entries: Sequence[FileEntry]) -> str:
    readable = [entry for entry in entries if entry.kind is FileKind.DATA]
    skipped = sorted((entry for entry in entries if entry.kind is FileKind.SKIPPED), key=_rank)
    sentences = []
    if readable:
        named = listed([entry.path for entry in readable], _NAMED, 80)
        sentences.append(f"Not searched, being large or minified: {named}; use read_file.")
    if skipped:
        rest = Counter(entry.skip_reason for entry in skipped[_NAMED:])
        parts = [f"{inline(entry.path, 80)} ({entry.detail})" for entry in skipped[:_NAMED]]
        parts += (f"{count} more {cause}" for cause, count in rest.most_common())
        sentences.append(f"Not indexed: {', '.join(parts)}; read_file on one gives the remedy.")
    return " ".join(sentences)


def _could_answer(entry: FileEntry, *, docs: bool) -> bool:
    if entry.detail == Skip.BINARY:
        return docs and suffix_of(entry.path) in _BINARY_DOCUMENTS
    if entry.detail == Skip.BROKEN_LINK:
        return False
    is_large_data = entry.kind is FileKind.DATA and not docs
    return entry.detail == Skip.SUBMODULE or is_large_data or is_document(entry.path) == docs


def _rank(entry: FileEntry) -> int:
    return (*_LIKELIEST_FIRST, entry.skip_reason).index(entry.skip_reason)
