"""Reading the Secrets that resources name."""

import asyncio
import base64
import time

from cachetools import TTLCache

from gitmcp.errors import GitMcpError, InvalidSecret
from gitmcp_operator.kube.client import SECRETS, KubeClient, KubeError

Reading = asyncio.Task[dict[str, str] | GitMcpError]

_FRESH, _KEPT = 5.0, 1200
_POLLS_PER_SECOND = 4


async def read_secret(kube: KubeClient, namespace: str, name: str) -> dict[str, str]:
    try:
        secret = await kube.get(SECRETS.path(namespace, name))
    except KubeError as error:
        if error.status != 403:
            raise
        raise InvalidSecret(
            f"The operator may not read Secrets in {namespace}. "
            "Ask for it to be added to the chart's operator.secretNamespaces."
        ) from None
    if secret is None:
        raise InvalidSecret(f"The Secret {name} does not exist in {namespace}. Create it.")
    return {
        key: base64.b64decode(value).decode(errors="replace")
        for key, value in secret.get("data", {}).items()
    }


class SecretCache:
    """We may read Secrets but not watch them. Those who name one Secret share each reading."""

    def __init__(self) -> None:
        self._readings: TTLCache[tuple[str, str], tuple[float, Reading]] = TTLCache(100_000, _KEPT)
        self._polled: TTLCache[tuple[str, str], bool] = TTLCache(100_000, _KEPT)

    @property
    def poll_interval(self) -> float:
        return max(_FRESH, len(self._polled) / _POLLS_PER_SECOND)

    async def read(
        self, kube: KubeClient, namespace: str, name: str, *, polling: bool = False
    ) -> dict[str, str]:
        """`polling` is for a Secret that was refused, and is read until it is fixed."""
        key, now = (namespace, name), time.monotonic()
        if polling:
            self._polled[key] = True
        kept = self._readings.get(key)
        if kept is None or now - kept[0] >= (self.poll_interval if polling else _FRESH):
            kept = self._readings[key] = now, asyncio.create_task(_attempt(kube, *key))
        result = await asyncio.shield(kept[1])
        if isinstance(result, GitMcpError):
            raise result.with_traceback(None)
        return result


async def _attempt(kube: KubeClient, namespace: str, name: str) -> dict[str, str] | GitMcpError:
    try:
        return await read_secret(kube, namespace, name)
    except GitMcpError as error:
        return error
