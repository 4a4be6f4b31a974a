"""Running the oracles' programs, which are installed once, outside the project."""

import os
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gitmcp-bench"
TOOLS = CACHE / "tools"
LISTERS = Path(__file__).with_name("listers")
_LONGEST_SECONDS = 3600


def run(folder: Path, *command: str | Path, ok: tuple[int, ...] = (0,), **variables: str) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    # The checkout's own packages must not be importable by those that are inspected.
    environment = os.environ | {"PYTHONPATH": ""} | variables
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_LONGEST_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise RuntimeError(str(error)) from error
    if done.returncode not in ok:
        raise RuntimeError(f"{command[0]} failed in {folder.name}: {done.stderr[-1500:]}")
    return done.stdout
