"""Server-sent events, with the plain line ends that released clients split at."""

from litestar.response import ServerSentEventMessage


def sse_event(data: str, name: str | None = None) -> ServerSentEventMessage:
    return ServerSentEventMessage(data, name, sep="\n")


def sse_comment(text: str = "keep-alive") -> ServerSentEventMessage:
    return ServerSentEventMessage(None, comment=text, sep="\n")
