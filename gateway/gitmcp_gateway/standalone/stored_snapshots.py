"""Finding the snapshots that an earlier run left in the store."""

import logging
from collections import defaultdict
from collections.abc import Collection

from gitmcp.errors import NewerFormat, SnapshotMissing
from gitmcp.indexing.task import pointer_to
from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.snapshot import SnapshotName
from gitmcp.stores.base import Store

log = logging.getLogger(__name__)


def stored_snapshots(
    store: Store, owners: Collection[str], identities: Collection[str] = ()
) -> dict[str, list[PublishedSnapshot]]:
    """The whole ones of each owner, oldest first."""
    found: dict[str, list[PublishedSnapshot]] = defaultdict(list)
    for name in store.names() if owners else ():
        parts = SnapshotName.parse(name)
        if parts and parts.owner in owners and (not identities or parts.identity in identities):
            try:
                found[parts.owner].append(pointer_to(store.open(name).manifest))
            except SnapshotMissing:
                continue
            except NewerFormat as error:
                log.error("%s It is left as it is, and the repository is indexed anew.", error)
    return {owner: sorted(found[owner], key=lambda each: each.created) for owner in owners}
