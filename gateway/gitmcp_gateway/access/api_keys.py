"""Who is calling."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from gitmcp.resources.tenant import ApiKey

KEY_PREFIX = "gmcp_"


def new_key() -> str:
    return KEY_PREFIX + secrets.token_urlsafe(32)


def digest_of(key: str) -> str:
    """A key is 256 random bits, so a plain hash is enough to keep it."""
    return hashlib.sha256(key.encode()).hexdigest()


def find_key(keys: Sequence[ApiKey], presented: str) -> ApiKey | None:
    digest = digest_of(presented)
    return next((key for key in keys if secrets.compare_digest(key.sha256.lower(), digest)), None)


def has_expired(key: ApiKey) -> bool:
    return key.expires is not None and key.expires <= datetime.now(UTC)
