"""Each file's outline, kept in the snapshot so that a gateway parses nothing."""

import json
from collections.abc import Sequence

from gitmcp.parsing.contents import Entry
from gitmcp.snapshot import RESERVED, Manifest

_FIRST_ANALYSER = 4


def are_in(manifest: Manifest) -> bool:
    return manifest.analyser >= _FIRST_ANALYSER


def path_for(file: str) -> str:
    return f"{RESERVED}outline/{file}"


def dump(entries: Sequence[Entry]) -> str:
    return json.dumps(entries, separators=(",", ":")) if entries else ""


def load(stored: str) -> list[Entry]:
    return [Entry(*row) for row in json.loads(stored or "[]")]
