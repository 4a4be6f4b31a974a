"""The term filters of all snapshots, in one tenant, so that reading them wakes no snapshot."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gitmcp.errors import StoreUnavailable
from gitmcp.snapshot import Corpus
from gitmcp.stores.term_filter import TermFilter
from gitmcp.stores.weaviate import layout
from gitmcp.stores.weaviate.collection import Collection
from gitmcp.stores.weaviate.failures import Absent
from gitmcp.stores.weaviate.tenant import TenantClient


class SharedFilters:
    """They share the canary's tenant, whose name no release takes for one of its snapshots'."""

    def __init__(self, collection: Collection) -> None:
        self._tenant = TenantClient(collection, layout.CANARY)

    def write(self, snapshot: str, filters: Mapping[Corpus, TermFilter]) -> None:
        for corpus, each in filters.items():
            self._put(snapshot, corpus, each.dump())

    def read(self, snapshots: Sequence[str], corpus: Corpus) -> dict[str, TermFilter]:
        names = {layout.filter_blob(snapshot, corpus): snapshot for snapshot in snapshots}
        try:
            blobs = self._tenant.blobs(list(names)) if names else {}
        except Absent:
            return {}
        except (KeyError, ValueError, zlib.error):
            # One damaged blob must not take the others with it.
            alone = (self.read([each], corpus) for each in snapshots if len(snapshots) > 1)
            return {name: found for each in alone for name, found in each.items()}
        parsed = {names[blob]: TermFilter.parse(content) for blob, content in blobs.items()}
        return {name: found for name, found in parsed.items() if found}

    def remove(self, snapshot: str) -> None:
        """Never fails: a snapshot must be deletable while a full disk keeps this tenant locked."""
        with suppress(Absent, StoreUnavailable):
            try:
                self._tenant.remove(snapshot)
            except StoreUnavailable:
                # A role may lack `delete_data`, which nothing else needs.
                for corpus in Corpus:
                    self._put(snapshot, corpus, b"")

    def _put(self, snapshot: str, corpus: Corpus, content: bytes) -> None:
        for record in layout.blob_records(layout.filter_blob(snapshot, corpus), content):
            record.properties[layout.SCOPES] = [snapshot]
            self._tenant.put([record])
