"""Reading a source's tree: each file read, linked or skipped."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from gitmcp.analysis.file_roles import Roles
from gitmcp.analysis.skip_rules import Skip, SkipRules
from gitmcp.errors import RepositoryTooLarge
from gitmcp.parsing.formats import Format, format_of
from gitmcp.parsing.specs.openapi import has_openapi_suffix, may_be_openapi
from gitmcp.resources.repo import RepoSpec
from gitmcp.settings import Settings
from gitmcp.snapshot import FileEntry, FileKind, Role
from gitmcp.sources.base import Tree, TreeFile
from gitmcp.sources.symlinks import resolve_links
from gitmcp.text.decoding import decode

MAX_PATH = 1000
_ALLOWANCE = 10
"""Times the limit for a file. Most of a notebook's or a PDF's bytes are images, which are dropped,
and an OpenAPI description is a whole manual in one file."""


@dataclass(frozen=True)
class ReadFile:
    """A file's entry, and its text unless it is skipped or a link."""

    entry: FileEntry
    text: str | None = None


class TreeReader:
    """Walks a tree, applying the limits and the skip rules."""

    def __init__(self, tree: Tree, spec: RepoSpec, settings: Settings) -> None:
        files = tree.files
        if len(files) > settings.max_files:
            raise RepositoryTooLarge(
                f"{spec.repository} has {len(files):,} files, and the limit is "
                f"{settings.max_files:,}. Raise GITMCP_MAX_FILES."
            )
        self._tree = tree
        self._max_bytes = settings.max_file_bytes
        self._files = {file.path: file for file in sorted(files, key=lambda file: file.path)}
        self.rules = (
            SkipRules.for_packages()
            if spec.package
            else SkipRules(spec.include, spec.exclude, self._small_text(".gitattributes"))
        )
        self._allowance_left = limit = settings.max_text_mb * 1_000_000
        # Nearly every repository is cleared by the first sum, which asks no rule.
        if (
            sum(f.size for f in files) > limit
            and sum(f.size for f in files if self._is_counted(f)) > limit
        ):
            raise RepositoryTooLarge(
                f"{spec.repository} has more than {settings.max_text_mb:,} MB of files to index. "
                "Narrow it with include or exclude, or raise GITMCP_MAX_TEXT_MB."
            )
        self.roles = Roles(self._files)
        self._links = {
            path: self._small_text(path) for path, file in self._files.items() if file.is_link
        }

    def __len__(self) -> int:
        return len(self._files)

    @property
    def warning(self) -> str:
        if not self._files:
            return "The source holds no file. Check its path or URL, and its ref."
        return self.rules.warning(self._files)

    def walk(
        self, read_files: Callable[[Iterable[TreeFile]], Iterable[ReadFile]]
    ) -> Iterator[ReadFile]:
        """Links come last, since only then is it known which of their targets were kept."""
        kept: set[str] = set()
        for read in read_files(file for file in self._files.values() if not file.is_link):
            path = read.entry.path if read.text is not None else ""
            while path and path not in kept:
                kept.add(path)
                path = path.rpartition("/")[0]
            yield read
        for path in self._links:
            yield self._link(path, kept)

    def skip_by_entry(self, file: TreeFile) -> Skip | None:
        """As far as its name and size tell."""
        if file.skip:
            return Skip(file.skip)
        if file.is_submodule:
            return Skip.SUBMODULE
        if skip := self.rules.by_name(file.path):
            return skip
        kind = format_of(file.path)
        if kind is Format.PDF and self.roles.of(file.path) is Role.TEST:
            return Skip.BINARY
        may_be_large = kind in (Format.NOTEBOOK, Format.PDF) or has_openapi_suffix(file.path)
        limit = self._max_bytes * (_ALLOWANCE if may_be_large else 1)
        return Skip.OVERSIZED if file.size > limit or len(file.path) > MAX_PATH else None

    def content_of(self, file: TreeFile) -> str | bytes | Skip:
        """A PDF's bytes, and any other file's text."""
        if skip := self.skip_by_entry(file):
            return skip
        try:
            raw = self._tree.read(file)
            if format_of(file.path) is Format.PDF and not raw.startswith(b"version https:"):
                return raw
            is_large_data = file.size > self._max_bytes and has_openapi_suffix(file.path)
            if is_large_data and b"openapi" not in raw and b"swagger" not in raw:
                return Skip.OVERSIZED
            text = decode(raw)
        except (OSError, ValueError):
            return Skip.UNREADABLE
        return Skip.BINARY if text is None else self.rules.by_content(file.path, text) or text

    def has_room_for(self, path: str, text: str) -> bool:
        """Large descriptions are not known by their entries, so they are counted as they come."""
        if len(text) <= self._max_bytes:
            return True
        if len(text) > self._allowance_left or not may_be_openapi(path, text):
            return False
        self._allowance_left -= len(text)
        return True

    def real_path(self, path: str) -> str | None:
        return resolve_links(path, self._links)

    def file_at(self, path: str) -> TreeFile:
        return self._files[path]

    def _is_counted(self, file: TreeFile) -> bool:
        is_text = file.size <= self._max_bytes and format_of(file.path) is not Format.PDF
        return is_text and not self.rules.by_name(file.path)

    def _link(self, path: str, kept: set[str]) -> ReadFile:
        """A link opens only what the snapshot holds anyway, so never a secret or excluded file."""
        if skip := self.rules.by_name(path):
            return skipped(path, skip)
        target = resolve_links(path, self._links) if self._links[path] else None
        if target not in kept:
            return skipped(path, Skip.BROKEN_LINK)
        return ReadFile(FileEntry(path, FileKind.LINK, self.roles.of(path), detail=target))

    def _small_text(self, path: str) -> str:
        file = self._files.get(path)
        if file is None or file.size > 100_000:
            return ""
        try:
            return decode(self._tree.read(file)) or ""
        except OSError:
            return ""


def skipped(path: str, skip: str) -> ReadFile:
    return ReadFile(FileEntry(path, FileKind.SKIPPED, detail=skip))
