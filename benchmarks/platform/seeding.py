"""Many snapshots without many index runs: a few real ones, linked under many names."""

import os
import shutil
from pathlib import Path

from benchmarks.serving import GitMcp
from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.replication import CatalogPublisher
from gitmcp.indexing.task import pointer_to
from gitmcp.redis.connection import RedisConnection
from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.stores.embedded import EmbeddedStore


def index_once(sources: dict[str, Path], data: Path, **settings: str) -> list[PublishedSnapshot]:
    semantic = settings.get("model") != "none"
    with GitMcp(sources, data, **settings) as server:
        server.wait_until(0.5, state="ready", semantic=semantic)
    store = EmbeddedStore(data / "snapshots")
    manifests = [store.open(name).manifest for name in store.names()]
    return [pointer_to(manifest) for manifest in manifests if manifest.semantic == semantic]


def linked_as(
    name: str, snapshot: PublishedSnapshot, source: Path, data: Path
) -> PublishedSnapshot:
    shutil.copytree(
        source / "snapshots" / snapshot.name, data / "snapshots" / name, copy_function=os.link
    )
    return snapshot.model_copy(update={"name": name})


async def publish(catalog: Catalog, url: str) -> None:
    redis = RedisConnection(url)
    await CatalogPublisher(catalog, redis).flush()
    await redis.close()
