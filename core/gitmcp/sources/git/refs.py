"""A repository's branches and tags, and finding the one that a person means."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Self

from gitmcp.errors import RefNotFound
from gitmcp.sources.base import Revision
from gitmcp.versions import matching_tag, newest_tags

COMMIT_PREFIX = re.compile(r"[0-9a-fA-F]{4,64}")
_QUALIFIER = re.compile(r"refs/(?:heads|tags)/|origin/")


def splits(tree: str) -> Iterator[tuple[str, str]]:
    """A `/tree/` URL runs a ref and a folder together. Each way to part them, the longest first."""
    qualifier = _QUALIFIER.match(tree)
    for written in (tree, tree[qualifier.end() :]) if qualifier else (tree,):
        segments = written.split("/")
        for length in range(len(segments), 0, -1):
            yield "/".join(segments[:length]), "/".join(segments[length:])


def split_among(tree: str, names: Container[str]) -> tuple[str, str] | None:
    return next((split for split in splits(tree) if split[0] in names), None)


@dataclass
class Refs:
    """The default branch, the branches and the tags, each with its commit."""

    head: Revision | None = None
    branches: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, listing: str) -> Self:
        """From the output of `git ls-remote --symref`."""
        refs, default_branch = cls(), ""
        for line in listing.split("\n"):
            value, _, name = line.partition("\t")
            if value.startswith("ref: "):
                if name == "HEAD":
                    default_branch = value.removeprefix("ref: refs/heads/")
            elif name == "HEAD":
                refs.head = Revision(value, default_branch)
            elif name.startswith("refs/heads/"):
                refs.branches[name.removeprefix("refs/heads/")] = value
            elif name.startswith("refs/tags/"):
                # The line for an annotated tag's commit follows the tag's own, and replaces it.
                refs.tags[name.removeprefix("refs/tags/").removesuffix("^{}")] = value
        if refs.head is None and len(refs.branches) == 1:
            [(branch, commit)] = refs.branches.items()
            refs.head = Revision(commit, branch)
        return refs

    def find(self, ref: str | None, package: str = "") -> Revision | None:
        """`package` picks among a monorepo's tags, such as `zod@4.0.0` and `docs@4.0.0`."""
        if ref is None or ref.partition("/")[0] == "HEAD":
            return self.head
        commits = self.branches | self.tags
        if ref.startswith(("refs/heads/", "origin/")):
            commits = self.branches
        elif ref.startswith("refs/tags/"):
            commits = self.tags
        if found := split_among(ref, commits):
            return Revision(commits[found[0]], found[0])
        tag = matching_tag(ref, self.tags, package)
        return Revision(self.tags[tag], tag) if tag else None

    def not_found(self, ref: str | None, url: str) -> RefNotFound:
        names = [*self.branches, *self.tags]
        if ref is None and not names:
            return RefNotFound(f"{url} has no commits yet. Commit something, or check the URL.")
        if ref is None:
            return RefNotFound(f"{url} has no default branch. Name one of: {', '.join(names[:5])}.")
        message = f"No branch, tag or commit {ref!r} in {url}."
        if self.head and self.head.ref:
            message += f" Its default branch is {self.head.ref!r}."
        if near := get_close_matches(ref, names, n=5):
            message += f" Similar: {', '.join(near)}."
        elif newest := newest_tags(self.tags, "", 5):
            message += f" Newest tags: {', '.join(newest)}."
        return RefNotFound(message)
