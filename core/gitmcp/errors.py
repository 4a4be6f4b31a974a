"""Every failure that a person is meant to read.

The message is one line that names the cause and the remedy. The class name is a stable reason,
which reaches conditions and the JSON API. `permanent` marks what a retry cannot mend.
Each derives directly from `GitMcpError`, which is how `error_for` finds it by its reason.
"""

import logging
from typing import ClassVar

from pydantic import ValidationError


class GitMcpError(Exception):
    permanent: ClassVar[bool] = False

    @property
    def reason(self) -> str:
        return type(self).__name__


# What was given is wrong.


class InvalidInput(GitMcpError):
    """A source, manifest, setting or tool argument is wrong."""

    permanent = True


class InvalidSecret(GitMcpError):
    """A Secret is absent or holds no usable credential."""


# A tenant's rules turn it away.


class NoTenant(GitMcpError):
    permanent = True


class NamespaceClaimed(GitMcpError):
    permanent = True


class DuplicateRepository(GitMcpError):
    permanent = True


class RepositoryLimitReached(GitMcpError):
    permanent = True


class HostNotAllowed(GitMcpError):
    permanent = True


class PrivateInAnonymousTenant(GitMcpError):
    permanent = True


class UrlBlocked(GitMcpError):
    pass


# The source does not have it, or will not give it.


class RepositoryNotFound(GitMcpError):
    pass


class RefNotFound(GitMcpError):
    pass


class FileNotFound(GitMcpError):
    pass


class AuthenticationFailed(GitMcpError):
    pass


class SourceUnreachable(GitMcpError):
    pass


class QuotaSpent(GitMcpError):
    """GitHub's quota, or a tenant's share of it, is used up for now."""

    def __init__(self, message: str, retry_at: float = 0) -> None:
        super().__init__(message)
        self.retry_at = retry_at


class RepositoryTooLarge(GitMcpError):
    permanent = True


class NothingIndexed(GitMcpError):
    """The commit holds no file that is served."""


class PageTooLarge(GitMcpError):
    pass


# There is no snapshot to answer from.


class StillIndexing(GitMcpError):
    pass


class IndexingFailed(GitMcpError):
    """The indexer stopped for a cause that it could not name."""


class SnapshotMissing(GitMcpError):
    """The store has no whole, readable snapshot of that name."""


class NewerFormat(GitMcpError):
    """Stored data was written by a later release."""

    permanent = True


# The platform itself is in trouble.


class Unavailable(GitMcpError):
    """A part of the platform is away or overloaded."""


class StoreUnavailable(GitMcpError):
    pass


class ModelUnavailable(GitMcpError):
    pass


def no_such_repository(name: str) -> RepositoryNotFound:
    """The same words whether it is absent, private, or closed to this caller."""
    return RepositoryNotFound(
        f"No such repository here: {name}. Check the name, or ask for it to be served."
    )


def as_gitmcp_error(error: Exception) -> GitMcpError:
    """Whatever goes wrong with one repository must not end the work on the others."""
    if isinstance(error, GitMcpError):
        return error
    logging.getLogger(__name__).error("Indexing failed unexpectedly", exc_info=error)
    return IndexingFailed(f"Indexing stopped ({type(error).__name__}: {error}). It is tried again.")


def error_for(reason: str, message: str) -> GitMcpError:
    """Rebuild an error that crossed a process boundary as its reason and message."""
    known = {kind.__name__: kind for kind in GitMcpError.__subclasses__()}
    return known.get(reason, IndexingFailed)(message)


def describe_invalid(error: ValidationError) -> str:
    """One line naming each wrong field. Values are left out, since one may be a secret."""
    problems = []
    for problem in error.errors():
        field = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
        message = {
            "extra_forbidden": "no such field; check its spelling",
            "missing": "is required",
            "string_type": "must be a string; put it in quotes",
            "model_type": "must be a mapping of fields",
        }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        problems.append(f"{field.removeprefix('.')}: {message}" if field else message)
    return "; ".join(problems)
