"""A real `gitmcp serve`, and a small MCP client that keeps its connection open."""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from benchmarks.processes import megabytes

REVISION = "2025-06-18"
HELLO = {
    "protocolVersion": REVISION,
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}
_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": REVISION,
}
_PATIENCE = 600


class HttpServer:
    """Runs the command with `--port`, and returns once it listens."""

    def __init__(self, command: Sequence[str | Path], variables: Mapping[str, str]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = port = free.getsockname()[1]
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [*command, "--port", str(port)],
            env={**os.environ, **variables},
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_PATIENCE)
        while True:
            try:
                self._connection.connect()
                break
            except ConnectionRefusedError:
                self._check_alive()
                time.sleep(0.005)
        self.listening = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        self.process.terminate()
        self.process.wait()
        self._log.close()

    def rpc(self, path: str, method: str, params: Mapping[str, Any], *, fails: bool = False) -> Any:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = self._request("POST", path, json.dumps(message).encode())
        if "result" not in answer or bool(answer["result"].get("isError")) != fails:
            raise RuntimeError(f"{method} on {path} gave an unexpected answer: {answer}")
        return answer["result"]

    def call(self, path: str, tool: str, /, **arguments: object) -> str:
        result = self.rpc(path, "tools/call", {"name": tool, "arguments": arguments})
        return "\n".join(part["text"] for part in result["content"])

    def call_without_arguments(self, path: str, tool: str) -> None:
        """It passes every check and is audited, but the tool does no work."""
        self.rpc(path, "tools/call", {"name": tool}, fails=True)

    def _request(self, method: str, path: str, body: bytes | None = None) -> Any:
        try:
            self._connection.request(method, path, body, _HEADERS)
            return json.load(self._connection.getresponse())
        except ConnectionError:  # The server closes a connection that has been idle.
            self._connection.close()
            self._connection.request(method, path, body, _HEADERS)
            return json.load(self._connection.getresponse())

    def _check_alive(self) -> None:
        if self.process.poll() is not None:
            self._log.seek(0)
            raise RuntimeError(f"the server exited:\n{self._log.read()}")


class GitMcp(HttpServer):
    program = Path(sys.executable).with_name("gitmcp")
    variables: Mapping[str, str] = {}

    def __init__(self, sources: Mapping[str, Path], data: Path, **settings: str) -> None:
        named = [f"{repository}={folder}" for repository, folder in sources.items()]
        command = [self.program, "serve", *named, "--data-dir", data]
        given = {f"GITMCP_{name.upper()}": value for name, value in settings.items()}
        super().__init__(command, {**self.variables, **given})
        self.peak_megabytes = 0.0

    def search(
        self, repository: str, query: str, kind: str = "documentation", **more: object
    ) -> str:
        tool = f"search_{repository.partition('/')[2]}_{kind}"
        return self.call(f"/{repository}", tool, query=query, **more)

    def snapshots(self) -> list[str]:
        rows = self._request("GET", "/t/default/api/repos")["repos"]
        return [snapshot["name"] for row in rows for snapshot in row["snapshots"]]

    def wait_until(self, pause: float = 0.1, **fields: object) -> float:
        """Returns the time at which every repository had these values."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            rows = self._request("GET", "/t/default/api/repos")["repos"]
            if rows and all(fields.items() <= row.items() for row in rows):
                return time.perf_counter()
            if time.monotonic() > deadline or any(row["state"] == "failed" for row in rows):
                raise RuntimeError(f"no snapshot with {fields}: {rows}")
            self.peak_megabytes = max(self.peak_megabytes, megabytes(self.process.pid))
            time.sleep(pause)
