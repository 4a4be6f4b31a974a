"""Running the `git` program: bounded, timed, without hooks, and with no credential in sight."""

import base64
import math
import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from gitmcp.errors import InvalidInput, RepositoryTooLarge, SourceUnreachable
from gitmcp.sources.credentials import AmbientCredential, GitCredential, Password, SshKey

MAX_LISTING = 100_000_000
LONGEST_LISTING = 60.0
"""In seconds, for a remote's refs. No setting raises it, since each check holds a shared slot."""
_WATCH_EVERY = 0.25
_POOL = threading.BoundedSemaphore(8)
_running: set[int] = set()

_PASSED_ON = (
    *("PATH", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_EXEC_PATH"),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
)
# Set inside git hooks and aliases, these would point our commands at another repository.
_REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE"),
)
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "fetch.recurseSubmodules": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
    "protocol.version": "2",
}


class GitFailed(Exception):
    """git ended with an error; the message is what it printed."""


class Git:
    """Runs git in a scratch folder, with one credential's environment."""

    def __init__(self, environment: dict[str, str], scratch: Path) -> None:
        self._environment = environment
        self.scratch = scratch

    def showing_headers(self) -> "Git":
        """A git whose failures also hold the HTTP headers that it saw, so never show those."""
        tracing = {"GIT_TRACE_CURL": "2", "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_REDACT": "1"}
        return Git(self._environment | tracing, self.scratch)

    def run(self, *arguments: str, timeout: float, max_bytes: float = math.inf) -> bytes:
        """`max_bytes` is for what git fetches."""
        is_fixed = "ls-remote" in arguments and timeout == LONGEST_LISTING
        remedy = "Check the host" + ("." if is_fixed else ", or raise GITMCP_GIT_TIMEOUT.")
        with _POOL, self.start(*arguments) as process:
            deadline = time.monotonic() + timeout
            while process.returncode is None:
                try:
                    output, errors = process.communicate(timeout=min(_WATCH_EVERY, timeout))
                except subprocess.TimeoutExpired as so_far:
                    output, errors = so_far.output or b"", so_far.stderr or b""
                    if time.monotonic() >= deadline:
                        raise SourceUnreachable(
                            f"Source unreachable: git did not finish within {timeout:g} s. {remedy}"
                        ) from None
                self._check_size(len(output) + len(errors), max_bytes)
        if process.returncode:
            raise GitFailed(errors.decode(errors="replace"))
        return output

    def _check_size(self, printed: int, max_bytes: float) -> None:
        if printed > MAX_LISTING:
            raise RepositoryTooLarge(
                f"The repository's list of files or refs is longer than {MAX_LISTING:,} bytes. "
                "Serve a smaller repository."
            )
        fetched = 0
        for file in self.scratch.rglob("*") if max_bytes < math.inf else ():
            with suppress(OSError):  # git renames what it has finished.
                fetched += file.stat().st_size
        if fetched > max_bytes:
            raise RepositoryTooLarge(
                f"One commit of the repository is larger than {max_bytes / 1e6:,g} MB. "
                "Raise GITMCP_MAX_FETCH_MB."
            )

    @contextmanager
    def start(self, *arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
        try:
            # A session of its own has no terminal to prompt on, and ends with all its helpers.
            process = subprocess.Popen(
                ["git", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment,
                cwd=self.scratch,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise InvalidInput("The git program was not found. Install git.") from None
        _running.add(process.pid)
        with process:
            try:
                yield process
            finally:
                _running.discard(process.pid)
                if process.returncode is None:
                    _end(process.pid)


def end_all() -> None:
    """Ends every git that is running, so that a hung host cannot hold up a shutdown."""
    for pid in list(_running):
        _end(pid)


def _end(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


@contextmanager
def git_for(url: str, credential: GitCredential, pinned: str = "") -> Iterator[Git]:
    """`pinned` is `host:port:address`, so that a name cannot resolve anew after its check."""
    with tempfile.TemporaryDirectory(prefix="gitmcp-git-") as name:
        scratch = Path(name)
        config = _CONFIG | ({"http.curloptResolve": pinned} if pinned else {})
        if isinstance(credential, AmbientCredential):
            environment = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        else:
            environment = {key: os.environ[key] for key in _PASSED_ON if key in os.environ} | {
                "HOME": name,
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_ALLOW_PROTOCOL": "https:http:ssh:git",
                "GIT_SSH_COMMAND": _ssh_command(credential, scratch),
            }
        if isinstance(credential, Password) and url.startswith("http"):
            parts = urlsplit(url)
            basic = base64.b64encode(f"{credential.username}:{credential.password}".encode())
            for scheme in {parts.scheme, "https"}:  # The host may redirect to its https address.
                scope = f"http.{scheme}://{parts.netloc}/.extraHeader"
                config[scope] = f"Authorization: Basic {basic.decode()}"
        first = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(config.items(), first):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        environment |= {
            "GIT_CONFIG_COUNT": str(first + len(config)),
            "GIT_CEILING_DIRECTORIES": str(scratch.parent),
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GCM_INTERACTIVE": "never",
            "LC_ALL": "C",
        }
        yield Git(environment, scratch)


def _ssh_command(credential: GitCredential, scratch: Path) -> str:
    key = credential if isinstance(credential, SshKey) else SshKey("", "")
    for name, content in (("identity", key.identity), ("known_hosts", key.known_hosts)):
        (scratch / name).touch(0o600)
        (scratch / name).write_text(content, "utf-8")
    options = {
        "IdentityFile": f'"{scratch / "identity"}"',
        "UserKnownHostsFile": f'"{scratch / "known_hosts"}"',
        "GlobalKnownHostsFile": os.devnull,
        "StrictHostKeyChecking": "yes",
        "IdentitiesOnly": "yes",
        "IdentityAgent": "none",
        "BatchMode": "yes",
        "ConnectTimeout": "20",
    }
    return shlex.join(["ssh", "-F", os.devnull, *(f"-o{k}={v}" for k, v in options.items())])
