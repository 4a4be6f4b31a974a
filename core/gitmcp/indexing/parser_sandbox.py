"""Parsing files in a child process, so that one which hangs or crashes it costs only itself."""

import logging
import os
import subprocess
import sys
import threading
from collections import Counter
from multiprocessing import Pipe
from typing import NamedTuple

from gitmcp.errors import IndexingFailed
from gitmcp.parsing.formats import Format, suffix_of
from gitmcp.snapshot import Role

log = logging.getLogger(__name__)

_CPU_SECONDS, _CPU_SECONDS_FOR_A_MEGABYTE, _MOST_CPU_SECONDS = 5, 15, 20
_FAILURES_TOLERATED, _CPU_SECONDS_AFTER_FAILURES = 2, 0.5
"""So that a repository full of such files does not hold a worker for an hour."""
_LONGEST_WAIT = 25
_SECONDS_TO_START = 120


class SandboxResult(NamedTuple):
    """What the parser's process made of a file."""

    record: str
    """As the analysis cache keeps it."""
    text: str


class _Child:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        self._is_ready = False
        # -P keeps the working folder, which may be the repository, off the import path.
        command = sys.executable, "-P", "-m", "gitmcp.indexing.parser_process"
        with theirs:
            self.process = subprocess.Popen(
                [*command, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )

    def ask(self, *request: object) -> str | None:
        """None if it died, or took too long."""
        if not self._is_ready and self._reply(_SECONDS_TO_START) is None:
            raise IndexingFailed("The parser's process did not start. The log has the cause.")
        self._is_ready = True
        try:
            self._connection.send(request)
        except OSError:
            return None
        return self._reply(_LONGEST_WAIT)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self._connection.close()

    def _reply(self, seconds: float) -> str | None:
        try:
            has_come = self._connection.poll(seconds)
            return self._connection.recv_bytes().decode() if has_come else None
        except (EOFError, OSError):
            return None


class ParserSandbox:
    """Its child ends by itself when this process does."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._lock = threading.RLock()
        self._failures: Counter[str] = Counter()

    def start(self) -> _Child:
        """Called ahead of the first file, it lets the child's imports overlap other work."""
        with self._lock:
            if self._child is None or self._child.process.poll() is not None:
                self._child = _Child()
            return self._child

    def analyse(
        self, path: str, text: str, role: Role, read_as: Format | None
    ) -> SandboxResult | None:
        """Cuts the file by lines if its parser fails. None if it cannot be read at all."""
        for_size = _CPU_SECONDS_FOR_A_MEGABYTE * len(text) / 1e6
        to_parse = in_all = min(_CPU_SECONDS + for_size, _MOST_CPU_SECONDS)
        if self._failures[suffix_of(path)] >= _FAILURES_TOLERATED:
            to_parse = min(_CPU_SECONDS_AFTER_FAILURES + for_size, in_all)
        for by_lines in (False, True):
            reply = self._ask(in_all, to_parse, path, text, role, read_as, by_lines)
            if reply is not None:
                return SandboxResult(*reply.split("\n", 1)) if reply else None
            self._failures[suffix_of(path)] += 1
            log.warning("The parser hung or crashed on %r", path)
        return None

    def _ask(self, *request: object) -> str | None:
        with self._lock:
            child, reply = self.start(), None
            try:
                reply = child.ask(*request)
            finally:
                if reply is None:
                    child.kill()
            return reply


PARSER_SANDBOX = ParserSandbox()
"""One for the process, since a child takes a third of a second to start."""
