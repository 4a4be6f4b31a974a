"""What a person sees on standard error: log lines, and progress bars while indexing."""

import logging
import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from gitmcp.indexing.task import Progress
from gitmcp.telemetry.logs import set_own_level

log = logging.getLogger(__name__)

_PLAIN_PROGRESS_EVERY = 10


class Terminal(logging.Handler):
    """A log handler that shares standard error with progress bars."""

    def __init__(self) -> None:
        super().__init__()
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )
        self._tasks: dict[str, tuple[str, TaskID]] = {}
        self._last_line: dict[str, float] = {}

    def install(self, level: int = logging.INFO) -> None:
        logging.basicConfig(
            level=logging.WARNING, handlers=[self], format="%(message)s", force=True
        )
        set_own_level(level)

    def emit(self, record: logging.LogRecord) -> None:
        style = {logging.WARNING: "yellow", logging.ERROR: "red"}.get(record.levelno)
        self._console.print(self.format(record), style=style, soft_wrap=True)

    def show_progress(self, repository: str, progress: Progress | None) -> None:
        if not self._console.is_terminal:
            self._show_as_line(repository, progress)
            return
        shown = self._tasks.get(repository)
        if shown and (progress is None or progress.stage != shown[0]):
            self._bars.remove_task(self._tasks.pop(repository)[1])
        if progress is not None:
            if repository not in self._tasks:
                task = self._bars.add_task(f"{repository}: {progress.stage}", total=None)
                self._tasks[repository] = progress.stage, task
                self._bars.start()
            task = self._tasks[repository][1]
            self._bars.update(task, completed=progress.done, total=progress.total or None)
        elif shown and not self._tasks:
            self._bars.stop()

    def close(self) -> None:
        if self._tasks:
            self._tasks.clear()
            self._bars.stop()
        super().close()

    def _show_as_line(self, repository: str, progress: Progress | None) -> None:
        now = time.monotonic()
        if progress is None:
            self._last_line.pop(repository, None)
        elif now - self._last_line.setdefault(repository, now) >= _PLAIN_PROGRESS_EVERY:
            self._last_line[repository] = now
            log.info("%s: %s", repository, progress)
