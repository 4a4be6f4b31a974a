"""How often, and when last, each repository was called: for badges, and to tell what is idle."""

import json
import logging
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from gitmcp.redis.connection import RedisConnection, RedisUnavailable

log = logging.getLogger(__name__)

_CALLS, _LAST = "gitmcp:usage:calls", "gitmcp:usage:last"
_FILE_FORMAT = 1


def _key(tenant: str, repository: str) -> str:
    return f"{tenant}/{repository.lower()}"


class Usage:
    """Counts in memory, and on `sync` merges with Redis or, without one, with a file."""

    def __init__(self, redis: RedisConnection | None, file: Path | None = None) -> None:
        self._redis = redis
        self._file = None if redis else file
        self._unsent: Counter[str] = Counter()
        self._calls: Counter[str] = Counter()
        self._last: dict[str, float] = {}
        self._read_file()

    def count(self, tenant: str, repository: str) -> None:
        self._unsent[_key(tenant, repository)] += 1
        self._last[_key(tenant, repository)] = time.time()

    def last_call(self, tenant: str, repository: str) -> float:
        return self._last.get(_key(tenant, repository), 0)

    def last_calls(self) -> list[tuple[str, str, float]]:
        """Each tenant and repository that was ever called, and when last."""
        return [(*key.partition("/")[::2], when) for key, when in self._last.items()]

    async def calls(self, tenant: str, repository: str) -> int:
        key = _key(tenant, repository)
        if self._redis:
            with suppress(RedisUnavailable):
                async with self._redis.use() as redis:
                    if counted := await redis.zscore(_CALLS, key):
                        self._calls[key] = int(counted)
                    else:  # Anyone may ask for any name, so those without calls take no room.
                        self._calls.pop(key, None)
        return self._calls[key] + self._unsent[key]

    async def sync(self) -> None:
        sending = self._unsent.copy()
        if not sending:
            return
        if self._redis is None:
            self._read_file()  # Another server may share the data folder.
            self._calls += sending
            self._write_file()
        else:
            try:
                async with self._redis.use() as redis:
                    batch = redis.pipeline().zadd(
                        _LAST, {k: self._last[k] for k in sending}, gt=True
                    )
                    for key, count in sending.items():
                        batch.zincrby(_CALLS, count, key)
                    await batch.execute()
            except RedisUnavailable:
                return
        self._unsent -= sending

    async def mirror(self) -> None:
        """For the operator: learns all that gateways counted, and restores it to an empty Redis."""
        assert self._redis
        async with self._redis.use() as redis:
            for key, known in ((_CALLS, self._calls), (_LAST, self._last)):
                stored = dict(await redis.zrange(key, 0, -1, withscores=True))
                if lost := {name: n for name, n in known.items() if n > stored.get(name, 0)}:
                    await redis.zadd(key, lost, gt=True)
                for name, number in (stored | lost).items():
                    known[name] = int(number)

    async def forget(self, tenant: str, repository: str) -> None:
        key = _key(tenant, repository)
        for known in (self._calls, self._last, self._unsent):
            known.pop(key, None)
        self._write_file()
        if self._redis:
            with suppress(RedisUnavailable):
                async with self._redis.use() as redis:
                    await redis.pipeline().zrem(_CALLS, key).zrem(_LAST, key).execute()

    def _read_file(self) -> None:
        if self._file is None:
            return
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(self._file.read_bytes())
            if stored["format"] > _FILE_FORMAT:
                log.warning("%s is from a later release, and is left as it is.", self._file)
                self._file = None
                return
            self._calls = Counter(stored["calls"])
            for key, when in stored["last"].items():
                self._last[key] = max(when, self._last.get(key, 0))

    def _write_file(self) -> None:
        if self._file is None:
            return
        draft = self._file.with_suffix(f".{os.getpid()}")
        with suppress(OSError):  # A full disk must not fail calls for the sake of a count.
            stored = {"format": _FILE_FORMAT, "calls": self._calls, "last": self._last}
            draft.write_text(json.dumps(stored), "utf-8")
            draft.replace(self._file)
