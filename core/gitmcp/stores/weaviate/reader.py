"""Reading a snapshot from its tenant."""

import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from cachetools import LRUCache

from gitmcp.errors import SnapshotMissing
from gitmcp.snapshot import Corpus, FileEntry, Manifest, Role, Vector
from gitmcp.stores.base import Hit, Lexical, Nearest, Searchable, Selection
from gitmcp.stores.weaviate import layout, messages, vocabulary
from gitmcp.stores.weaviate.failures import Absent
from gitmcp.stores.weaviate.messages import Filter, Search, SearchResult, properties_of
from gitmcp.stores.weaviate.rescoring import EXTRA_CANDIDATES, Bm25Query
from gitmcp.stores.weaviate.tenant import TenantClient

Plan = tuple[Search, Callable[[list[SearchResult]], list[Hit]]]
"""What to ask the server, and how to make hits of its answer."""

_CACHED_PAGES = 32
_VECTORS_PER_CALL = 500


class WeaviateSnapshot(Searchable):
    """A `Snapshot` in one tenant."""

    def __init__(self, tenant: TenantClient) -> None:
        self._tenant = tenant
        self._pages: LRUCache[str, bytes] = LRUCache(_CACHED_PAGES)
        self._lock = threading.Lock()
        with self._reading():
            blobs = tenant.blobs([layout.MANIFEST, layout.SUMMARY])
            self.manifest = Manifest.parse(blobs[layout.MANIFEST])
            self._summary = layout.Summary.model_validate_json(blobs[layout.SUMMARY])

    def files(self) -> list[FileEntry]:
        with self._reading():
            return layout.parse_files(self._tenant.blobs([layout.FILES])[layout.FILES])

    def read(self, path: str) -> str | None:
        name = layout.file_blob(path)
        with self._reading():
            content = self._tenant.blobs([name]).get(name)
            return None if content is None else content.decode()

    def read_many(self, paths: Sequence[str]) -> dict[str, str]:
        names = {layout.file_blob(path): path for path in paths}
        with self._reading():
            found = self._tenant.blobs(list(names)) if names else {}
            return {names[name]: content.decode() for name, content in found.items()}

    def search(self, requests: Sequence[Lexical | Nearest]) -> list[list[Hit]]:
        with self._reading():
            plans = list(map(self._plan, requests))
            answers = iter(self._tenant.ranked([plan for plan in plans if plan]))
            return [next(answers) if plan else [] for plan in plans]

    def vectors(self) -> dict[str, Vector]:
        corpora = self._summary.corpora.values()
        if not any(corpus.vectors for corpus in corpora):
            return {}
        ids = [layout.passage_id(n) for n in range(sum(corpus.chunks for corpus in corpora))]
        found = self._tenant.fetch(ids, [layout.VECTOR_KEY], _VECTORS_PER_CALL, vectors=True)
        with self._reading():
            return {
                properties_of(each)[layout.VECTOR_KEY].text_value: vector
                for each in found
                if (vector := messages.vector_of(each)) is not None
            }

    def _plan(self, request: Lexical | Nearest) -> Plan | None:
        """None if nothing can match."""
        if not request.selection.roles or request.limit <= 0:
            return None
        if isinstance(request, Lexical):
            return self._plan_lexical(*request)
        return self._plan_nearest(*request)

    def _plan_lexical(self, terms: Sequence[str], selection: Selection, limit: int) -> Plan | None:
        corpus, field = self._summary.corpora[selection.corpus], layout.TERMS[selection.corpus]
        if not (frequencies := self._frequencies(terms, selection.corpus)):
            return None
        bm25 = Bm25Query(frequencies, corpus, self._summary.objects)

        def rescored(found: list[SearchResult]) -> list[Hit]:
            scores = [bm25.score(properties_of(each)[field].text_value) for each in found]
            return _best(found, scores, limit)

        ranking = messages.by_keywords(bm25.for_server(), field)
        wanted = limit + EXTRA_CANDIDATES
        return Search([layout.PASSAGE, field], _filters(selection), wanted, ranking), rescored

    def _plan_nearest(self, vector: Vector, selection: Selection, limit: int) -> Plan | None:
        if not self._summary.corpora[selection.corpus].vectors:
            return None
        filters = [messages.equal(layout.CORPUS, selection.corpus.value), *_filters(selection)]
        return (
            Search([layout.PASSAGE], filters, limit, messages.by_vector(vector)),
            lambda found: _best(found, [1 - each.metadata.distance for each in found], limit),
        )

    def _frequencies(self, terms: Sequence[str], corpus: Corpus) -> dict[str, int]:
        """For those of the terms that the corpus holds."""
        count = self._summary.corpora[corpus].pages
        if not count:
            return {}
        homes = {t: layout.vocabulary_blob(corpus, vocabulary.page_of(t, count)) for t in terms}
        with self._lock:
            pages = {name: self._pages[name] for name in homes.values() if name in self._pages}
        if missing := set(homes.values()) - pages.keys():
            fetched = self._tenant.blobs(sorted(missing))
            pages |= fetched
            with self._lock:
                self._pages.update(fetched)
        return {
            term: frequency
            for term, name in homes.items()
            if (frequency := vocabulary.frequency(pages[name], term))
        }

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (Absent, KeyError, ValueError, zlib.error) as error:
            raise SnapshotMissing(
                f"Snapshot {self._tenant.name} is missing from Weaviate, or damaged. "
                "Index the repository again."
            ) from error


def _filters(selection: Selection) -> list[Filter]:
    filters = []
    if selection.roles != frozenset(Role):
        filters.append(messages.any_of(layout.ROLE, sorted(selection.roles)))
    if selection.path:
        filters.append(messages.equal(layout.SCOPES, layout.scope(selection.path)))
    if selection.among:
        filters.append(messages.any_of(layout.SCOPES, map(layout.scope, selection.among)))
    return filters


def _best(found: list[SearchResult], scores: list[float], limit: int) -> list[Hit]:
    """Only those that may be among the best are decoded."""
    least = sorted(scores)[-limit] if len(scores) > limit else float("-inf")
    hits = [
        Hit(layout.parse_passage(properties_of(each)[layout.PASSAGE].text_value), score)
        for each, score in zip(found, scores, strict=True)
        if score >= least
    ]
    return sorted(hits, key=lambda hit: (-hit.score, hit.passage.id))[:limit]
