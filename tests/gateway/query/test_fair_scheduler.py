"""Whose call computes next."""

import asyncio

from gitmcp_gateway.query.fair_scheduler import AT_ONCE, LONG_QUEUE, FairScheduler


class Stage:
    """Calls that compute until they are told to end."""

    def __init__(self):
        self.scheduler, self.running, self._ends, self._tasks = FairScheduler(), [], {}, []

    async def call(self, *names, max_wait=3600):
        for name in names:
            self._ends[name] = asyncio.Event()
            self._tasks.append(asyncio.create_task(self._run(name, max_wait)))
        return await self._settled()

    async def end(self, name):
        self._ends[name].set()
        return await self._settled()

    async def _run(self, name, max_wait):
        async with self.scheduler.slot(name[0], max_wait):
            self.running.append(name)
            await self._ends[name].wait()
            self.running.remove(name)

    async def _settled(self):
        for _ in range(50):
            await asyncio.sleep(0)
        return self.running


def test_a_tenant_alone_computes_several_calls_at_once():
    async def story():
        stage = Stage()
        assert len(await stage.call(*(f"a{n}" for n in range(9)))) == AT_ONCE
        assert await stage.end("a0") == ["a1", "a2", "a3", "a4"]

    asyncio.run(story())


def test_a_burst_gives_way_to_another_tenants_call_and_goes_on_in_order():
    async def story():
        stage = Stage()
        await stage.call("b0")
        await stage.end("b0")
        assert await stage.call("a0", "a1", "a2") == ["a0"]
        assert await stage.call("b1") == ["a0", "b1"]
        assert await stage.end("a0") == ["b1"]
        assert await stage.end("b1") == ["a1"]

    asyncio.run(story())


def test_a_flood_among_other_tenants_does_not_fill_every_idle_moment():
    async def story():
        stage = Stage()
        await stage.call("b0")
        await stage.end("b0")
        await stage.call(*(f"a{n}" for n in range(LONG_QUEUE + 2)))
        assert await stage.end("a0") == []

    asyncio.run(story())


def test_a_call_that_hangs_holds_its_tenants_next_only_for_the_patience():
    async def story():
        stage = Stage()
        await stage.call("b0", "a0")
        assert await stage.call("a1", max_wait=0) == ["b0", "a0", "a1"]

    asyncio.run(story())
