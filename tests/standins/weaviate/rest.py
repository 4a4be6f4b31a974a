"""The REST side: probes, metadata, collections and tenants."""

import json
import socketserver
import sys
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from standins.weaviate.refusals import Forbidden, NotModelled, Refusal

VERSION = "1.38.11"


class RestServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, address, cluster, tls):
        super().__init__(address, _Handler)
        self.cluster = cluster
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def handle_error(self, request, client_address):
        # A client may give up, or distrust the certificate.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, format, *args):
        """Tests check that the client leaves stderr empty."""

    def _serve(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, reply = self._answer(json.loads(sent) if sent else None)
        except Refusal as refusal:
            status, reply = refusal.status, {"error": [{"message": str(refusal)}]}
        body = b"" if reply is None else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_GET = do_POST = do_PUT = do_DELETE = _serve

    def _answer(self, body):
        cluster = self.server.cluster
        path, _, query = self.path.partition("?")
        if path in ("/v1/.well-known/live", "/v1/.well-known/ready"):
            unready = cluster.starting and path.endswith("ready")
            return (503 if cluster.failing or unready else 200), None
        with cluster.serving(self.command, self.headers["Authorization"]) as user:
            if (self.command, self.path) == ("GET", "/v1/meta"):
                return 200, {"version": VERSION, "grpcMaxMessageSize": cluster.message_size}
            cluster.access.authorize(user, write=self.command not in ("GET", "HEAD"))
            match self.command, *path.split("/")[1:], *sorted(parse_qsl(query)):
                case "GET", "v1", "nodes", name, ("output", "verbose"), ("shardName", tenant):
                    return 200, {"nodes": cluster.node_statuses(name, tenant)}
                case "HEAD", "v1", "objects", name, uuid, (_, level), ("tenant", tenant):
                    shard = cluster.shard(cluster.searched(name), tenant, level)
                    return (204 if uuid in shard.objects else 404), None
                case _ if query:
                    raise NotModelled("these query parameters")
                case "GET", "v1", "schema", name, "tenants", tenant:
                    if not cluster.access.may_list(user):
                        raise Forbidden(f"rbac: authorization, forbidden action: user '{user}'")
                    if (shard := cluster.listed(name).get(tenant)) is None:
                        return 404, None
                    return 200, {
                        "name": tenant,
                        "activityStatus": "HOT" if shard.active else "COLD",
                    }
                case "POST", "v1", "schema":
                    cluster.add_collection(body)
                case "GET", "v1", "schema", name:
                    found = cluster.collections.get(name)
                    return (200, found.spec) if found else (404, None)
                case "DELETE", "v1", "schema", name:
                    cluster.collections.pop(name, None)
                case "POST", "v1", "schema", name, "tenants":
                    cluster.add_tenants(name, body)
                case "PUT", "v1", "schema", name, "tenants":
                    cluster.update_tenants(name, body)
                case "DELETE", "v1", "schema", name, "tenants":
                    cluster.delete_tenants(name, body)
                case _:
                    raise NotModelled(f"{self.command} {self.path}")
            return 200, None if self.command == "DELETE" else body
