"""The two listeners, and the switches that make them misbehave."""

import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc

from standins.weaviate.access import Access
from standins.weaviate.cluster import Cluster
from standins.weaviate.rest import RestServer
from standins.weaviate.rpc import RpcService
from weaviate.proto.v1 import weaviate_pb2_grpc

MAXIMUM_RESULTS = 10_000
MESSAGE_SIZE = 104_858_000


class WeaviateDouble:
    """Defaults are the server's. `tls` and `grpc_tls` are each (certificate file, key file)."""

    def __init__(
        self,
        *,
        host="127.0.0.1",
        port=0,
        grpc_port=0,
        access=None,
        maximum_results=MAXIMUM_RESULTS,
        message_size=MESSAGE_SIZE,
        nodes=1,
        auto_schema=True,
        tls=None,
        grpc_tls=None,
    ):
        self.cluster = Cluster(
            access or Access(), maximum_results, message_size, nodes, auto_schema
        )
        self._host, self._port, self._grpc_port = host, port, grpc_port
        self._tls, self._grpc_tls = tls, grpc_tls

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://{self._host}:{self._port}"

    @property
    def grpc_url(self):
        return f"{'https' if self._grpc_tls else 'http'}://{self._host}:{self._grpc_port}"

    def __enter__(self):
        self._start()
        return self

    def __exit__(self, *exception):
        self._stop()

    def empty(self):
        """Lose everything, as a server on a new volume does."""
        with self.cluster.lock:
            self.cluster.collections.clear()

    @contextmanager
    def failing(self):
        """Answer 503 and UNAVAILABLE."""
        self.cluster.failing = True
        try:
            yield
        finally:
            self.cluster.failing = False

    @contextmanager
    def starting(self, stage="no schema"):
        """Listen, as a server does for some seconds before it has read its data back."""
        self.cluster.starting = stage
        try:
            yield
        finally:
            self.cluster.starting = None

    @contextmanager
    def disk_nearly_full(self):
        """Past 90%, the tenants that are open at that moment turn read-only, and no others."""
        tenants = [each for c in self.cluster.collections.values() for each in c.tenants.values()]
        for shard in tenants:
            shard.read_only = shard.active
        try:
            yield
        finally:
            for shard in tenants:
                shard.read_only = False

    @contextmanager
    def stalled(self):
        """Accept requests and hold them."""
        self.cluster.flowing.clear()
        try:
            yield
        finally:
            self.cluster.flowing.set()

    @contextmanager
    def away(self):
        """Close both ports, then come back on them with the same data."""
        self._stop()
        try:
            yield
        finally:
            self._start()

    def _start(self):
        # gRPC first, so that a passed readiness probe vouches for both.
        self._start_grpc()
        context = None
        if self._tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*self._tls)
        self._rest = RestServer((self._host, self._port), self.cluster, context)
        self._port = self._rest.server_address[1]
        threading.Thread(target=self._rest.serve_forever, args=(0.02,), daemon=True).start()

    def _start_grpc(self):
        self._workers = ThreadPoolExecutor(16)
        self._grpc = grpc.server(
            self._workers,
            options=[
                ("grpc.max_receive_message_length", self.cluster.message_size),
                ("grpc.max_send_message_length", self.cluster.message_size),
                # Otherwise two stand-ins could share a port, and split its requests.
                ("grpc.so_reuseport", 0),
            ],
        )
        weaviate_pb2_grpc.add_WeaviateServicer_to_server(RpcService(self.cluster), self._grpc)
        address = f"{self._host}:{self._grpc_port}"
        if self._grpc_tls:
            certificate, key = (Path(name).read_bytes() for name in self._grpc_tls)
            credentials = grpc.ssl_server_credentials([(key, certificate)])
            self._grpc_port = self._grpc.add_secure_port(address, credentials)
        else:
            self._grpc_port = self._grpc.add_insecure_port(address)
        self._grpc.start()

    def _stop(self):
        self._rest.shutdown()
        self._rest.server_close()
        self._grpc.stop(grace=1).wait()
        self._workers.shutdown(wait=False)
