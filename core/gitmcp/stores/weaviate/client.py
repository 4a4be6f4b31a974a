"""Where the server is, and one connection to its two APIs."""

import os
import ssl
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import grpc  # type: ignore[import-untyped]
import httpx
from weaviate.proto.v1 import weaviate_pb2_grpc

from gitmcp.errors import InvalidInput, StoreUnavailable
from gitmcp.stores.weaviate.failures import Refused

GRPC_PORT = 50051
_OLDEST_SERVER = 1, 32
_CHANNEL_OPTIONS = [
    # A new channel would otherwise inherit the reconnection delay of a broken one.
    ("grpc.use_local_subchannel_pool", 1),
    # As for REST: a proxy in the environment is there for git hosts.
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", 100 * 2**20),
]


class Endpoint(NamedTuple):
    """A host and port, with or without TLS."""

    address: str
    secure: bool


class Client:
    """Raises `Refused` for an error of the server's, and httpx's errors for a lost connection."""

    def __init__(self, http: httpx.Client, channel: grpc.Channel, timeout: float) -> None:
        self._http, self._channel = http, channel
        self._stub = weaviate_pb2_grpc.WeaviateStub(channel)  # type: ignore[no-untyped-call]
        key = http.headers.get("Authorization")
        self._options = {"timeout": timeout, "metadata": [("authorization", key)] if key else []}

    def rest(
        self, method: str, path: str, *, expect: Collection[int] = (), **request: Any
    ) -> httpx.Response:
        """`expect` lists the statuses that are an answer, and not an error."""
        response = self._http.request(method, f"/v1/{path}", **request)
        if not response.is_success and response.status_code not in expect:
            raise Refused.over_rest(response)
        return response

    def call(self, method: str, request: Any) -> Any:
        try:
            return getattr(self._stub, method)(request, **self._options)
        except grpc.RpcError as error:
            raise Refused.over_grpc(method, error) from None

    def calls(self, method: str, requests: Sequence[Any]) -> Iterator[Any]:
        """The server works on all of them while the caller handles the first replies."""
        if len(requests) == 1:  # A future costs a thread.
            yield self.call(method, requests[0])
            return
        started = [getattr(self._stub, method).future(each, **self._options) for each in requests]
        try:
            for future in started:
                yield future.result()
        except grpc.RpcError as error:
            raise Refused.over_grpc(method, error) from None

    def close(self) -> None:
        self._http.close()
        self._channel.close()


class Connector:
    """Checks the settings, and opens clients from them."""

    def __init__(
        self,
        url: str,
        grpc_url: str | None,
        api_key: str | None,
        ca_file: Path | str | None,
        timeout: float,
    ) -> None:
        self._rest = rest = _endpoint(url, "GITMCP_WEAVIATE_URL")
        self._rpc = (
            _endpoint(grpc_url, "GITMCP_WEAVIATE_GRPC_URL")
            if grpc_url
            else Endpoint(f"{rest.address.rpartition(':')[0]}:{GRPC_PORT}", rest.secure)
        )
        if rest.address == self._rpc.address:
            raise InvalidInput(
                "GITMCP_WEAVIATE_URL and GITMCP_WEAVIATE_GRPC_URL lead to the same port. "
                "Weaviate's usual ones are 8080 for the first, and 50051 for the second."
            )
        # A key read from a file often ends in a newline.
        self.api_key = (api_key or "").strip() or None
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise InvalidInput("GITMCP_WEAVIATE_API_KEY: must be one line of ASCII")
        self.address = f"{rest.address} (gRPC {self._rpc.address})"
        self._ca_file = ca_file
        self._timeout = timeout

    def connect(self) -> Client:
        # gRPC's core writes lost connections to stderr, and we report them ourselves.
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")
        trust, credentials = self._trust
        http = httpx.Client(
            base_url=f"{'https' if self._rest.secure else 'http'}://{self._rest.address}",
            headers={"Authorization": f"Bearer {self.api_key}"} if self.api_key else {},
            timeout=self._timeout,
            verify=trust,
            trust_env=False,
        )
        channel = (
            grpc.secure_channel(self._rpc.address, credentials, _CHANNEL_OPTIONS)
            if self._rpc.secure
            else grpc.insecure_channel(self._rpc.address, _CHANNEL_OPTIONS)
        )
        client = Client(http, channel, self._timeout)
        try:
            self._check_version(client.rest("GET", "meta"))
        except BaseException:
            client.close()
            raise
        return client

    def _check_version(self, meta: httpx.Response) -> None:
        try:
            version = tuple(map(int, meta.json()["version"].split(".")[:2]))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise StoreUnavailable(
                f"The server at {self._rest.address} is not Weaviate. Check GITMCP_WEAVIATE_URL."
            ) from None
        if version < _OLDEST_SERVER:
            raise StoreUnavailable(
                f"Weaviate at {self.address} is too old. Upgrade it to 1.33 or newer."
            )

    @cached_property
    def _trust(self) -> tuple[ssl.SSLContext, grpc.ChannelCredentials]:
        if not self._ca_file:
            return httpx.create_ssl_context(trust_env=False), grpc.ssl_channel_credentials()
        try:
            return (
                ssl.create_default_context(cafile=self._ca_file),
                grpc.ssl_channel_credentials(Path(self._ca_file).read_bytes()),
            )
        except OSError as error:
            raise StoreUnavailable(
                f"Cannot read certificates from {self._ca_file}. Check GITMCP_WEAVIATE_CA_FILE."
            ) from error


def _endpoint(url: str, setting: str) -> Endpoint:
    wrong = InvalidInput(f"{setting}: must be http:// or https://, a host and at most a port")
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        raise wrong from None
    extras = parts.path.strip("/") or parts.query or "@" in parts.netloc
    if parts.scheme not in ("http", "https") or not host or extras:
        raise wrong
    secure = parts.scheme == "https"
    host = f"[{host}]" if ":" in host else host
    return Endpoint(f"{host}:{port or (443 if secure else 80)}", secure)
