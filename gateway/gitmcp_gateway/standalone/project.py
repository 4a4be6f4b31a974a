"""The project that `gitmcp mcp` serves: its working tree, and its lock files as they are now."""

import asyncio
import json
import logging
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from gitmcp.projects.dependency import Dependencies
from gitmcp.resources.common import DEFAULT_TENANT
from gitmcp.sources.local_project.folder import Stamps, stamp_of
from gitmcp.sources.packages.locked import LockedProject
from gitmcp.sources.packages.names import parse_package
from gitmcp_gateway.standalone.controller import StandaloneController
from gitmcp_gateway.standalone.packages import Wanted

log = logging.getLogger(__name__)

_SECONDS_TO_READ = 30
_MOST_IN_THE_BACKGROUND = 500


def read_in_child(folder: Path) -> tuple[Dependencies, Stamps]:
    """A stranger may have written the lock files, so their parsers get a process and a deadline."""
    # -P keeps the working folder, which may be the project, off the import path.
    command = sys.executable, "-P", "-m", "gitmcp.sources.local_project.folder", str(folder)
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS_TO_READ,
            check=True,
        )
    except subprocess.SubprocessError as error:
        problem = f"The lock files could not be read ({type(error).__name__}). Run `gitmcp deps`."
        return Dependencies(problems=[problem]), {str(folder): stamp_of(str(folder))}
    stamps, _, dependencies = done.stdout.decode().partition("\n")
    return Dependencies.parse(dependencies), json.loads(stamps)


class WorkingProject:
    """A `LocalProject`. `also_direct` names dependencies that count as direct ones."""

    def __init__(
        self,
        folder: Path,
        repository: str,
        controller: StandaloneController,
        also_direct: Sequence[str],
    ) -> None:
        self.repository = repository
        self._folder, self._controller, self._also_direct = folder, controller, also_direct
        self._lock = asyncio.Lock()
        self._locked: LockedProject | None = None
        self._stamps: Stamps = {}

    async def locked(self) -> LockedProject:
        async with self._lock:
            return await asyncio.to_thread(self._current)

    async def direct(self) -> Wanted:
        """As last read, so that an idle server does not watch the disk."""
        project = self._locked or await self.locked()
        return [
            (DEFAULT_TENANT, package) for _, package in project.direct[:_MOST_IN_THE_BACKGROUND]
        ]

    async def refresh(self, seconds: float) -> None:
        place, catalog = (DEFAULT_TENANT, self.repository.lower()), self._controller.backend.catalog
        await self._controller.reconcilers[place].check_now()

        def is_current() -> bool:
            record = catalog.repo(*place)
            return record is None or record.stale or not (record.newer or record.pending)

        await catalog.wait_until(is_current, seconds)

    def _current(self) -> LockedProject:
        if self._locked and all(stamp_of(path) == seen for path, seen in self._stamps.items()):
            return self._locked
        dependencies, stamps = read_in_child(self._folder)
        project = LockedProject(dependencies)
        for name in self._also_direct:
            for each in (found := project.matching(parse_package(name))):
                each.direct = True
            if not found and not self._locked:
                log.warning(
                    "The project does not depend on %r. Give a version, as in pypi:httpx@0.27.2.",
                    name,
                )
        if not self._locked or self._locked.dependencies != dependencies:
            for problem in dependencies.problems:
                log.warning("%s", problem)
            project.direct  # noqa: B018  Worked out here, off the event loop.
            self._locked = project
        self._stamps = stamps
        return self._locked
