"""The audit log: one JSON line for each tool call and each refusal, never sampled."""

import json
import logging
import os
import stat
import sys
import threading
import time
from collections import deque
from datetime import UTC, datetime
from typing import Any

from opentelemetry import trace

from gitmcp.errors import InvalidInput
from gitmcp.settings import Settings
from gitmcp.telemetry.otlp import is_exported, new_exporter, resource_of, shut_down

log = logging.getLogger(__name__)

BACKLOG = 20_000


class AuditLog:
    """A slow reader or a full disk holds no call up, until the backlog is full.

    From then on calls are refused, since one that left no record would defeat the log.
    """

    def __init__(self, settings: Settings) -> None:
        self._descriptor = _open(settings)
        self._is_file = stat.S_ISREG(os.fstat(self._descriptor).st_mode)
        self._backlog: deque[bytes] = deque()
        self._waiting = threading.Event()
        self._exporter = _Exporter() if is_exported("LOGS") else None
        threading.Thread(target=self._drain, name="audit", daemon=True).start()

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    @property
    def is_stuck(self) -> bool:
        return self.backlog >= BACKLOG

    def write(self, record: dict[str, Any]) -> None:
        record = {"time": datetime.now(UTC).isoformat(timespec="milliseconds")} | record
        text = json.dumps(record, separators=(",", ":"))
        if self._exporter:
            self._exporter.emit(text, record)
        rest = text.encode() + b"\n"
        if self._is_file and not self._backlog:
            rest = self._attempt(rest)
        if rest and self.backlog < 2 * BACKLOG:
            self._backlog.append(rest)
            self._waiting.set()
            if self.backlog == 2 * BACKLOG:
                log.error("The audit log is stuck. Further refusals are only counted in metrics.")

    def close(self) -> None:
        deadline = time.monotonic() + 2
        while self._backlog and time.monotonic() < deadline:
            time.sleep(0.01)
        if self._backlog:
            log.error("%d audit records could not be written, and are lost.", self.backlog)
        if self._exporter:
            shut_down(self._exporter.provider)

    def _attempt(self, line: bytes) -> bytes:
        """Returns what could not be written."""
        try:
            return line[os.write(self._descriptor, line) :]
        except OSError:
            return line

    def _drain(self) -> None:
        failing = False
        while self._waiting.wait():
            self._waiting.clear()
            while self._backlog:
                rest = self._attempt(self._backlog[0])
                if rest == self._backlog[0]:
                    if not failing:
                        log.error("The audit log cannot be written. Its records wait in memory.")
                    failing = True
                    time.sleep(0.5)
                elif rest:
                    self._backlog[0] = rest
                else:
                    self._backlog.popleft()
                    failing = False


def _open(settings: Settings) -> int:
    if settings.audit_log is None or str(settings.audit_log) == "-":
        return sys.stdout.fileno()
    try:
        settings.audit_log.parent.mkdir(parents=True, exist_ok=True)
        return os.open(settings.audit_log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    except OSError as error:
        raise InvalidInput(
            f"Cannot write the audit log {settings.audit_log}: {error.strerror}. "
            "Change --audit-log."
        ) from None


class _Exporter:
    def __init__(self) -> None:
        from opentelemetry.sdk._logs import LoggerProvider
        from opentelemetry.sdk._logs.export import BatchLogRecordProcessor

        self.provider = LoggerProvider(resource_of("gitmcp-gateway"), shutdown_on_exit=False)
        self.provider.add_log_record_processor(
            BatchLogRecordProcessor(new_exporter("LOGS"), max_queue_size=BACKLOG)
        )
        self._logger = self.provider.get_logger("gitmcp.audit")

    def emit(self, text: str, record: dict[str, Any]) -> None:
        names = ("event", "tenant", "caller", "repository", "tool", "outcome")
        attributes = {f"gitmcp.{name}": record[name] for name in names if record.get(name)}
        # The record has a trace id even where no span is open, as when traces are off.
        span_id = trace.get_current_span().get_span_context().span_id
        current = trace.SpanContext(int(record["trace_id"] or "0", 16), span_id, is_remote=False)
        self._logger.emit(
            body=text,
            attributes=attributes,
            context=trace.set_span_in_context(trace.NonRecordingSpan(current)),
            severity_text="INFO",
            event_name="gitmcp.audit",
        )
