"""`gitmcp key create`."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

import yaml
from pydantic import ValidationError

from gitmcp import durations
from gitmcp.errors import InvalidInput, describe_invalid
from gitmcp.resources.tenant import ApiKey
from gitmcp_gateway.access.api_keys import digest_of, has_expired, new_key


def create_key(name: str, repositories: Sequence[str], expires: str | None) -> str:
    key = new_key()
    fields = {"repositories": list(repositories) or None, "expires": expires and _moment(expires)}
    try:
        entry = ApiKey.model_validate({"name": name, "sha256": digest_of(key)} | fields)
    except ValidationError as error:
        raise InvalidInput(describe_invalid(error)) from None
    if has_expired(entry):
        raise InvalidInput("--expires is not in the future, so the key would never work.")
    listed = yaml.safe_dump([entry.model_dump(mode="json", exclude_defaults=True)], sort_keys=False)
    return (
        f"The key, shown only this once. Clients send it as Authorization: Bearer.\n\n{key}\n\n"
        f"Add this entry to the tenant's spec.auth.apiKeys:\n\n{listed}"
    )


def _moment(written: str) -> datetime:
    try:
        if written.endswith("d") and written[:-1].isdecimal():
            written = f"{int(written[:-1]) * 24}h"
        if written[-1] in "smh":
            return datetime.fromtimestamp(int(time.time() + durations.seconds(written)), UTC)
        moment = datetime.fromisoformat(written)
    except (ValueError, OverflowError, OSError):
        raise InvalidInput(
            "--expires takes a date, as 2030-01-01, or a duration, as 90d."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
