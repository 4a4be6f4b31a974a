"""What answering a call needs, with or without an HTTP server in front."""

from dataclasses import dataclass
from typing import Self

from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.usage import Usage
from gitmcp.embedding.background import BackgroundModel
from gitmcp.github.client import GitHubClient
from gitmcp.github.ledger import Ledger
from gitmcp.redis.atomic_store import AtomicStore
from gitmcp.redis.connection import RedisConnection
from gitmcp.replies.cache import ReplyCache
from gitmcp.settings import Settings
from gitmcp.stores.base import Store
from gitmcp.stores.factory import open_store

THREADS = 24
"""For searches and git, which block. Most of their time is spent outside Python's lock."""


@dataclass(frozen=True)
class Backend:
    """The connections and caches that one process shares."""

    settings: Settings
    redis: RedisConnection | None
    catalog: Catalog
    store: Store
    model: BackgroundModel
    github: GitHubClient
    cache: ReplyCache
    usage: Usage

    @classmethod
    def open(cls, settings: Settings, redis: RedisConnection | None) -> Self:
        return cls(
            settings,
            redis,
            Catalog(),
            open_store(settings),
            BackgroundModel(settings),
            GitHubClient(settings, Ledger(AtomicStore(redis))),
            ReplyCache(redis, settings.cache_bytes),
            Usage(redis, settings.data_dir / "usage.json"),
        )
