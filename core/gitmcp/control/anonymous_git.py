"""Reading a public repository on GitHub, which throttles anonymous git.

A throttled request may get the same 401 as one for a private repository, and only the API can tell
the two apart. The platform's token may open private ones, so git gets it only between two answers
of the API that the repository is public.
"""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cachetools import TTLCache

from gitmcp.errors import (
    AuthenticationFailed,
    GitMcpError,
    QuotaSpent,
    RepositoryNotFound,
    SourceUnreachable,
    no_such_repository,
)
from gitmcp.github.client import GitHubClient
from gitmcp.github.ledger import PLATFORM, QuotaConsumer
from gitmcp.github.quota import Quota
from gitmcp.github.repositories import look_up
from gitmcp.resources.repo import RepoSpec
from gitmcp.settings import Settings, revealed
from gitmcp.sources.credentials import TOKEN_USER, PlatformToken
from gitmcp.sources.factory import github_name, location_of
from gitmcp.sources.git.errors import ASKS_FOR_LOGIN, THROTTLED

_ABSENCE_REMEMBERED = 1800
_ANONYMOUS = "anonymous"
"""Blocked while a login would help. After a 429 it would not, and all git backs off."""


class AnonymousGit:
    """Tells GitHub's throttle from a refusal, and lends the platform's token meanwhile."""

    def __init__(self, settings: Settings, github: GitHubClient) -> None:
        self._settings, self._github, self._ledger = settings, github, github.ledger
        self._token = revealed(settings.github_token)
        # So that a mistyped name, which is checked for ever, costs little quota.
        self._absent: TTLCache[str, bool] = TTLCache(10_000, _ABSENCE_REMEMBERED)

    async def needs_token(self, spec: RepoSpec) -> bool:
        if not (self._token and self._name_of(spec)):
            return False
        return time.time() < await self._ledger.blocked_until(_ANONYMOUS, "git")

    async def token_for(self, spec: RepoSpec, consumer: QuotaConsumer) -> PlatformToken | None:
        if await self.needs_token(spec) and await self._is_public(spec, consumer):
            return PlatformToken(TOKEN_USER, self._token or "")
        return None

    @asynccontextmanager
    async def reviewed(
        self, spec: RepoSpec, consumer: QuotaConsumer, borrowed: bool
    ) -> AsyncIterator[None]:
        """Around a use of git with no credential of the repository's own."""
        if self._name_of(spec) is None:
            yield
            return
        try:
            yield
        except (RepositoryNotFound, AuthenticationFailed, SourceUnreachable) as error:
            raise await self._explained(error, spec, consumer, borrowed) from None
        if borrowed and not await self._is_public(spec, consumer):
            raise no_such_repository(spec.repository)
        if not borrowed and any(quota.strikes for quota in self._git_quota()):
            await self._ledger.change(PLATFORM, "git", _forgive)

    async def _explained(
        self, error: GitMcpError, spec: RepoSpec, consumer: QuotaConsumer, borrowed: bool
    ) -> GitMcpError:
        said = str(error)
        if isinstance(error, SourceUnreachable):
            return await self._throttled() if THROTTLED in said and not borrowed else error
        if consumer.declared and spec.repository in self._absent:
            return error
        try:
            is_public = await self._is_public(spec, consumer)
        except GitMcpError as failure:
            # An undeclared repository is dropped on a refusal, which needs the API's word.
            cause = f"Source unreachable: git was refused, and GitHub cannot say why. {failure}"
            return error if consumer.declared else SourceUnreachable(cause)
        if not is_public:
            self._absent[spec.repository] = True
            return error
        if ASKS_FOR_LOGIN in said and not borrowed:
            return await self._throttled()
        return SourceUnreachable(f"Source unreachable: it is public, but git was refused. {said}")

    async def _throttled(self) -> QuotaSpent:
        """Everyone who shares the ledger backs off, or goes on with the token."""
        now = time.time()
        until = await self._ledger.change(PLATFORM, "git", lambda q: q.block(now, None))
        if self._token:
            await self._ledger.change(_ANONYMOUS, "git", lambda q: q.block(now, until))
            return QuotaSpent(
                "GitHub is throttling anonymous git. It is tried with the token.", now
            )
        return QuotaSpent(
            "GitHub is throttling anonymous git. Try again later, or set GITMCP_GITHUB_TOKEN.",
            until,
        )

    async def _is_public(self, spec: RepoSpec, consumer: QuotaConsumer) -> bool:
        described = await look_up(self._github, self._name_of(spec) or "", consumer, attempts=1)
        return described is not None and not described.private

    def _git_quota(self) -> list[Quota]:
        return [quota for name, quota in self._ledger.platform_quotas() if name == "git"]

    def _name_of(self, spec: RepoSpec) -> str | None:
        over_http = location_of(spec, self._settings).startswith("http")
        return github_name(spec, self._settings) if over_http else None


def _forgive(quota: Quota) -> None:
    if time.time() >= quota.blocked_until:  # Or it began before the refusal, and proves nothing.
        quota.strikes = 0
