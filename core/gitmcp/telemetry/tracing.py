"""Traces, set up by the standard `OTEL_*` variables. With no endpoint, the SDK is never loaded."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from gitmcp import __version__
from gitmcp.telemetry.otlp import is_exported, new_exporter, resource_of, shut_down

_tracer = trace.get_tracer("gitmcp", __version__)
_propagator = TraceContextTextMapPropagator()
_exporting = threading.Event()
_NO_SPAN = nullcontext(trace.INVALID_SPAN)


def span(
    name: str,
    attributes: Mapping[str, str | int | bool] | None = None,
    parent: str | None = None,
    kind: trace.SpanKind = trace.SpanKind.INTERNAL,
) -> AbstractContextManager[trace.Span]:
    """`parent` is a `traceparent`, which is carried on even when no span is exported."""
    # Even spans that record nothing would be a tenth of a cached call's cost.
    return _span(name, attributes, parent, kind) if parent or _exporting.is_set() else _NO_SPAN


@contextmanager
def _span(
    name: str,
    attributes: Mapping[str, str | int | bool] | None,
    parent: str | None,
    kind: trace.SpanKind,
) -> Iterator[trace.Span]:
    """Only an error's type is kept: its text may quote a query."""
    with _tracer.start_as_current_span(
        name,
        _propagator.extract({"traceparent": parent}) if parent else None,
        kind,
        attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise


def traceparent() -> str:
    """The current span, for work that continues in another process."""
    carrier: dict[str, str] = {}
    _propagator.inject(carrier)
    return carrier.get("traceparent", "")


@contextmanager
def tracing(service: str) -> Iterator[None]:
    if not is_exported("TRACES"):
        yield
        return
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=resource_of(service), shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(new_exporter("TRACES")))
    trace.set_tracer_provider(provider)
    _exporting.set()
    try:
        yield
    finally:
        shut_down(provider)
