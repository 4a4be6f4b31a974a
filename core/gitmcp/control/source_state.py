"""Asking a source which commits should be served, without fetching them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gitmcp.errors import RefNotFound
from gitmcp.resources.repo import RepoSpec
from gitmcp.sources.base import Revision, Source
from gitmcp.sources.git.repository import GitRepository, LocalRepository
from gitmcp.versions import newest_tags

DEFAULT_VERSION = ""


@dataclass(frozen=True)
class SourceState:
    """The commits that a source holds for the versions that are wanted."""

    wanted: dict[str, Revision]
    """By version: the default, then declared tags from the newest, then what callers asked for."""
    declared: frozenset[str] = frozenset({DEFAULT_VERSION})
    resolved: dict[str, str] = field(default_factory=dict)
    """From a ref as a caller wrote it to its version."""
    unknown: dict[str, str] = field(default_factory=dict)
    """From a ref as a caller wrote it to why it cannot be served."""
    repository_id: int | None = None
    """GitHub's number for the repository, which outlasts a rename, if GitHub was asked."""
    warning: str = ""
    uncommitted: bool = False


def read_source_state(source: Source, spec: RepoSpec, requested: Iterable[str] = ()) -> SourceState:
    if not isinstance(source, GitRepository):
        unknown = dict.fromkeys(requested, f"{spec.repository} has no versions.")
        return SourceState({DEFAULT_VERSION: source.resolve(spec.ref)}, unknown=unknown)
    refs = source.refs()
    default = source.resolve(spec.ref, refs)
    wanted, warning = {DEFAULT_VERSION: default}, ""
    if spec.versions:
        tags = newest_tags(refs.tags, spec.versions.range, spec.versions.keep, source.name)
        wanted |= {tag: Revision(refs.tags[tag], tag) for tag in tags if tag != default.ref}
        warning = "" if tags else "No release tag is in the range; check spec.versions."
    uncommitted = (
        isinstance(source, LocalRepository)
        and default == refs.head
        and source.has_uncommitted_changes()
    )
    source_state = SourceState(wanted, frozenset(wanted), warning=warning, uncommitted=uncommitted)
    for ref in requested:
        try:
            revision = source.resolve(ref, refs)
        except RefNotFound as error:
            source_state.unknown[ref] = str(error)
            continue
        version = DEFAULT_VERSION if revision == default else revision.ref or revision.commit
        source_state.resolved[ref] = version
        wanted[version] = revision
    return source_state
