"""An index run in a process of its own, as `gitmcp serve` starts them.

Indexing then never holds up a reply, and the run's memory goes back to the system.
"""

import importlib
import json
import os
import select
import signal
import sys
import threading
import time
from typing import NoReturn

from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexResult, IndexTask, Progress
from gitmcp.indexing.worker_protocol import MESSAGE
from gitmcp.settings import Settings
from gitmcp.sources.credentials import decode_credential
from gitmcp.sources.factory import open_source
from gitmcp.sources.git import git_process
from gitmcp.stores.factory import open_store

_REPORT_EVERY = 0.2
_SECONDS_TO_STOP = 3


def main() -> NoReturn:
    """Reads one request from its parent, and answers with progress and a result, as JSON lines."""
    # Out of reach of the terminal's Ctrl-C. A session of its own would also undo its low priority.
    os.setpgid(0, 0)
    PARSER_SANDBOX.fork()
    if not select.select([sys.stdin], [], [], 0)[0]:  # A spare has time for what it may need.
        importlib.import_module("gitmcp.sources.packages.source")
    if not (line := sys.stdin.buffer.readline()):
        sys.exit(0)
    request = json.loads(line)
    task, settings = IndexTask(**request["task"]), Settings(**request["settings"])
    credential = decode_credential(request["credential"])
    signal.signal(signal.SIGTERM, _stop)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A library that prints must not garble them.
    last_report = 0.0

    def send(message: Progress | IndexResult) -> None:
        replies.write(MESSAGE.dump_json(message) + b"\n")
        replies.flush()

    def report(progress: Progress) -> None:
        nonlocal last_report
        if time.monotonic() - last_report >= _REPORT_EVERY:
            last_report = time.monotonic()
            send(progress)

    store = open_store(settings)
    send(
        run_index(
            task, open_source(task.spec, credential, settings, task.hosts), store, settings, report
        )
    )
    store.close()
    os._exit(0)  # The parent publishes once this process is gone, and tidying up takes 0.2 s.


def _stop(*_: object) -> NoReturn:
    git_process.end_all()
    sys.exit(1)


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_SECONDS_TO_STOP)  # A handler waits for native code to return, which may be never.
    git_process.end_all()
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
