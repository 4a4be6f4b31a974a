"""Turning what the server reports into our own errors.

The server gives most failures no code, so they are told apart by their text.
"""

import re
import ssl
from typing import Self

import grpc  # type: ignore[import-untyped]
import httpx

from gitmcp.errors import StoreUnavailable


class Unreachable(StoreUnavailable):
    """A new connection may do better."""


class Absent(Exception):
    """A node does not know the tenant or its collection. One that is starting knows neither."""


class CapExceeded(Exception):
    """A search asked for more results than the server allows."""

    def __init__(self, cap: int) -> None:
        self.cap = cap


class Refused(Exception):
    """The server's answer to a call, before translation."""

    def __init__(
        self, text: str, code: grpc.StatusCode = grpc.StatusCode.UNKNOWN, *, quotable: bool = True
    ) -> None:
        self.code, self.text, self.quotable = code, text, quotable

    @classmethod
    def over_rest(cls, response: httpx.Response) -> Self:
        code = _CODES.get(response.status_code, grpc.StatusCode.UNKNOWN)
        return cls(f"HTTP {response.status_code} {response.text}", code)

    @classmethod
    def over_grpc(cls, method: str, error: grpc.RpcError) -> Self:
        # An error about a search may repeat its words.
        return cls(error.details() or "", error.code(), quotable=method != "Search")


NOT_READY = "node is not ready"
TOO_FEW_REPLICAS = "cannot reach enough replicas"
REPLICA_BEHIND = "replica is behind"

_CODES = {
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    502: grpc.StatusCode.UNAVAILABLE,
    503: grpc.StatusCode.UNAVAILABLE,
    504: grpc.StatusCode.DEADLINE_EXCEEDED,
}
_ABSENT = re.compile(
    r"(tenant|shard|class) not found|could not find class|not (present|found) in schema"
    # These come from a collection that auto-schema made up in place of ours.
    r"|multi-tenancy (is not enabled|disabled)|no such prop with name"
)
_CAP = re.compile(r"QUERY_MAXIMUM_RESULTS '([1-9]\d*)'")
_CHECK_SERVER = "Check that it is running, and GITMCP_WEAVIATE_URL and GITMCP_WEAVIATE_GRPC_URL."
_CHECK_GRPC = "Check that it is running, and GITMCP_WEAVIATE_GRPC_URL."
_CHECK_TLS = "Check the URL's scheme and host, and GITMCP_WEAVIATE_CA_FILE."
_TIMED_OUT = "did not answer in time. Check its load and its log."
_FORBIDDEN = (
    "does not let this key do that. Indexing needs a key that writes, and a gateway one that "
    "reads: check GITMCP_WEAVIATE_API_KEY and its permissions."
)
_PROBLEMS = {
    # The server and the client each enforce the deadline, and either may be first.
    r"context deadline exceeded|RST_STREAM with error code 8": _TIMED_OUT,
    r"forbidden action": _FORBIDDEN,
    r"larger than max": "refused a message for its size. Raise its GRPC_MAX_MESSAGE_SIZE.",
    r"resource pressure|no space left on device": (
        "is out of disk space. Free space by enlarging its volume or deleting repositories."
    ),
    r"not enough memory mappings": (
        "cannot open another snapshot. Check vm.max_map_count on its node, and GITMCP_IDLE_AFTER."
    ),
    r"not enough memory": "is out of memory. Check its memory limit, and GITMCP_IDLE_AFTER.",
    r"enough (replicas|weaviate nodes)|cannot achieve consistency level": (
        "has too few replicas. Check its nodes and GITMCP_WEAVIATE_REPLICATION."
    ),
    REPLICA_BEHIND: "is still copying this snapshot to one of its nodes. Try again shortly.",
    rf"{NOT_READY}|non-existing index|no (read|write) replica found|leader not found": (
        "is starting, stopping or has no leader. Try again shortly; if it lasts, check its log."
    ),
}


def translate(error: Exception, address: str, api_key: str | None) -> Exception:
    server = f"Weaviate at {address}"
    if isinstance(error, Refused):
        return _from_refusal(error, server, api_key)
    if isinstance(error, httpx.TimeoutException):
        return StoreUnavailable(f"{server} {_TIMED_OUT}")
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
            return StoreUnavailable(f"TLS with {server} failed ({cause.reason}). {_CHECK_TLS}")
        cause = cause.__cause__ or cause.__context__
    return Unreachable(f"Cannot reach {server}. {_CHECK_SERVER}")


def _from_refusal(refusal: Refused, server: str, api_key: str | None) -> Exception:
    code, text = refusal.code, refusal.text
    if code == grpc.StatusCode.UNAVAILABLE:
        if "SSL_ERROR_SSL" in text:
            return StoreUnavailable(f"TLS with {server} failed for gRPC. {_CHECK_TLS}")
        if text.startswith("HTTP "):
            return Unreachable(f"{server} is unavailable. {_CHECK_SERVER}")
        return Unreachable(f"{server} does not answer over gRPC. {_CHECK_GRPC}")
    if _ABSENT.search(text):
        return Absent()
    if cap := _CAP.search(text):
        return CapExceeded(int(cap[1]))
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        problem = _TIMED_OUT
    elif code == grpc.StatusCode.UNAUTHENTICATED or "extract auth" in text:
        problem = f"{'refused the' if api_key else 'needs an'} API key. "
        problem += "Check GITMCP_WEAVIATE_API_KEY."
    elif code == grpc.StatusCode.PERMISSION_DENIED:
        problem = _FORBIDDEN
    elif known := next((said for sign, said in _PROBLEMS.items() if re.search(sign, text)), None):
        problem = known
    elif refusal.quotable:
        said = " ".join((text.replace(api_key, "…") if api_key else text).split())
        problem = f"refused a request: {said[:200].rstrip('.')}. Check its log."
    else:
        problem = f"failed a search ({code.name}). Check its log."
    return StoreUnavailable(f"{server} {problem}")
