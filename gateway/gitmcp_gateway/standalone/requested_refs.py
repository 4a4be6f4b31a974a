"""The refs that callers asked for, kept across restarts as a cluster keeps them in a status."""

import json
import os
from contextlib import suppress
from pathlib import Path


class RequestedRefs:
    """One repository's requested refs, in a file."""

    def __init__(self, data_dir: Path, owner: str) -> None:
        self._file = data_dir / "requested" / f"{owner}.json"
        self._stored: list[str] = []

    def load(self) -> list[str]:
        with suppress(OSError, ValueError, TypeError):
            self._stored = [str(ref) for ref in json.loads(self._file.read_bytes())]
        return list(self._stored)

    def save(self, refs: list[str]) -> None:
        if refs == self._stored:
            return
        with suppress(OSError):  # Without the file, a version is only indexed once more.
            if refs:
                self._file.parent.mkdir(exist_ok=True)
                draft = self._file.with_suffix(f".{os.getpid()}")
                draft.write_text(json.dumps(refs), "utf-8")
                draft.replace(self._file)
            else:
                self._file.unlink(missing_ok=True)
            self._stored = list(refs)
