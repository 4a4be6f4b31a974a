"""Sharing a data folder between processes, for the sources that many have in common.

A lock lets one process make a snapshot, which the others then take over. The time of its file
tells when the source was last served, and so when its snapshots may go.
"""

import asyncio
import fcntl
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

KEPT_SECONDS = 90 * 24 * 3600
_TRY_EVERY = 0.05


class Claim:
    """On one resource's snapshots."""

    def __init__(self, data_dir: Path, prefix: str) -> None:
        self._file = data_dir / "claims" / prefix

    def renew(self) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(exist_ok=True)
            self._file.touch()

    @asynccontextmanager
    async def held(self, *, slow: bool) -> AsyncIterator[None]:
        """Vectors have a lock of their own, or an edit would wait for them. Where a file system
        has no locks, the work is only done twice.
        """
        with ExitStack() as stack:
            with suppress(OSError):
                lock = stack.enter_context(self._file.with_suffix(".vectors" * slow).open("a"))
                while True:
                    with suppress(BlockingIOError):
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        break
                    await asyncio.sleep(_TRY_EVERY)
            yield


def lapsed_claims(data_dir: Path) -> list[str]:
    """Removes them, and returns how their snapshots' names begin."""
    lapsed = []
    for file in (data_dir / "claims").glob("?" * 11):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                file.with_suffix(".vectors").unlink(missing_ok=True)
                file.unlink()
                lapsed.append(file.name)
    return lapsed
