"""MCP servers that are spoken to on standard input and output."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from benchmarks.serving import HELLO

_PATIENCE = 1800


class StdioServer:
    def __init__(self, command: Sequence[str | Path], variables: Mapping[str, str]) -> None:
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            env={**os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.rpc("initialize", HELLO)
        self._send({"method": "notifications/initialized"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate()

    def call(self, tool: str, /, **arguments: object) -> str:
        result = self.rpc("tools/call", {"name": tool, "arguments": arguments})
        return str(result["content"][0]["text"])

    def rpc(self, method: str, params: Mapping[str, Any]) -> Any:
        self._send({"id": 1, "method": method, "params": params})
        for line in self.process.stdout or ():
            if "result" in (message := json.loads(line)):
                return message["result"]
            if "error" in message:
                break
        raise RuntimeError(f"{self.process.args!r} did not answer {method}")

    def _send(self, message: Mapping[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)


class Project(StdioServer):
    """`gitmcp mcp`."""

    program = Path(sys.executable).with_name("gitmcp")

    def __init__(self, folder: Path, data: Path, **settings: str) -> None:
        self._places = "--project", folder, "--data-dir", data
        self._data = data
        given = {f"GITMCP_{name.upper()}": value for name, value in settings.items()}
        super().__init__([self.program, "mcp", *self._places], given)

    def search(self, query: str, **more: object) -> str:
        return self.settled("search_generic_documentation", query=query, **more)

    def settled(self, tool: str, /, **arguments: object) -> str:
        while (reply := self.call(tool, **arguments)).startswith("Still indexing"):
            pass
        return reply

    def dependencies(self) -> list[dict[str, Any]]:
        printed = subprocess.check_output([self.program, "deps", "--json", *self._places])
        return list(json.loads(printed)["dependencies"])

    def wait_for_vectors(self, repository: str) -> float:
        """Returns the time at which they were stored."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            for file in self._data.glob("snapshots/*[!l]/manifest.json"):
                manifest = json.loads(file.read_bytes())
                if manifest["repository"] == repository and manifest["model_fingerprint"]:
                    return time.perf_counter()
            time.sleep(0.2)
        raise RuntimeError(f"{repository} got no vectors")
