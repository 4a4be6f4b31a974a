"""Git repositories as sources. Objects are read from git itself; nothing is ever checked out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from gitmcp.errors import RefNotFound, SourceUnreachable
from gitmcp.sources.base import Revision, Tree, TreeFile
from gitmcp.sources.credentials import AmbientCredential, GitCredential
from gitmcp.sources.git.errors import cause_in, explain
from gitmcp.sources.git.git_process import LONGEST_LISTING, Git, GitFailed, git_for
from gitmcp.sources.git.partial import PartialTree
from gitmcp.sources.git.redirects import is_redirect, moved_within_host
from gitmcp.sources.git.refs import COMMIT_PREFIX, Refs
from gitmcp.versions import commit_in_pseudo_version

_LINK_MODE = b"120000"
_NO_FILES = "--filter=blob:none"
_WANTED_REFS = ("HEAD", "refs/heads/*", "refs/tags/*")


class GitRepository(ABC):
    """What remote and local repositories share: resolving a ref, and reading a tree."""

    def __init__(self, url: str, timeout: float) -> None:
        self._url = url
        self.name = url.rstrip("/").rpartition("/")[2].removesuffix(".git")
        self._timeout = timeout
        self._full_commits: dict[str, str] = {}

    @abstractmethod
    def refs(self) -> Refs: ...

    @abstractmethod
    def _expand(self, prefix: str, refs: Refs) -> str | None:
        """The commit whose id begins so."""

    def resolve(self, ref: str | None, refs: Refs | None = None) -> Revision:
        refs = refs or self.refs()
        if found := refs.find(ref, self.name):
            return found
        prefix = commit_in_pseudo_version(ref or "") or (ref or "").split("/")[0].lower()
        if COMMIT_PREFIX.fullmatch(prefix) and (
            commit := self._full_commits.get(prefix) or self._expand(prefix, refs)
        ):
            self._full_commits[prefix] = commit
            return Revision(commit)
        raise refs.not_found(ref, self._url)

    def _commit_in(self, git: Git, git_dir: str, prefix: str) -> str | None:
        try:
            found = git.run(
                git_dir, "rev-parse", "--verify", f"{prefix}^{{commit}}", timeout=self._timeout
            )
        except GitFailed:
            return None
        return found.decode().strip()

    @contextmanager
    def _tree(self, git: Git, git_dir: str, commit: str) -> Iterator[Tree]:
        listing = git.run(git_dir, "ls-tree", "-rlz", "--full-tree", commit, timeout=self._timeout)
        with git.start(git_dir, "cat-file", "--batch") as objects:
            assert objects.stdin and objects.stdout
            yield _GitTree(listing, objects.stdin, objects.stdout)


class RemoteRepository(GitRepository):
    """A repository on a host, of which one commit is fetched at a time."""

    def __init__(
        self, url: str, credential: GitCredential, timeout: float, max_bytes: int, pinned: str = ""
    ) -> None:
        super().__init__(url, timeout)
        self._max_bytes, self._pinned = max_bytes, pinned
        self._credential = credential

    def refs(self) -> Refs:
        with self._git() as git:
            timeout = min(self._timeout, LONGEST_LISTING)
            listing = self._ask(git, ("ls-remote", "--symref"), _WANTED_REFS, timeout)
        return Refs.parse(listing.decode(errors="replace"))

    @contextmanager
    def checkout(self, revision: Revision) -> Iterator[Tree]:
        with (
            self._git() as git,
            self._tree(git, self._fetched(git, revision), revision.commit) as tree,
        ):
            yield tree

    @contextmanager
    def partial_checkout(self, revision: Revision) -> Iterator[PartialTree]:
        """For a few files of what may be a very large repository."""
        with self._git() as git:
            git_dir = self._fetched(git, revision, _NO_FILES)
            options = "-c", "fetch.negotiationAlgorithm=noop", git_dir
            fetch = *options, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", _NO_FILES
            yield PartialTree(
                git, git_dir, revision.commit, lambda ids: self._ask(git, fetch, ids, self._timeout)
            )

    def _fetched(self, git: Git, revision: Revision, *options: str) -> str:
        git_dir = self._new_repository(git, sha256=len(revision.commit) == 64)
        fetch = (git_dir, "fetch", "--quiet", "--no-tags", "--depth=1", *options)
        try:
            self._ask(git, fetch, (revision.commit,), self._timeout)
        except RefNotFound:
            if not revision.ref:
                raise
            # Servers on the older protocol hand out only what a ref names.
            self._ask(git, fetch, (revision.ref,), self._timeout)
            if not self._commit_in(git, git_dir, revision.commit):
                raise
        return git_dir

    def _expand(self, prefix: str, refs: Refs) -> str | None:
        tips = [*refs.branches.values(), *refs.tags.values()]
        whole = len(tips[0]) if tips else 40
        if len(prefix) >= whole:
            return prefix if len(prefix) == whole else None
        # No server looks up an abbreviation, so fetch the history without its files.
        with self._git() as git:
            git_dir = self._new_repository(git, sha256=whole == 64)
            fetch = (git_dir, "fetch", "--quiet", "--filter=tree:0")
            everything = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
            self._ask(git, fetch, everything, self._timeout)
            return self._commit_in(git, git_dir, prefix)

    def _new_repository(self, git: Git, *, sha256: bool) -> str:
        folder = str(git.scratch / "objects.git")
        hashing = f"--object-format={'sha256' if sha256 else 'sha1'}"
        git.run("init", "--quiet", "--bare", "--template=", hashing, folder, timeout=self._timeout)
        return _git_dir(folder)

    def _ask(
        self, git: Git, command: tuple[str, ...], refs: tuple[str, ...], timeout: float
    ) -> bytes:
        try:
            return git.run(
                *command, "--", self._url, *refs, timeout=timeout, max_bytes=self._max_bytes
            )
        except GitFailed as failure:
            if not is_redirect(str(failure)):
                raise explain(str(failure), self._url, self._credential) from None
        moved = moved_within_host(self._url, self._credential, self._pinned)
        try:
            return git.run(*command, "--", moved, *refs, timeout=timeout, max_bytes=self._max_bytes)
        except GitFailed as failure:
            raise explain(str(failure), self._url, self._credential) from None

    @contextmanager
    def _git(self) -> Iterator[Git]:
        try:
            with git_for(self._url, self._credential, self._pinned) as git:
                yield git
        except GitFailed as failure:
            raise explain(str(failure), self._url, self._credential) from None


class LocalRepository(GitRepository):
    """A repository on this machine, read in place."""

    @staticmethod
    def is_at(folder: Path) -> bool:
        try:
            bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
            return bare or (folder / ".git").exists()
        except OSError:
            return False

    @property
    def _git_dir(self) -> str:
        """Naming it skips git's check of its owner, which listing the refs has already made."""
        inner = Path(self._url, ".git")
        return _git_dir(str(inner) if inner.exists() else self._url)

    def refs(self) -> Refs:
        with self._git() as git:
            listing = git.run("ls-remote", "--symref", "--", self._url, timeout=self._timeout)
        # A clone knows its origin's branches too; its own come later in the listing, and win.
        lines = listing.decode(errors="replace").split("\n")
        of_origin = [
            line.replace("\trefs/remotes/origin/", "\trefs/heads/")
            for line in lines
            if "\trefs/remotes/origin/" in line and not line.endswith("/HEAD")
        ]
        return Refs.parse("\n".join(of_origin + lines))

    @contextmanager
    def checkout(self, revision: Revision) -> Iterator[Tree]:
        with self._git() as git, self._tree(git, self._git_dir, revision.commit) as tree:
            yield tree

    def has_uncommitted_changes(self) -> bool:
        if not Path(self._url, ".git").exists():
            return False
        status = "--no-optional-locks", "-C", self._url, "status", "--porcelain"
        with suppress(SourceUnreachable), self._git() as git:
            return bool(git.run(*status, "--ignore-submodules", timeout=LONGEST_LISTING))
        return False

    def _expand(self, prefix: str, refs: Refs) -> str | None:
        with self._git() as git:
            return self._commit_in(git, self._git_dir, prefix)

    @contextmanager
    def _git(self) -> Iterator[Git]:
        try:
            with git_for(self._url, AmbientCredential()) as git:
                yield git
        except GitFailed as failure:
            raise SourceUnreachable(
                f"Source unreachable: git cannot read {self._url} ({cause_in(str(failure))}). "
                "Check that `git log` works there."
            ) from None


class _GitTree:
    def __init__(self, listing: bytes, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies
        self.files = []
        for row in filter(None, listing.split(b"\0")):
            facts, _, path = row.partition(b"\t")
            mode, kind, object_id, size = facts.split()
            name = path.decode(errors="backslashreplace")
            length, is_link = int(size) if size.isdigit() else 0, mode == _LINK_MODE
            self.files.append(
                TreeFile(name, length, is_link, object_id.decode(), kind == b"commit")
            )

    def read(self, file: TreeFile) -> bytes:
        stopped = SourceUnreachable("Source unreachable: git stopped while reading. Try again.")
        try:
            self._requests.write(file.object_id.encode() + b"\n")
            self._requests.flush()
        except BrokenPipeError:
            raise stopped from None
        match self._replies.readline().split():
            case [_, b"blob", size]:
                content = self._replies.read(int(size) + 1)
                if len(content) > int(size):
                    return content[:-1]
            case [_, b"missing"]:
                raise FileNotFoundError(file.path)
        raise stopped


def _git_dir(folder: str) -> str:
    """Not `-C`, which a user's `safe.bareRepository` setting refuses for a bare repository."""
    return f"--git-dir={folder}"
