"""Asking GitHub whether a repository may be served on demand, as seldom as will do."""

import asyncio

from cachetools import TTLCache

from gitmcp.control import on_demand
from gitmcp.errors import GitMcpError, no_such_repository
from gitmcp.github.client import GitHubClient
from gitmcp.github.ledger import QuotaConsumer
from gitmcp.github.repositories import Repository, look_up
from gitmcp.settings import Settings


class PublicRepositories:
    """Looks repositories up on GitHub, sharing requests and remembering misses."""

    def __init__(self, github: GitHubClient, settings: Settings) -> None:
        self._github, self._settings = github, settings
        self._misses: TTLCache[tuple[str, str], GitMcpError] = TTLCache(
            10_000, on_demand.MISS_REMEMBERED
        )
        # Many first calls make one request to GitHub.
        self._looks: TTLCache[tuple[str, str], asyncio.Task[Repository]] = TTLCache(1000, 5)

    async def look_up(self, tenant: str, name: str) -> Repository:
        """Raises for one that is absent, private or too large."""
        key = tenant, name.lower()
        if miss := self._misses.get(key):
            raise type(miss)(str(miss)) if miss.permanent else no_such_repository(name)
        look = self._looks.get(key)
        if look is None or look.done():
            look = self._looks[key] = asyncio.create_task(self._ask(tenant, name))
        return await asyncio.shield(look)

    async def _ask(self, tenant: str, name: str) -> Repository:
        found = await look_up(self._github, name, QuotaConsumer(tenant))
        try:
            if found is None:
                raise no_such_repository(name)
            on_demand.check_servable(found, name, self._settings)
        except GitMcpError as error:
            self._misses[tenant, name.lower()] = error
            raise
        return found
