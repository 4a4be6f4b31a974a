"""What a tool is, and what it is given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from gitmcp.replies.reply import Reply
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.query.repo_resolver import Asker, ResolvedSnapshot
from gitmcp_gateway.query.service import QueryService
from gitmcp_gateway.tools.arguments import Arguments


class AuditFields(Protocol):
    """What a tool tells the audit log."""

    repository: str
    commit: str
    cache: str


@dataclass(frozen=True)
class Call:
    queries: QueryService
    asker: Asker
    target: Target | None
    notes: AuditFields
    default_ref: str | None = None
    """On `/docs`, where there is no target to hold it."""

    async def find(self, used: list[ResolvedSnapshot], ref: str | None) -> ResolvedSnapshot:
        assert self.target is not None
        self.notes.repository = self.target.repository
        found = await self.queries.repos.find(self.asker, self.target, ref)
        self.notes.repository, self.notes.commit = found.record.repository, found.snapshot.commit
        used.append(found)
        return found


@dataclass(frozen=True)
class Tool:
    kind: str
    """The same on every endpoint, whatever the tool is called there."""
    description: str
    """`{repository}` stands for the name in the URL. No text of a repository ever enters."""
    arguments: type[Arguments]
    run: Callable[[Call, Any], Awaitable[Reply]]
    name: str = ""
    listed: bool = True
    """An unlisted name still answers, for prompts that were written with it."""
