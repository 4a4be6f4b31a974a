"""What a tool is, and what it is given."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from gitmcp.errors import InvalidInput
from gitmcp.github.client import GitHubClient
from gitmcp.replies.reply import Reply
from gitmcp.settings import Settings
from gitmcp.sources.working_tree import WORKING_TREE
from gitmcp_gateway.caller import Caller
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.observability.recorder import AuditFields
from gitmcp_gateway.query.repo_resolver import RepoResolver, ResolvedSnapshot
from gitmcp_gateway.query.service import QueryService
from gitmcp_gateway.tools.arguments import Arguments

T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    """One call of a tool: who makes it, on which endpoint, and the services that answer it."""

    queries: QueryService
    caller: Caller
    target: Target | None
    audit: AuditFields = field(default_factory=AuditFields)
    default_ref: str | None = None
    """On `/docs`, where there is no target to hold it."""

    @property
    def repos(self) -> RepoResolver:
        return self.queries.repos

    @property
    def settings(self) -> Settings:
        return self.queries.backend.settings

    @property
    def github(self) -> GitHubClient:
        return self.queries.backend.github

    @property
    def answerer(self) -> QueryService:
        """The first release's name for `queries`, which tools copied from its example use."""
        return self.queries

    async def read(self, compose: Callable[[], T]) -> T:
        return await self.queries.read(self.caller.tenant.name, compose)

    async def find(self, used: list[ResolvedSnapshot], ref: str | None) -> ResolvedSnapshot:
        assert self.target is not None
        self.audit.repository, project = self.target.repository, self.queries.project
        if self.target.package:
            found = await self.queries.packages.find(self.caller, self.target, ref, used)
        elif project and self.target.repository == project.repository:
            if ref and ref != WORKING_TREE:
                raise InvalidInput(
                    "The project is served as its working tree, and has no other ref. "
                    "For a dependency's version, pass package."
                )
            until = time.monotonic() + self.queries.packages.wait
            await project.refresh(self.queries.packages.wait)
            found = await self.repos.find(self.caller, self.target, ref, until - time.monotonic())
        else:
            found = await self.repos.find(self.caller, self.target, ref)
        self.audit.repository, self.audit.commit = found.record.name, found.snapshot.commit
        used.append(found)
        return found


@dataclass(frozen=True)
class Tool:
    """An MCP tool: its description, its arguments, and the function that answers."""

    kind: str
    """The same on every endpoint, whatever the tool is called there."""
    description: str
    """`{repository}` stands for the name in the URL. No text of a repository ever enters."""
    arguments: type[Arguments]
    run: Callable[[Call, Any], Awaitable[Reply]]
    name: str = ""
    listed: bool = True
    """An unlisted name still answers, for prompts that were written with it."""
