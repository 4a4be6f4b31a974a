"""Which terms a corpus holds, and roughly where, in 4.5 bytes for each.

In repositories of any size most words occur somewhere, so a Bloom filter tells them apart badly.
Here the passages are dealt into 16 groups, and a term has a bit for each group that holds it. That
shows how common a term is, and whether several terms can be in one passage.

The table is an array of 32-bit numbers: where each bucket begins, where the last one ends, and
then the entries. An entry is half of a term's hash, followed by its bits. A held term is always
found, and about one in 8,000 others is taken for held.
"""

import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

GROUPS = 16
Table = NDArray[np.uint32]

_TERMS_PER_BUCKET = 8
_HALF, _LOW_HALF = 16, 0xFFFF
_NUMBER = "<u4"
_MAGIC = b"GTF1"
_HEADER = struct.Struct("<4sI16s")
_CHECKSUM_BYTES = 4
_LANGUAGES_KEPT = 4


@dataclass(frozen=True, eq=False)
class TermFilter:
    """The filter of one corpus of one snapshot."""

    table: Table
    passages: int
    languages: tuple[str, ...]
    """The commonest, by which a query must be stemmed to meet the terms."""

    def dump(self) -> bytes:
        header = _HEADER.pack(_MAGIC, self.passages, " ".join(self.languages).encode())
        content = header + self.table.astype(_NUMBER).tobytes()
        return content + _checksum(content)

    @classmethod
    def parse(cls, stored: bytes) -> Self | None:
        """None if it is damaged, or in a later release's format."""
        content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
        if not content.startswith(_MAGIC) or checksum != _checksum(content):
            return None
        try:
            _, passages, languages = _HEADER.unpack_from(content)
            table = np.frombuffer(content, _NUMBER, offset=_HEADER.size)
            codes = tuple(languages.rstrip(b"\0").decode().split())
        except (struct.error, ValueError):
            return None
        return cls(table, passages, codes) if _is_sound(table) else None


class TermFilterBuilder:
    """Takes the passages of one corpus."""

    def __init__(self) -> None:
        self._groups: list[set[str]] = [set() for _ in range(GROUPS)]
        self._passages = 0

    def add(self, terms: Iterable[str]) -> None:
        self._groups[self._passages % GROUPS].update(terms)
        self._passages += 1

    def finish(self, languages: Sequence[str]) -> TermFilter:
        each = [_hashes(terms) for terms in self._groups]
        hashes, places = np.unique(np.concatenate(each), return_inverse=True)
        entries = (hashes & _LOW_HALF) << _HALF
        bits = np.repeat(1 << np.arange(GROUPS), [len(group) for group in each])
        np.bitwise_or.at(entries, places, bits)
        buckets = min(len(hashes) // _TERMS_PER_BUCKET + 1, 1 << _HALF)
        bounds = np.searchsorted(_bucket(hashes, buckets), np.arange(buckets + 1)) + buckets + 1
        table = np.concatenate([bounds, entries]).astype(np.uint32)
        return TermFilter(table, self._passages, tuple(languages[:_LANGUAGES_KEPT]))


def probe(tables: Table, starts: NDArray[np.int64], terms: Sequence[str]) -> NDArray[np.uint16]:
    """Each term's bits, with a row for each of the tables that begin at `starts`."""
    hashes, origins = _hashes(terms), starts[:, None]
    slots = (origins + _bucket(hashes, tables[origins].astype(np.int64) - 1)).ravel()
    first = tables[slots].astype(np.int64)
    sizes = tables[slots + 1] - first
    first += np.repeat(starts, len(terms))
    # Every entry of every bucket that a term falls in, laid end to end.
    ends = np.cumsum(sizes)
    entries = tables[np.repeat(first - ends + sizes, sizes) + np.arange(sizes.sum())]
    wanted = np.tile((hashes & _LOW_HALF).astype(np.uint32), len(starts))
    matching = np.flatnonzero(entries >> _HALF == np.repeat(wanted, sizes))
    found = np.zeros(len(slots), np.uint16)
    cells = np.searchsorted(ends, matching, side="right")
    np.bitwise_or.at(found, cells, entries[matching].astype(np.uint16))
    return found.reshape(len(starts), len(terms))


def _hashes(terms: Iterable[str]) -> NDArray[np.int64]:
    return np.array([zlib.crc32(term.encode(errors="surrogatepass")) for term in terms], np.int64)


def _bucket(hashes: NDArray[np.int64], buckets: int | NDArray[np.int64]) -> NDArray[np.int64]:
    return ((hashes >> _HALF) * buckets) >> _HALF


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES, "little")


def _is_sound(table: Table) -> bool:
    """Tables are probed side by side, so none may point outside itself."""
    if not len(table) or not 1 < table[0] <= len(table):
        return False
    bounds = table[: table[0]]
    return bool(bounds[-1] == len(table) and (bounds[:-1] <= bounds[1:]).all())
