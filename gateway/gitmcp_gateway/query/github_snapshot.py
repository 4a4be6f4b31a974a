"""Reading a public repository through GitHub's API, while its first snapshot is being made."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import quote

from gitmcp.analysis.file_roles import Roles, is_test_data
from gitmcp.analysis.skip_rules import Skip, SkipRules, unreadable
from gitmcp.errors import RefNotFound, StillIndexing
from gitmcp.github.client import GitHubClient
from gitmcp.github.ledger import QuotaConsumer
from gitmcp.github.repositories import Repository, found
from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.parsing.formats import CONVERTIBLE, Format, format_of, is_document
from gitmcp.parsing.outline import MalformedFile
from gitmcp.replies.skipped_files import not_served
from gitmcp.settings import Settings
from gitmcp.snapshot import FileEntry, FileKind, Manifest, Vector
from gitmcp.sources.symlinks import resolve_links
from gitmcp.stores.base import Hit, Lexical, Nearest, Searchable
from gitmcp.text.decoding import decode
from gitmcp.text.fencing import inline
from gitmcp.text.lines import count_lines
from gitmcp.text.secret_masking import mask_secrets

UNCOUNTED = -1
_LINK_MODE = "120000"
_RULES = SkipRules((), (), "")
_LINKS_READ = 3
"""Each costs a request, so only those that could be the entry document are followed."""


class GitHubSnapshot(Searchable):
    """Lists and reads like a snapshot, by the same rules, but cannot be searched.

    A file is `load`ed on the event loop before a reply, which blocks, reads it.
    """

    def __init__(
        self, github: GitHubClient, consumer: QuotaConsumer, name: str, manifest: Manifest
    ) -> None:
        self._github, self._spender, self._name = github, consumer, name
        self.manifest = manifest
        self._entries: dict[str, FileEntry] = {}
        self._blobs: dict[str, str] = {}
        self._texts: dict[str, str] = {}

    @classmethod
    async def open(
        cls,
        github: GitHubClient,
        consumer: QuotaConsumer,
        repository: Repository,
        shown_as: str,
        ref: str | None,
        settings: Settings,
    ) -> "GitHubSnapshot":
        name, ref = repository.full_name, ref or repository.default_branch
        if {".", ".."} & set(ref.split("/")):
            raise RefNotFound(f"{inline(ref, 60)} is no branch, tag or commit.")
        answer = await github.request(
            f"/repos/{name}/commits/{quote(ref)}", consumer, accept="application/vnd.github.sha"
        )
        commit = answer.body.decode("ascii", "replace").strip()
        if not found(answer) or not commit.isalnum():
            raise StillIndexing(f"Still indexing {shown_as}. Try again in a few seconds.")
        manifest = Manifest(
            name="",
            repository=shown_as,
            commit=commit,
            ref=ref,
            created=datetime.now(UTC),
            analyser=0,
        )
        snapshot = cls(github, consumer, name, manifest)
        await snapshot._list(settings)
        return snapshot

    async def load(self, path: str) -> None:
        entry = self._entries.get(path)
        if entry is None or entry.kind is FileKind.SKIPPED:
            return
        raw = await self._blob(path)
        if format_of(path) is Format.PDF:
            entry, text = await _converted(entry, raw)
        elif (decoded := decode(raw)) is None or (skip := _RULES.by_content(path, decoded)):
            raise not_served(path, Skip.BINARY if decoded is None else str(skip))
        elif format_of(path) in CONVERTIBLE and not is_test_data(path, entry.role):
            entry, text = await _converted(entry, decoded)
        else:
            text = decoded
        self._texts[path] = mask_secrets(text)
        self._entries[path] = replace(entry, lines=count_lines(text))

    def files(self) -> list[FileEntry]:
        return [entry for _, entry in sorted(self._entries.items())]

    def read(self, path: str) -> str | None:
        return self._texts.get(path)

    def read_many(self, paths: Sequence[str]) -> dict[str, str]:
        return {path: self._texts[path] for path in paths if path in self._texts}

    def search(self, requests: Sequence[Lexical | Nearest]) -> list[list[Hit]]:
        return [[] for _ in requests]

    def vectors(self) -> dict[str, Vector]:
        return {}

    async def _list(self, settings: Settings) -> None:
        path = f"/repos/{self._name}/git/trees/{self.manifest.commit}?recursive=1"
        answer = await self._github.request(path, self._spender)
        if not found(answer) or (listing := answer.json()).get("truncated"):
            raise StillIndexing(f"Still indexing {self.manifest.repository}. Try again shortly.")
        blobs = {item["path"]: item for item in listing["tree"] if item["type"] == "blob"}
        self._blobs = {path: item["sha"] for path, item in blobs.items()}
        roles, links = Roles(blobs), []
        for path in (item["path"] for item in listing["tree"] if item["type"] == "commit"):
            self._entries[path] = FileEntry(path, FileKind.SKIPPED, detail=Skip.SUBMODULE)
        for path, item in blobs.items():
            too_large = item.get("size", 0) > settings.max_file_bytes
            if skip := _RULES.by_name(path) or (too_large and Skip.OVERSIZED):
                self._entries[path] = FileEntry(path, FileKind.SKIPPED, detail=skip)
            elif item["mode"] == _LINK_MODE:
                links.append(path)
            else:
                kind = FileKind.DOCS if is_document(path) else FileKind.CODE
                self._entries[path] = FileEntry(path, kind, roles.of(path), UNCOUNTED)
        entry_links = [path for path in links if "/" not in path and is_document(path)]
        for path in entry_links[:_LINKS_READ]:
            target = resolve_links(path, {path: decode(await self._blob(path)) or "/"})
            if target in self._entries and self._entries[target].kind is FileKind.DOCS:
                self._entries[path] = FileEntry(path, FileKind.LINK, detail=target)

    async def _blob(self, path: str) -> bytes:
        answer = await self._github.request(
            f"/repos/{self._name}/git/blobs/{self._blobs[path]}",
            self._spender,
            accept="application/vnd.github.raw+json",
        )
        if not found(answer):
            raise StillIndexing(f"Still indexing {self.manifest.repository}. Try again shortly.")
        return answer.body


async def _converted(entry: FileEntry, content: str | bytes) -> tuple[FileEntry, str]:
    from gitmcp.indexing.analysis_cache import from_record

    path = entry.path
    try:
        made = await asyncio.to_thread(PARSER_SANDBOX.analyse, path, content, entry.role, None)
    except MalformedFile as cause:
        raise not_served(path, unreadable(cause)) from None
    return from_record(made.record, path, made.text)[0], made.text
