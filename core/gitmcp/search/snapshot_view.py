"""An open snapshot, with what is worth remembering about it between calls."""

from functools import cached_property

from gitmcp.api.model import ApiModel
from gitmcp.api.stored import INDEX_PATH
from gitmcp.parsing.formats import CONVERTIBLE, format_of
from gitmcp.snapshot import RESERVED, FileEntry, FileKind, Manifest
from gitmcp.sources.site.origins import Origins
from gitmcp.sources.symlinks import resolve_links
from gitmcp.stores.base import Snapshot


class SnapshotView:
    """A snapshot with its files, folders and links worked out once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @property
    def manifest(self) -> Manifest:
        return self.snapshot.manifest

    @cached_property
    def files(self) -> dict[str, FileEntry]:
        return {e.path: e for e in self._entries if not e.path.startswith(RESERVED)}

    @cached_property
    def folders(self) -> frozenset[str]:
        found = {""}
        for path in self.files:
            while (path := path.rpartition("/")[0]) not in found:
                found.add(path)
        return frozenset(found)

    @cached_property
    def unsearched(self) -> list[FileEntry]:
        return [e for e in self.files.values() if e.kind in (FileKind.DATA, FileKind.SKIPPED)]

    @cached_property
    def origins(self) -> Origins | None:
        """Only a site's snapshot has them."""
        return Origins.of(self.snapshot)

    @cached_property
    def api(self) -> ApiModel | None:
        """None for a snapshot that an earlier release made."""
        if INDEX_PATH not in self._reserved:
            return None
        return ApiModel(self.snapshot.read, self.manifest.repository, self.manifest.cited_version)

    def is_converted(self, path: str) -> bool:
        """The name is asked first, which spares most searches the list of every file."""
        return format_of(path) in CONVERTIBLE and self.files[path].kind is FileKind.CONVERTED

    def locate(self, path: str) -> str | None:
        """The file or folder that a path leads to, through any links."""
        real = resolve_links(path, self._links)
        return real if real in self.files or real in self.folders else None

    def record(self, path: str) -> str:
        """A reserved file's text, or nothing. A server is slow to confirm that one is absent."""
        return (self.snapshot.read(path) or "") if path in self._reserved else ""

    @cached_property
    def _reserved(self) -> frozenset[str]:
        return frozenset(e.path for e in self._entries if e.path.startswith(RESERVED))

    @cached_property
    def _entries(self) -> list[FileEntry]:
        return self.snapshot.files()

    @cached_property
    def _links(self) -> dict[str, str]:
        # A stored link's target is given from the root, and `resolve_links` starts beside the link.
        return {
            path: "../" * path.count("/") + entry.detail
            for path, entry in self.files.items()
            if entry.kind is FileKind.LINK
        }
