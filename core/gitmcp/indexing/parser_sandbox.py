"""Parsing files in a child process, so that one which hangs or crashes it costs only itself."""

import logging
import os
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection
from typing import NamedTuple

from gitmcp.errors import IndexingFailed
from gitmcp.parsing.formats import Format, suffix_of
from gitmcp.parsing.outline import MalformedFile
from gitmcp.parsing.specs.openapi import may_be_openapi
from gitmcp.snapshot import Role

log = logging.getLogger(__name__)

_CPU_SECONDS, _CPU_SECONDS_FOR_A_MEGABYTE, _MOST_CPU_SECONDS = 5, 15, 20
_FAILURES_TOLERATED, _CPU_SECONDS_AFTER_FAILURES = 2, 0.5
"""So that a repository full of such files does not hold a worker for an hour."""
_MOST_CPU_SECONDS_FOR_A_MANUAL = 300
"""For a PDF or an OpenAPI description, which may be ten times as large as another file."""
_WAIT_FOR_A_CPU_SECOND, _SHORTEST_WAIT = 1.25, 25
_SECONDS_TO_START = 120


class SandboxResult(NamedTuple):
    """What the parser's process made of a file."""

    record: str
    """As the analysis cache keeps it."""
    text: str


def _spawned(theirs: Connection) -> subprocess.Popen[bytes]:
    # -P keeps the working folder, which may be the repository, off the import path.
    command = sys.executable, "-P", "-m", "gitmcp.indexing.parser_process"
    return subprocess.Popen(
        [*command, str(theirs.fileno())],
        stdin=subprocess.DEVNULL,
        pass_fds=[theirs.fileno()],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


class _Forked:
    def __init__(self, ours: Connection, theirs: Connection) -> None:
        from gitmcp.indexing import parser_process

        def run() -> None:
            ours.close()
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            parser_process.main(theirs)

        self._process = get_context("fork").Process(target=run, daemon=True)
        self._process.start()
        self.kill, self.wait = self._process.kill, self._process.join

    def poll(self) -> int | None:
        return self._process.exitcode


class _Child:
    def __init__(self, *, fork: bool = False) -> None:
        self._connection, theirs = Pipe()
        self._is_ready = False
        self.pending: tuple[object, ...] | None = None
        with theirs:
            self.process = _Forked(self._connection, theirs) if fork else _spawned(theirs)

    def send(self, *request: object) -> None:
        if not self._is_ready and self._reply(_SECONDS_TO_START) is None:
            raise IndexingFailed("The parser's process did not start. The log has the cause.")
        self._is_ready, self.pending = True, request
        with suppress(OSError):  # It has died, which `receive` reports.
            self._connection.send(request)

    def receive(self, seconds: float) -> str | None:
        """None if it died, or took too long."""
        reply, self.pending = (
            self._reply(max(_SHORTEST_WAIT, _WAIT_FOR_A_CPU_SECOND * seconds)),
            None,
        )
        return reply

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self._connection.close()
        self.pending = None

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

    def fork(self) -> None:
        """Spares the child its imports. Only for a process that has no thread or secret yet."""
        self._child = _Child(fork=True)

    def start(self) -> _Child:
        """Called ahead of the first file, it lets the child's imports overlap other work."""
        with self._lock:
            if self._child is None or self._child.process.poll() is not None:
                self._child = _Child()
            return self._child

    def prefetch(self, path: str, content: str | bytes, role: Role, read_as: Format | None) -> None:
        """Lets the child work on what `analyse` is asked next, while the caller does other work."""
        to_parse, in_all = self._seconds_for(path, content)
        with self._lock:
            self._working_on(in_all, to_parse, None, path, content, role, read_as, False)

    def analyse(
        self, path: str, content: str | bytes, role: Role, read_as: Format | None
    ) -> SandboxResult:
        """Cuts a text by lines if its parser fails. Raises `MalformedFile` if nothing is read."""
        to_parse, in_all = self._seconds_for(path, content)
        for by_lines in (False, True) if isinstance(content, str) else (False,):
            reply = self._ask(in_all, to_parse, None, path, content, role, read_as, by_lines)
            if reply is not None:
                record, _, text = reply.partition("\n")
                if not record:
                    raise MalformedFile(text)
                return SandboxResult(record, text)
            self._count_failure(path)
        raise MalformedFile("its parser hung or crashed")

    def call(self, parse: Callable[[str, str], str], path: str, text: str) -> str | None:
        """The result of a module-level function of the path and the text. None if it fails."""
        to_parse, in_all = self._seconds_for(path, text)
        reply = self._ask(in_all, to_parse, parse, path, text)
        if reply is None:
            self._count_failure(path)
        return reply

    def _seconds_for(self, path: str, content: str | bytes) -> tuple[float, float]:
        """To parse the file, and for all work on it."""
        is_manual = isinstance(content, bytes) or may_be_openapi(path, content)
        for_size = _CPU_SECONDS_FOR_A_MEGABYTE * len(content) / 1e6
        most = _MOST_CPU_SECONDS_FOR_A_MANUAL if is_manual else _MOST_CPU_SECONDS
        in_all = min(_CPU_SECONDS + for_size, most)
        if self._failures[suffix_of(path)] < _FAILURES_TOLERATED:
            return in_all, in_all
        return min(_CPU_SECONDS_AFTER_FAILURES + for_size, in_all, _MOST_CPU_SECONDS), in_all

    def _count_failure(self, path: str) -> None:
        self._failures[suffix_of(path)] += 1
        log.warning("The parser hung or crashed on %r", path)

    def _ask(self, seconds: float, *request: object) -> str | None:
        with self._lock:
            child, reply = self._working_on(seconds, *request), None
            try:
                reply = child.receive(seconds)
            finally:
                if reply is None:
                    child.kill()
            return reply

    def _working_on(self, *request: object) -> _Child:
        if self._child and self._child.pending == request:
            return self._child
        if self._child and self._child.pending:  # Nobody came for what was prefetched.
            self._child.kill()
        child = self.start()
        try:
            child.send(*request)
        except BaseException:
            child.kill()
            raise
        return child


PARSER_SANDBOX = ParserSandbox()
"""One for the process, since a child takes a third of a second to start."""
