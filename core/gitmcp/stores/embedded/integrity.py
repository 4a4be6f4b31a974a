"""Noticing that a snapshot's files are no longer as they were written."""

import json
import os
import threading
import zlib
from pathlib import Path

from cachetools import LRUCache

from gitmcp.stores.embedded import layout

_SEALED = (layout.MANIFEST, layout.DATABASE, layout.VECTORS)

# Reading every byte is done once; after that, a file's size and time tell of any change.
_verified: LRUCache[tuple[object, ...], bool] = LRUCache(20_000)
_lock = threading.Lock()


def write_checksums(folder: Path) -> None:
    (folder / layout.CHECKSUMS).write_text(json.dumps(_checksums(folder)), "utf-8")


class ChecksumVerifier:
    """Raises ValueError for a snapshot that is damaged."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = [str(folder / name) for name in _SEALED]
        self._as_opened = self._state()
        with _lock:
            known = _verified.get((folder, self._as_opened))
        if not known:
            self._verify(self._as_opened)

    def check(self) -> None:
        if (state := self._state()) != self._as_opened:
            self._verify(state)
            self._as_opened = state

    def _verify(self, state: object) -> None:
        if json.loads((self._folder / layout.CHECKSUMS).read_bytes()) != _checksums(self._folder):
            raise ValueError("a checksum differs")
        with _lock:
            _verified[self._folder, state] = True

    def _state(self) -> tuple[tuple[int, int], ...]:
        return tuple([(s.st_size, s.st_mtime_ns) for s in map(os.stat, self._files)])


def _checksums(folder: Path) -> dict[str, int]:
    sums = dict.fromkeys(_SEALED, 0)
    for name in sums:
        with (folder / name).open("rb") as stream:
            while block := stream.read(1 << 20):
                sums[name] = zlib.crc32(block, sums[name])
    return sums
