"""A real `gitmcp mcp`, spoken to line by line so that every byte of its output is seen."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.client import Result

PROGRAM = Path(sys.executable).with_name("gitmcp")
_KEPT = ("PATH", "TMPDIR", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "LANG")
_NOWHERE = "http://127.0.0.1:9"


def environment(home: Path, **variables: object) -> dict[str, str]:
    """With none of the user's settings, and every registry at a closed port of loopback."""
    kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
    registries = dict.fromkeys(("PIP_INDEX_URL", "GOPROXY", "GITMCP_GITHUB_URL"), _NOWHERE)
    proxies = {"https_proxy": _NOWHERE, "no_proxy": "127.0.0.1,localhost"}
    own = {"HOME": home, "GITMCP_MODEL": "none", "GITMCP_DATA_DIR": home / "data"}
    given = kept | registries | proxies | own | variables
    return {name: str(value) for name, value in given.items() if value is not None}


class Stdio:
    def __init__(self, project: Path, variables: dict[str, str], *arguments: str, program=PROGRAM):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.started, self.progress, self._id = time.perf_counter(), [], 0
        self.process = subprocess.Popen(
            [program, "mcp", *arguments],
            cwd=project,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        hello = {"capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}
        self.hello = self.rpc("initialize", hello | {"protocolVersion": "2025-06-18"})
        self._send({"method": "notifications/initialized"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            rest, _ = self.process.communicate(timeout=30)
        finally:
            self.process.kill()
        assert all(json.loads(line)["jsonrpc"] for line in rest.splitlines())
        assert "Traceback" not in self.log, self.log

    @property
    def log(self) -> str:
        return os.pread(self._log.fileno(), 10_000_000, 0).decode()

    def rpc(self, method, params):
        self._id += 1
        self._send({"id": self._id, "method": method, "params": params})
        for line in self.process.stdout:
            message = json.loads(line)
            if message.get("method") == "notifications/progress":
                self.progress.append(message["params"])
            elif message.get("id") == self._id:
                return message["result"]
        raise RuntimeError(f"gitmcp mcp ended:\n{self.log}")

    def tools(self) -> list[dict]:
        return self.rpc("tools/list", {})["tools"]

    def call(self, tool, /, **arguments) -> Result:
        meta = {"progressToken": self._id}
        raw = self.rpc("tools/call", {"name": tool, "arguments": arguments, "_meta": meta})
        return Result(raw["content"][0]["text"], raw.get("isError", False), raw)

    def search(self, query, **more) -> Result:
        return self.call("search_generic_documentation", query=query, **more)

    def search_code(self, query, **more) -> Result:
        return self.call("search_generic_code", query=query, **more)

    def _send(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)
