"""The process in which strangers' files are parsed. `parser_sandbox` starts it and speaks to it."""

import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from gitmcp.analysis.file_analysis import analyse
from gitmcp.indexing.analysis_cache import to_record
from gitmcp.parsing.files import cut_by_lines, parse_file
from gitmcp.parsing.formats import Format, format_of
from gitmcp.snapshot import FileEntry, Role
from gitmcp.text.lines import count_lines

_MOST_MEMORY = 2_000_000_000


def main(connection: Connection) -> None:
    """An unexpected exception ends the process, as a crash in native code would."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _lower_limit(resource.RLIMIT_CORE, 0)
    _lower_limit(resource.RLIMIT_DATA, _MOST_MEMORY)
    with suppress(EOFError, ConnectionError):  # The parent has ended.
        connection.send_bytes(b"")
        while True:
            seconds, *request = connection.recv()
            # The kernel ends the process at this much CPU time, even within a native loop.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            reply = _analysed(*request)
            signal.setitimer(signal.ITIMER_PROF, 0)
            connection.send_bytes(reply.encode())


def _analysed(
    to_parse: float, path: str, text: str, role: Role, read_as: Format | None, by_lines: bool
) -> str:
    """The file's record on one line, and then its text. Empty for a notebook that is none."""
    signal.setitimer(signal.ITIMER_VIRTUAL, to_parse)
    try:
        parsed = (cut_by_lines if by_lines else parse_file)(path, text, read_as)
    except ValueError:
        if format_of(path) is Format.NOTEBOOK:
            return ""
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    entry = FileEntry(path, parsed.kind, role, count_lines(parsed.text), parsed.title)
    return f"{to_record(entry, analyse(entry, parsed))}\n{parsed.text}"


def _lower_limit(kind: int, limit: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or soft > limit:
        resource.setrlimit(kind, (limit, hard))


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
