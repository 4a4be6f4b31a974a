"""Checking a caller's code: parsing it in a child process, and loading the models that it needs."""

import asyncio
import posixpath
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import msgspec

from gitmcp.api.model import ApiModel
from gitmcp.checking.check import Check
from gitmcp.checking.findings import Outcome
from gitmcp.checking.libraries import Loaded, Provider
from gitmcp.checking.uses import Uses
from gitmcp.checking.worker import uses_in
from gitmcp.errors import GitMcpError, InvalidInput, SnapshotMissing, StillIndexing
from gitmcp.indexing.parser_sandbox import ParserSandbox
from gitmcp.projects.dependency import Dependency
from gitmcp.sources.packages.locked import LockedProject
from gitmcp.sources.packages.names import Written, types_package
from gitmcp.text.fencing import inline
from gitmcp_gateway.caller import Caller
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.query.repo_resolver import ResolvedSnapshot
from gitmcp_gateway.query.service import QueryService

_PARSER = ParserSandbox()
_DECODER = msgspec.json.Decoder(Uses)
_ROUNDS = 8
"""Each loads what the last one's libraries import in turn."""
_MOST_GUESSES, _AT_ONCE = 30, 8


def parsed(path: str, code: str) -> Uses:
    """It blocks. Only the path's suffix goes to the child, whose failures are logged by path."""
    name = f"code{posixpath.splitext(path)[1]}"
    if (reply := _PARSER.call(uses_in, name, code)) is None:
        raise InvalidInput("The parser gave up on this code. Check it in smaller parts.")
    return _DECODER.decode(reply)


def model_of(queries: QueryService, found: ResolvedSnapshot) -> ApiModel:
    """It blocks."""
    if (model := queries.view(found.snapshot).api) is None:
        raise StillIndexing(
            f"Still indexing {found.record.name}: an earlier release indexed it without an API "
            "model. Try again once it is indexed anew."
        )
    return model


class CodeChecker:
    """For one call. `is_local` tells whether a file's import is the project's own module."""

    def __init__(
        self,
        queries: QueryService,
        caller: Caller,
        project: tuple[Target, LockedProject] | None,
        is_local: Callable[[str, str], bool] = lambda folder, name: False,
    ) -> None:
        self._queries, self._caller, self._is_local = queries, caller, is_local
        self._target = project[0] if project else Target("")
        self._project = project[1] if project else None
        self._loaded = Loaded()
        self._provider_in = cache(self._provider)

    async def check(self, check: Check, used: list[ResolvedSnapshot], seconds: float) -> Outcome:
        loaded, deadline = self._loaded, time.monotonic() + seconds

        def run() -> Outcome:
            return check.run(lambda path: self._provider_in(posixpath.dirname(path)), loaded)

        for rounds_left in reversed(range(_ROUNDS)):
            outcome = await self._queries.read(self._caller.tenant.name, run)
            wanted, loaded.wanted = list(loaded.wanted), {}
            if not (wanted and rounds_left):
                break
            limit = asyncio.Semaphore(_AT_ONCE)
            await asyncio.gather(*(self._load(label, used, limit, deadline) for label in wanted))
        return outcome

    async def _load(
        self, label: str, used: list[ResolvedSnapshot], limit: asyncio.Semaphore, deadline: float
    ) -> None:
        queries, target = self._queries, replace(self._target, package=label)
        try:
            # A second at least, in which one that is indexed already is found.
            async with limit, asyncio.timeout(max(1, deadline - time.monotonic())):
                used.append(found := await queries.packages.find(self._caller, target, None, used))
            queries.count_call(found.record.tenant, found.record.repository)
            self._loaded.models[label] = await asyncio.to_thread(model_of, queries, found)
        except TimeoutError:
            self._loaded.failures[label] = f"Still indexing {label}. Try again in a few seconds."
        except SnapshotMissing:
            raise
        except GitMcpError as error:
            self._loaded.failures[label] = str(error)

    def _provider(self, folder: str) -> Provider:
        @cache
        def provider(language: str, name: str) -> list[tuple[str, str]] | None:
            if language == "python" and self._is_local(folder, name.partition(".")[0]):
                return None
            found = self._dependencies(language, name, folder)
            for each in found:
                if each.path:
                    cause = f"it is a path dependency, at {inline(each.path, 80)}."
                    self._loaded.skipped[each.label] = cause
            return [(each.label, _own_name(each, name)) for each in found]

        return provider

    def _dependencies(self, language: str, name: str, folder: str) -> list[Dependency]:
        if self._project is None:
            return []
        found = self._project.matching(Written("pypi" if language == "python" else "npm", name, ""))
        if not found and language != "python":  # Some have types and no code.
            package = "/".join(name.split("/")[: 1 + name.startswith("@")])
            found = self._project.matching(Written("npm", types_package(package), ""))
        if found or language != "python":
            by_name: dict[str, Dependency] = {}
            for each in sorted(found, key=lambda each: (-_nearness(each, folder), not each.direct)):
                by_name.setdefault(each.name, each)
            return list(by_name.values())
        # One in five is imported under another name, which only its files can tell.
        unseen = (d for d, _ in self._project.direct if d.ecosystem == "pypi" and not d.installed)
        return list(unseen)[:_MOST_GUESSES]


def _nearness(dependency: Dependency, folder: str) -> int:
    """In a workspace, a file means the version that its own member asks for."""
    users = dependency.used_by or [posixpath.dirname(dependency.file)] * dependency.direct
    return max((len(f) for f in users if not f or f"{folder}/".startswith(f"{f}/")), default=-1)


def _own_name(dependency: Dependency, name: str) -> str:
    if dependency.ecosystem == "npm":
        for alias in dependency.aliases:
            if f"{name}/".startswith(f"{alias}/"):
                return dependency.name + name.removeprefix(alias)
    return name
