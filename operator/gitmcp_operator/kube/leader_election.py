"""The Lease by which only one operator acts at a time.

The client's own election has no timeouts and cannot hand the Lease over on shutdown, which would
stall every upgrade for the Lease's whole duration.
"""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from datetime import UTC, datetime

from gitmcp import durations
from gitmcp_operator.kube.client import LEASES, KubeClient, KubeError, Object
from gitmcp_operator.settings import OperatorSettings

log = logging.getLogger(__name__)


class Lease:
    """Acquires, renews and releases the leader's Lease."""

    def __init__(self, kube: KubeClient, settings: OperatorSettings) -> None:
        self._kube = kube
        self._namespace, self._name = settings.namespace, settings.release
        self._path = LEASES.path(self._namespace, self._name)
        # A Pod runs one operator, so one that restarts there may take its own Lease back at once.
        self._identity = settings.pod_name or secrets.token_hex(6)
        self._duration = durations.seconds(settings.lease_duration)
        self._seen: tuple[Object, float] = ({}, 0)

    async def acquire(self) -> None:
        said = ""
        while True:
            try:
                if await self._claim():
                    return
                reason = f"it is held by {self._seen[0].get('holderIdentity')}"
            except KubeError as error:
                reason = str(error)
            if reason != said:
                log.info("Waiting for the Lease: %s", said := reason)
            await asyncio.sleep(self._duration / 8)

    async def hold(self) -> None:
        """Returns once renewing has failed for too long, well before another may take over."""
        loop = asyncio.get_running_loop()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._duration * 2 / 3) as deadline:
                while True:
                    await asyncio.sleep(self._duration / 8)
                    asked = loop.time()
                    with suppress(KubeError):
                        if not await self._claim():
                            break
                        deadline.reschedule(asked + self._duration * 2 / 3)

    async def release(self) -> None:
        with suppress(KubeError, TimeoutError):
            async with asyncio.timeout(3):
                lease = await self._kube.get(self._path)
                if lease and lease["spec"].get("holderIdentity") == self._identity:
                    await self._write(lease, {"holderIdentity": None})

    async def _claim(self) -> bool:
        ours = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": max(1, round(self._duration)),
            "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        }
        lease = await self._kube.get(self._path)
        if lease is None:
            new = {"metadata": {"name": self._name}, "spec": ours}
            return await self._kube.create(LEASES.path(self._namespace), new) is not None
        held = lease.get("spec", {})
        if held != self._seen[0]:
            self._seen = held, time.monotonic()  # By our own clock, since the holder's may differ.
        expired = time.monotonic() - self._seen[1] > held.get("leaseDurationSeconds", 0)
        if held.get("holderIdentity") not in (None, "", self._identity) and not expired:
            return False
        return await self._write(lease, ours) is not None

    async def _write(self, lease: Object, spec: Object) -> Object | None:
        unchanged = {"resourceVersion": lease["metadata"]["resourceVersion"]}
        return await self._kube.patch(self._path, {"metadata": unchanged, "spec": spec})
