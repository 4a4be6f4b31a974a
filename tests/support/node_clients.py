"""npm's MCP clients and the conformance suite, installed into `.tools/` on first use."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from support.client import Result
from support.programs import TOOLS, program

Transport = Literal["http", "sse"]
"""Streamable HTTP, or the legacy transport."""

_SOURCE = Path(__file__).resolve().parents[1] / "clients"
_FILES = (".npmrc", "package.json", "package-lock.json", "ask.js", "reconnect.js")
_INSTALLED = TOOLS / "clients"


@dataclass(frozen=True)
class Session:
    tools: list[dict]
    results: list[Result]


def ask_with_sdk(url, calls=(), *, transport: Transport = "http", headers=None) -> Session:
    """Lists the tools, then makes each call, given as a tool's name and its arguments."""
    return _ask(transport, url, calls, headers)


def ask_with_mcp_remote(url, calls=(), *, transport: Transport = "http", headers=None) -> Session:
    """The same through `mcp-remote`, the bridge for assistants that only start programs."""
    return _ask(transport, url, calls, headers, "--remote")


def ask_over_stdio(launch: dict, calls=()) -> Session:
    """The same from a server that the SDK starts, given its command, args, env and cwd."""
    return _ask("stdio", json.dumps(launch), calls, None)


def ask_across_a_break(url, tool) -> list[Result]:
    """Calls the tool over legacy SSE, and again once the stream has broken and been reopened."""
    return list(map(_result, json.loads(_node("reconnect.js", url, tool))))


def run_conformance(url, scenario) -> str:
    """The scenario's report. A failed check raises."""
    return _node("node_modules/.bin/conformance", "server", "--url", url, "--scenario", scenario)


def _ask(transport, url, calls, headers, *flags):
    printed = _node("ask.js", transport, url, json.dumps(calls), json.dumps(headers or {}), *flags)
    session = json.loads(printed)
    return Session(session["tools"], list(map(_result, session["results"])))


def _result(raw):
    return Result(raw["content"][0]["text"], raw.get("isError", False), raw)


def _node(script, *arguments):
    _install()
    # A home of its own keeps mcp-remote out of the user's saved logins.
    with tempfile.TemporaryDirectory() as home:
        command = [program("node"), _INSTALLED / script, *arguments]
        return _run(command, home, {"HOME": home, "NO_COLOR": "1"}, timeout=120)


def _install():
    digest = hashlib.sha256(b"".join((_SOURCE / name).read_bytes() for name in _FILES)).hexdigest()
    receipt = _INSTALLED / "installed.txt"
    _INSTALLED.mkdir(parents=True, exist_ok=True)
    with (TOOLS / "clients.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if receipt.is_file() and receipt.read_text() == digest:
            return
        receipt.unlink(missing_ok=True)
        for name in _FILES:
            shutil.copy(_SOURCE / name, _INSTALLED)
        _run([program("npm"), "ci"], _INSTALLED, os.environ, timeout=280)
        receipt.write_text(digest)


def _run(command, folder, environment, timeout):
    path = f"{program('node').parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command,
        cwd=folder,
        env={**environment, "PATH": path},
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
    return done.stdout
