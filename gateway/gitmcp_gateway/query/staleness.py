"""Saying that a reply may be behind its source, and where it is from."""

import time

from gitmcp.snapshot import short_commit
from gitmcp_gateway.query.repo_resolver import ResolvedSnapshot

_CHECKS_MISSED, _SLACK = 3, 600


def staleness(found: ResolvedSnapshot, *, operator_silent: bool) -> str:
    """One sentence, or none."""
    record, snapshot = found.record, found.snapshot
    if record.package:
        return ""
    elapsed = time.time() - (record.fresh or snapshot.created.timestamp())
    age = f"{elapsed / 60:.0f} min" if elapsed < 7200 else f"{elapsed / 3600:.0f} h"
    if record.stale:
        return (
            f"May be stale: last confirmed {age} ago, and refreshing fails ({record.reason}). "
            "This endpoint's web page has the remedy."
        )
    if record.interval and operator_silent:
        return f"May be stale: last confirmed {age} ago, and the operator is not responding."
    if commit := record.newer.get(snapshot.version):
        state = "could not be indexed" if snapshot.version in record.unknown else "is being indexed"
        return f"May be stale: the newer commit {short_commit(commit)} {state}."
    overdue = time.time() - record.checked > _CHECKS_MISSED * record.interval + _SLACK
    if record.interval and record.checked and overdue:
        return f"May be stale: last confirmed {age} ago, and its check is overdue."
    return ""


def provenance(found: ResolvedSnapshot) -> str:
    """Where the answer is from, if that is not simply the repository's commit."""
    snapshot, sentences = found.snapshot, [found.remark]
    if snapshot.code_from:
        sentences.append(f"Code: {snapshot.code_from}. Manual: {snapshot.manual_from}.")
    if found.record.uncommitted and not snapshot.version:
        sentences.append(
            "The working tree differs from this commit; uncommitted changes are not shown."
        )
    return " ".join(filter(None, sentences))
