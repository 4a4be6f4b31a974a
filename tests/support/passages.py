"""Small snapshots written straight to a store."""

from datetime import UTC, datetime

import numpy as np

from gitmcp.snapshot import Corpus, FileEntry, FileKind, IndexedPassage, Manifest, Passage, Role
from gitmcp.stores.base import Selection

DOCS = Selection(Corpus.DOCS)
EAST = np.array([1, 0], np.float32)


def manifest(name):
    now = datetime.now(UTC)
    return Manifest(name=name, repository="a/b", commit="c" * 40, created=now, analyser=1)


def passage(number, terms="word", corpus=Corpus.DOCS, vector=EAST):
    passage = Passage(number, "a.md", corpus, Role.MAIN, 0, 1, 1, terms)
    return IndexedPassage(passage, terms.split(), vector, f"key{number}")


def write(store, name="one", passages=None, text="text"):
    writer = store.create(name)
    writer.add_file(FileEntry("a.md", FileKind.DOCS), text)
    writer.add_passages(passages or [passage(0)])
    writer.finish(manifest(name))
    return store.open(name)


def ids(hits):
    return [hit.passage.id for hit in hits]
