"""What an index run is told, what it reports, and what its snapshot is called."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Self

from gitmcp.errors import GitMcpError, error_for
from gitmcp.resources.common import ResourceModel
from gitmcp.resources.repo import GitMcpRepo, PublishedSnapshot, RepoSpec
from gitmcp.settings import Settings
from gitmcp.snapshot import FORMAT, Manifest
from gitmcp.sources.factory import location_of
from gitmcp.text import tokenizer

_DIGEST_LENGTH = 11
"""Four of these and an attempt's suffix fit the 64 characters of a Weaviate tenant's name."""


class IndexTask(ResourceModel):
    """All that one run needs, apart from its settings and credential."""

    snapshot: str
    spec: RepoSpec
    tenant: str = ""
    declared: bool = True
    hosts: list[str] = []
    """The hosts that a site's crawl, or a package's lock and metadata, may lead to."""
    version: str = ""
    commit: str
    ref: str = ""
    vectors: bool
    urgent: bool = False
    """Callers get an older commit until it ends, so it makes only the vectors that are quick."""
    reuse: list[str] = []
    """Snapshots of the same resource, whose analysis and vectors may be taken over."""

    @property
    def attributes(self) -> dict[str, str | int | bool]:
        """For its span."""
        facts = {"tenant": self.tenant, "repository": self.spec.repository, "commit": self.commit}
        return {f"gitmcp.{name}": value for name, value in facts.items()}


class IndexResult(ResourceModel):
    """How a run ended. It fits in a Pod's termination message."""

    snapshot: PublishedSnapshot | None = None
    reason: str = ""
    message: str = ""
    """Why the run failed or, beside a snapshot, why that has no vectors."""

    @classmethod
    def failure(cls, reason: str, message: str) -> Self:
        return cls(reason=reason, message=message[:700])

    @classmethod
    def of(cls, error: GitMcpError) -> Self:
        return cls.failure(error.reason, str(error))

    def or_raise(self) -> Self:
        if self.snapshot is None:
            raise error_for(self.reason, self.message)
        return self


@dataclass(frozen=True)
class Progress:
    """How far an index run has come."""

    stage: str
    done: int = 0
    total: int = 0

    def __str__(self) -> str:
        return f"{self.stage} {100 * self.done // self.total}%" if self.total else self.stage


def pointer_to(manifest: Manifest) -> PublishedSnapshot:
    shared = manifest.model_dump(include=set(PublishedSnapshot.model_fields))
    return PublishedSnapshot(**shared, semantic=manifest.semantic)


def resource_digest(repo: GitMcpRepo) -> str:
    """How the name of every snapshot of this resource begins."""
    return _digest(repo.key, repo.metadata.uid)


def owner_of(repo: GitMcpRepo, tenant: str, settings: Settings) -> str:
    """Three digests: of the resource, of where its content is from, and of what is read there."""
    spec = repo.spec
    origin = tenant, spec.repository.lower(), location_of(spec, settings), bool(spec.secret_ref)
    # Only when set, so that the snapshots of earlier releases keep their owner.
    read = spec.ref, spec.include, spec.exclude, *["dependencies"] * spec.dependencies
    return resource_digest(repo) + _digest(origin) + _digest(*read)


def is_same_source(snapshot: PublishedSnapshot, owner: str) -> bool:
    """An old snapshot is served through a change of ref or filters, never of tenant or source."""
    return snapshot.name.startswith(owner[: 2 * _DIGEST_LENGTH])


def identity_of(version: str, commit: str, settings: Settings, *, vectors: bool) -> str:
    model = settings.model, settings.model_query_prefix, settings.model_passage_prefix
    method = FORMAT, tokenizer.VERSION, settings.max_file_bytes
    return _digest(version, commit, method, model if vectors else None)


def _digest(*parts: object) -> str:
    digest = hashlib.sha256(json.dumps(parts).encode()).digest()
    return base64.b32encode(digest).decode()[:_DIGEST_LENGTH].lower()
