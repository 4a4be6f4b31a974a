"""What an endpoint's page is about, found as a tool call would find it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from gitmcp.catalog.records import RepoRecord
from gitmcp.errors import FileNotFound, GitMcpError, RefNotFound, StillIndexing
from gitmcp.replies.skipped_files import unsearched_under
from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.snapshot import FileEntry
from gitmcp_gateway.caller import Caller
from gitmcp_gateway.endpoints import CHAT, ENDINGS, Endpoint
from gitmcp_gateway.query.service import QueryService
from gitmcp_gateway.tools.folder_scope import folder_of

_SECONDS_FOR_A_VERSION = 2


@dataclass
class EndpointStatus:
    """The state of an endpoint, as its page shows it."""

    endpoint: Endpoint
    """With no ending left in its tree."""
    state: str = ""
    """`ready`, `stale`, `empty`, `indexing`, `failed` or `missing`; empty without a record."""
    note: str = ""
    record: RepoRecord | None = None
    snapshot: PublishedSnapshot | None = None
    left_out: list[FileEntry] = field(default_factory=list)
    has_chat_folder: bool = False
    """Then `/chat` after the endpoint leads into that folder."""


def state_of(record: RepoRecord) -> str:
    if record.state != "ready":
        return record.state
    return "stale" if record.stale else "empty" if record.reason == "NothingIndexed" else "ready"


async def endpoint_status(
    endpoint: Endpoint, queries: QueryService, caller: Caller
) -> EndpointStatus:
    """It adds no repository, but may ask for a version of one that is served."""
    target = endpoint.target
    record = queries.repos.record(caller, target) if target else None
    subject = EndpointStatus(_without_ending(endpoint), record=record)
    if target is None or record is None:
        return subject
    subject.state, subject.note = state_of(record), record.message or record.progress
    if record.default is None:
        return subject
    try:
        found = await queries.repos.find(caller, target, wait=_SECONDS_FOR_A_VERSION)
    except StillIndexing as error:
        return replace(subject, state="indexing", note=str(error))
    except GitMcpError as error:
        state = "missing" if isinstance(error, RefNotFound) else "failed"
        return replace(subject, state=state, note=str(error))
    subject.snapshot = found.snapshot
    if stale := queries.staleness(found):
        subject.state, subject.note = "stale", record.message if record.stale else stale

    def look_inside() -> None:
        view = queries.view(found.snapshot)
        folder = folder_of(view, found.folder)
        if endpoint.ending and target.tree and folder == found.folder:
            subject.endpoint = replace(endpoint, ending="")  # A folder's name, or the ref's.
        subject.left_out = unsearched_under(view, folder)
        subject.has_chat_folder = (
            bool(target.tree) and f"{folder}/{CHAT}".lstrip("/") in view.folders
        )

    with suppress(GitMcpError):  # The page is of use without the store.
        try:
            await queries.read(caller.tenant.name, look_inside)
        except FileNotFound as error:
            subject.state, subject.note = "missing", str(error)
    return subject


def _without_ending(endpoint: Endpoint) -> Endpoint:
    target = endpoint.target
    if target is None or endpoint.ending not in ENDINGS or "/" not in target.tree:
        return endpoint
    return replace(endpoint, target=replace(target, tree=target.tree.rpartition("/")[0]))
