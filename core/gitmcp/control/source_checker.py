"""Reaching a repository's source for a controller: with its credential, and within the quota."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from urllib.parse import urlsplit

from cachetools import LRUCache

from gitmcp.control.anonymous_git import PublicAccess
from gitmcp.control.lifecycle import Lifecycle
from gitmcp.control.on_demand import check_servable
from gitmcp.control.source_state import DEFAULT, Survey, take_survey
from gitmcp.errors import GitMcpError, InvalidSecret, QuotaSpent
from gitmcp.github.apps import AppTokens
from gitmcp.github.client import GitHubClient, Login
from gitmcp.github.ledger import PLATFORM, Spender, account_of
from gitmcp.github.repositories import look_up
from gitmcp.resources.repo import RepoSpec
from gitmcp.settings import Settings
from gitmcp.sources.base import Slow, Source
from gitmcp.sources.credentials import (
    TOKEN_USER,
    Anonymous,
    Credential,
    GitCredential,
    GitHubApp,
    Password,
    PlatformToken,
    UsersOwn,
)
from gitmcp.sources.factory import github_name, is_local_repository, location_of, open_source
from gitmcp.telemetry.tracing import span

_AT_ONCE, _AT_ONCE_FOR_A_TENANT = 8, 5
_LONGEST_PACING = 90
_SECONDS_TO_IDENTIFY = 3


class Inspector:
    def __init__(self, settings: Settings, github: GitHubClient) -> None:
        self._settings = settings
        self._github = github
        self._apps = AppTokens(github)
        self.public = PublicAccess(settings, github)
        self._slots = asyncio.Semaphore(_AT_ONCE)
        # A crawl can take minutes, and must not keep a git repository's check waiting.
        self._crawl_slots = asyncio.Semaphore(_AT_ONCE)
        # So that one tenant's hung hosts leave room for the others.
        self._tenant_slots = defaultdict[str, asyncio.Semaphore](
            lambda: asyncio.Semaphore(_AT_ONCE_FOR_A_TENANT)
        )
        # A source remembers what makes its next check cheap.
        self._sources: LRUCache[tuple[object, ...], Source] = LRUCache(5000)

    async def survey(self, life: Lifecycle, credential: Credential) -> Survey:
        try:
            return await self._survey(life, credential)
        except QuotaSpent:
            is_anonymous = isinstance(credential, Anonymous | UsersOwn)
            if not (is_anonymous and await self.public.needs_token(life.spec)):
                raise
        return await self._survey(life, credential)

    async def _survey(self, life: Lifecycle, credential: Credential) -> Survey:
        spec, spender = life.spec, Spender(life.tenant, declared=not life.on_demand)
        lane, slots = ("/sites", self._crawl_slots) if spec.site else ("", self._slots)
        async with self._tenant_slots[life.tenant + lane]:
            for_git = await self.for_git(spec, credential, spender)
            key = life.owner, repr(life.hosts), is_local_repository(spec, self._settings), for_git
            served = life.snapshots.get(DEFAULT)
            source = self._sources.get(key) or open_source(
                spec, for_git, self._settings, life.hosts, served.commit if served else ""
            )
            self._sources[key] = source
            async with self.paced(spec, for_git, spender), slots:
                with span("source.check"):
                    survey = await _survey_of(source, spec, list(life.requested))
        served = life.snapshots.get(DEFAULT)
        if served and served.commit == survey.wanted[DEFAULT].commit:
            return survey
        return replace(survey, repository_id=await self._identify(life, credential, spender))

    async def for_git(
        self, spec: RepoSpec, credential: Credential, spender: Spender
    ) -> GitCredential:
        if isinstance(credential, GitHubApp):
            login = await self._app_login(spec, credential, spender)
            return Password(TOKEN_USER, login.token or "")
        if isinstance(credential, Anonymous | UsersOwn):
            return await self.public.token_for(spec, spender) or credential
        return credential

    @asynccontextmanager
    async def paced(
        self, spec: RepoSpec, credential: GitCredential, spender: Spender
    ) -> AsyncIterator[None]:
        """Around each use of git whose result a controller goes on to publish."""
        await self.pace(spec, credential, spender)
        borrowed = isinstance(credential, PlatformToken)
        is_public = borrowed or isinstance(credential, Anonymous | UsersOwn)
        async with (
            self.public.reviewed(spec, spender, borrowed) if is_public else nullcontext(),
            self.resting_when_told(spec, credential),
        ):
            yield

    async def pace(self, spec: RepoSpec, credential: GitCredential, spender: Spender) -> None:
        """Git spends no API quota, but GitHub throttles it too."""
        started, limit = time.time(), self._settings.github_git_per_minute
        while github_name(spec, self._settings):
            try:
                await self._github.ledger.spend(_account(credential), "git", spender, limit)
                return
            except QuotaSpent as error:
                if error.retry_at - started > _LONGEST_PACING:
                    raise
                await asyncio.sleep(error.retry_at - time.time())

    @asynccontextmanager
    async def resting_when_told(
        self, spec: RepoSpec, credential: GitCredential
    ) -> AsyncIterator[None]:
        try:
            yield
        except GitMcpError as error:
            if "error: 429" in str(error) and github_name(spec, self._settings):
                await self._github.ledger.change(
                    _account(credential), "git", lambda quota: quota.block(time.time(), None)
                )
            raise

    async def _identify(
        self, life: Lifecycle, credential: Credential, spender: Spender
    ) -> int | None:
        """Asked only when the commit has moved. Git has answered, so GitHub's API need not."""
        name = github_name(life.spec, self._settings)
        if name is None:
            return None
        login, described = None, None
        with suppress(GitMcpError, TimeoutError):
            if isinstance(credential, GitHubApp):
                login = await self._app_login(life.spec, credential, spender)
            elif isinstance(credential, Password):
                login = Login(credential.password, account_of(credential.password))
            async with asyncio.timeout(_SECONDS_TO_IDENTIFY):
                described = await look_up(self._github, name, spender, login, attempts=1)
        if described and life.on_demand:
            check_servable(described, name, self._settings)
        return described.id if described else None

    async def _app_login(self, spec: RepoSpec, app: GitHubApp, spender: Spender) -> Login:
        url = urlsplit(location_of(spec, self._settings))
        if not url.scheme.startswith("http"):
            raise InvalidSecret(
                "A GitHub App works over https only. Change the url, or the Secret."
            )
        api = self._settings.github_api
        if (name := github_name(spec, self._settings)) is None:
            elsewhere = {"github_url": f"{url.scheme}://{url.netloc}", "github_api_url": None}
            api = self._settings.model_copy(update=elsewhere).github_api
            name = url.path.strip("/").removesuffix(".git")
        return await self._apps.login(app, name, spender, api)


def _account(credential: GitCredential) -> str:
    return account_of(credential.password) if isinstance(credential, Password) else PLATFORM


async def _survey_of(source: Source, spec: RepoSpec, requested: list[str]) -> Survey:
    try:
        return await asyncio.to_thread(take_survey, source, spec, requested)
    except asyncio.CancelledError:
        if isinstance(source, Slow):  # Or its thread would hold up a shutdown.
            source.abandon()
        raise
