"""Following the manifests as they are edited, so that a removed key stops working at once."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gitmcp.errors import GitMcpError
from gitmcp.settings import Settings
from gitmcp_gateway.standalone.declarations import Declarations, declare, is_implied
from gitmcp_gateway.standalone.manifests import manifest_files

log = logging.getLogger(__name__)

T = TypeVar("T")

_POLL = 0.25


class ManifestWatcher:
    """Polls the manifest files, and applies each change that is valid."""

    def __init__(
        self, sources: Sequence[str], manifests: Sequence[Path], settings: Settings
    ) -> None:
        self._given = sources, manifests, settings
        self._applied = self._state()
        self.current = declare(*self._given)
        self._default_was_declared = False
        self._confirmed = time.monotonic()
        # Its own, since searches on a stalled store can hold every shared one.
        self._thread = ThreadPoolExecutor(1, "manifests")

    @property
    def age(self) -> float:
        """Seconds since the manifests were seen to say what is in force."""
        return time.monotonic() - self._confirmed if self._given[1] else 0

    async def watch(self, apply: Callable[[Declarations], None]) -> None:
        seen = tried = self._applied
        while self._given[1]:
            await asyncio.sleep(_POLL)
            looked = time.monotonic()
            earlier, seen = seen, await self._off_loop(self._state)
            # An editor may be halfway through saving, so a change must hold still first.
            if seen == earlier != tried:
                tried = seen
                try:
                    self.current = await self._off_loop(self._read_again)
                except GitMcpError as error:
                    log.error(
                        "%s The manifests as last read stay in force. Tenants that need a key "
                        "close in %s.",
                        str(error).rstrip(".") + ".",
                        self._given[2].access_max_age,
                    )
                else:
                    apply(self.current)
                    self._applied = seen
                    log.info("Read the manifests again")
            if seen == self._applied:
                self._confirmed = looked

    async def _off_loop(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _read_again(self) -> Declarations:
        sources, manifests, settings = self._given
        self._default_was_declared |= not any(map(is_implied, self.current.tenants))
        # What has been deleted declares nothing, so its keys die with it.
        left = [path for path in manifests if self._state([path])]
        return declare(sources, left, settings, default_was_declared=self._default_was_declared)

    def _state(self, paths: Sequence[Path] = ()) -> list[object]:
        state: list[object] = []
        for path in paths or self._given[1]:
            with suppress(OSError, GitMcpError):
                for file in manifest_files([path]):
                    with suppress(OSError):
                        status = file.stat()
                        state.append((file, status.st_ino, status.st_size, status.st_ctime_ns))
        return state
