"""Litestar's connections. They stand apart so that `gitmcp mcp` need not import Litestar."""

from typing import Any
from urllib.parse import quote

from litestar import Request
from litestar.connection import ASGIConnection

Connection = ASGIConnection[Any, Any, Any, Any]
AnyRequest = Request[Any, Any, Any]


def path_of(connection: Connection) -> str:
    """As the client wrote it, since OAuth compares URLs letter by letter; and safe in a header."""
    return quote(connection.scope["raw_path"].partition(b"?")[0], safe="/%:@!$&'()*+,;=")
