"""The folder of snapshots."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gitmcp.errors import SnapshotMissing, StoreUnavailable
from gitmcp.snapshot import Corpus
from gitmcp.stores.embedded import layout
from gitmcp.stores.embedded.reader import EmbeddedSnapshot
from gitmcp.stores.embedded.writer import EmbeddedWriter
from gitmcp.stores.term_filter import TermFilter


class EmbeddedStore:
    """A `Store` in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def create(self, name: str) -> EmbeddedWriter:
        return EmbeddedWriter(self._path(name))

    def open(self, name: str) -> EmbeddedSnapshot:
        return EmbeddedSnapshot(self._path(name))

    def names(self) -> list[str]:
        try:
            found = {path.name.removesuffix(layout.UNFINISHED) for path in self._folder.iterdir()}
        except FileNotFoundError:
            return []
        except OSError as error:
            raise self._unavailable(error) from error
        return sorted(filter(_is_name, found))

    def filters(self, names: Sequence[str], corpus: Corpus) -> dict[str, TermFilter]:
        found = {}
        for name in filter(_is_name, names):
            with suppress(OSError):
                stored = (self._folder / name / layout.FILTERS[corpus]).read_bytes()
                if parsed := TermFilter.parse(stored):
                    found[name] = parsed
        return found

    def delete(self, name: str) -> None:
        finished = self._path(name)
        unfinished = finished.with_name(name + layout.UNFINISHED)
        try:
            # Unpublished first, so that no reader opens half of it.
            with suppress(FileNotFoundError):
                finished.rename(unfinished)
            with suppress(FileNotFoundError):
                shutil.rmtree(unfinished)
        except OSError as error:
            raise self._unavailable(error) from error

    def deactivate(self, name: str) -> None:
        """A folder at rest holds no memory."""

    def close(self) -> None:
        """Each snapshot closes its own files."""

    def _path(self, name: str) -> Path:
        if not _is_name(name):
            raise SnapshotMissing(f"{name!r} is not a snapshot's name.")
        return self._folder / name

    def _unavailable(self, error: OSError) -> StoreUnavailable:
        return StoreUnavailable(
            f"Cannot use {self._folder}: {error.strerror}. Check the data folder's permissions."
        )


def _is_name(name: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) is not None
