"""The term filters that a gateway holds, in one array, so that one probe tests thousands.

The array has a fixed size. Filters that do not fit are read again for each search, which is slower
and finds the same.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gitmcp.errors import StoreUnavailable
from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.snapshot import Corpus
from gitmcp.stores.base import Store
from gitmcp.stores.term_filter import Table, TermFilter, TermFilterBuilder, probe
from gitmcp.text import tokenizer
from gitmcp.text.languages import ENGLISH

CAPACITY = 160_000_000
"""In bytes. The system provides the pages only as they are filled."""
_READ_AT_ONCE = 64
_PROBED_AT_ONCE = 50_000
"""Filters times terms, which sets the memory that a long query takes."""
_IDLE_SECONDS = 3600
_RETRY_SECONDS = 300
"""A filter that was absent may only have been late, as on a network volume."""


class Probe:
    """The terms to look for, which depend on a snapshot's languages, and what was found."""

    def __init__(self, snapshots: int, terms: Sequence[str], text: str) -> None:
        self._text = text
        self._columns = {term: column for column, term in enumerate(dict.fromkeys(terms))}
        self._terms = {ENGLISH: list(self._columns)}
        self.languages: list[str] = []
        self.bits = np.zeros((snapshots, len(self._columns)), np.uint16)
        """A row for each snapshot and a column for each term, with the groups that hold it."""
        self.passages = np.zeros(snapshots)
        self.unfiltered = 0
        """How many snapshots had only their keywords to go by."""

    def columns(self, terms: Sequence[str]) -> list[int]:
        return [self._columns[term] for term in terms if term in self._columns]

    def run(self, tables: Table, slots: Mapping[int, "_Slot"]) -> None:
        """`slots` is by row."""
        rows_of = defaultdict(list, {ENGLISH: list(slots)})
        for row, slot in slots.items():
            for language in slot.other_languages:
                rows_of[language].append(row)
        self.passages[list(slots)] = [slot.passages for slot in slots.values()]
        self.unfiltered += sum(slot.is_keywords for slot in slots.values())
        for language, rows in rows_of.items():
            terms = self._terms_in(language)
            step = _PROBED_AT_ONCE // (len(terms) + 1) + 1
            for part in (rows[n : n + step] for n in range(0, len(rows) if terms else 0, step)):
                starts = np.array([slots[row].start for row in part], np.int64)
                self.bits[np.ix_(part, self.columns(terms))] = probe(tables, starts, terms)

    def _terms_in(self, language: str) -> list[str]:
        """For any language but English, the stems that English does not give."""
        if language not in self._terms:
            english = set(self._terms[ENGLISH])
            stems = (t for word in tokenizer.query_words(self._text, [language]) for t in word)
            self._terms[language] = [t for t in dict.fromkeys(stems) if t not in english]
            self.languages.append(language)
            for term in self._terms[language]:
                self._columns.setdefault(term, len(self._columns))
            self.bits = np.pad(self.bits, ((0, 0), (0, len(self._columns) - self.bits.shape[1])))
        return self._terms[language]


@dataclass(slots=True)
class _Slot:
    start: int
    size: int
    passages: int
    other_languages: tuple[str, ...]
    is_keywords: bool
    read: float
    used: float


class FilterCache:
    """Reads filters from the store when they are first needed, and keeps those that fit."""

    def __init__(self, store: Store, capacity: int = CAPACITY) -> None:
        self._store = store
        self._capacity = capacity // np.dtype(np.uint32).itemsize
        self._lock = threading.Lock()
        self._tables: Table = np.empty(0, np.uint32)
        self._end = 0
        self._slots: dict[tuple[str, Corpus], _Slot] = {}

    def probe(
        self,
        snapshots: Sequence[PublishedSnapshot],
        corpus: Corpus,
        terms: Sequence[str],
        text: str,
    ) -> Probe:
        """`terms` are those of `text` in English. A filter that cannot be read raises nothing."""
        found, now = Probe(len(snapshots), terms, text), time.monotonic()
        with self._lock:
            held = {}
            for row, snapshot in enumerate(snapshots):
                slot = self._slots.get((snapshot.name, corpus))
                if slot and not (slot.is_keywords and now - slot.read > _RETRY_SECONDS):
                    held[row], slot.used = slot, now
            found.run(self._tables, held)
        missing = {row: each for row, each in enumerate(snapshots) if row not in held}
        for tables, slots, is_final in self._read(missing, corpus, now):
            found.run(tables, slots)
            if is_final:
                self._keep(tables, {(missing[row].name, corpus): s for row, s in slots.items()})
        return found

    def retain(self, names: set[str]) -> None:
        """Lets go of all others, and of the idle. It is skipped rather than wait for a search."""
        if not self._lock.acquire(blocking=False):
            return
        try:
            since = time.monotonic() - _IDLE_SECONDS
            self._slots = {k: s for k, s in self._slots.items() if k[0] in names and s.used > since}
            if not self._slots:
                self._tables, self._end = np.empty(0, np.uint32), 0
        finally:
            self._lock.release()

    def _read(
        self, snapshots: Mapping[int, PublishedSnapshot], corpus: Corpus, now: float
    ) -> Iterator[tuple[Table, dict[int, _Slot], bool]]:
        """In batches, each with whether the store answered. One that failed is not asked again."""
        rows, answers = list(snapshots), True
        for batch in (rows[n : n + _READ_AT_ONCE] for n in range(0, len(rows), _READ_AT_ONCE)):
            try:
                names = [snapshots[row].name for row in batch]
                stored = self._store.filters(names, corpus) if answers else {}
            except StoreUnavailable:
                stored, answers = {}, False
            tables, slots, end = [], {}, 0
            for row in batch:
                own = stored.get(snapshots[row].name)
                each = own or _of_keywords(snapshots[row].keywords)
                others = tuple(code for code in each.languages if code != ENGLISH)
                slots[row] = _Slot(end, len(each.table), each.passages, others, not own, now, now)
                tables.append(each.table)
                end += len(each.table)
            yield np.concatenate(tables), slots, answers

    def _keep(self, tables: Table, slots: Mapping[tuple[str, Corpus], _Slot]) -> None:
        with self._lock:
            if not len(self._tables):
                self._tables = np.empty(self._capacity, np.uint32)
            self._make_room(len(tables), next(iter(slots.values())).used)
            for key, slot in slots.items():
                if (end := self._end + slot.size) <= self._capacity:
                    self._tables[self._end : end] = tables[slot.start : slot.start + slot.size]
                    slot.start, self._end, self._slots[key] = self._end, end, slot

    def _make_room(self, size: int, now: float) -> None:
        """The least recently used go first, but none that the search in hand has used: a tenant
        that is too large would otherwise push out each filter just before its next use.
        """
        taken = sum(slot.size for slot in self._slots.values())
        is_full = self._end + size > self._capacity
        if is_full:
            # An eighth is freed at a time, since each compaction moves the whole array.
            wanted = self._capacity - max(size, self._capacity // 8)
            for key, slot in sorted(self._slots.items(), key=lambda each: each[1].used):
                if taken <= wanted or slot.used >= now:
                    break
                taken -= self._slots.pop(key).size
        if self._end > (taken if is_full else 2 * taken):
            self._compact()

    def _compact(self) -> None:
        end = 0
        for slot in sorted(self._slots.values(), key=lambda slot: slot.start):
            if slot.start != end:
                self._tables[end : end + slot.size] = self._tables[slot.start :][: slot.size]
            slot.start, end = end, end + slot.size
        self._end = end


def _of_keywords(keywords: str) -> TermFilter:
    builder = TermFilterBuilder()
    builder.add(tokenizer.terms(keywords))
    return builder.finish(())
