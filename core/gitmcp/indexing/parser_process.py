"""The process in which strangers' files are parsed. `parser_sandbox` starts it and speaks to it."""

import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from gitmcp.analysis.file_analysis import analyse
from gitmcp.indexing.analysis_cache import to_record
from gitmcp.parsing.files import cut_by_lines, parse_file, parse_pdf
from gitmcp.parsing.formats import Format
from gitmcp.parsing.outline import MalformedFile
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
            seconds, to_parse, function, *arguments = connection.recv()
            # The kernel ends the process at this much CPU time, even within a native loop.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.setitimer(signal.ITIMER_VIRTUAL, to_parse)
            reply = (function or _analysed)(*arguments)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.setitimer(signal.ITIMER_PROF, 0)
            connection.send_bytes(reply.encode())


def _analysed(
    path: str, content: str | bytes, role: Role, read_as: Format | None, by_lines: bool
) -> str:
    """The file's record on one line and then its text, or an empty line and why there is none."""
    try:
        if isinstance(content, bytes):
            parsed = parse_pdf(content)
        else:
            parsed = (cut_by_lines if by_lines else parse_file)(path, content, read_as)
    except MalformedFile as cause:
        return f"\n{cause}"
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    entry = FileEntry(path, parsed.kind, role, count_lines(parsed.text), parsed.title)
    return f"{to_record(entry, analyse(entry, parsed))}\n{parsed.text}"


def _lower_limit(kind: int, limit: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or soft > limit:
        resource.setrlimit(kind, (limit, hard))


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
