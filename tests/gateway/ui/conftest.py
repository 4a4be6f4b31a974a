import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from gateway.ui.deployment import Deployment, pages_site
from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.records import TenantRecord
from gitmcp.catalog.replication import CatalogPublisher
from gitmcp.redis.connection import RedisConnection
from standins.chat_model import ScriptedModel
from standins.github import GitHub
from support.programs import program
from support.server import Server
from support.web import WebServer

PATIENCE = 60_000


@pytest.fixture(scope="package")
def deployment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    with (
        GitHub(folder / "github") as github,
        ScriptedModel() as model,
        WebServer(pages_site) as site,
    ):
        started = Deployment(folder, github, model, site)
        with started.server:
            yield started


@pytest.fixture
def bare_gateway(redis_server):
    """A cluster's gateway with one empty tenant, `team`. `gitmcp serve` always has `default`."""

    async def publish():
        catalog, redis = Catalog(), RedisConnection(redis_server.url)
        publisher = CatalogPublisher(catalog, redis)
        catalog.put(TenantRecord(name="team", spec={"auth": {"anonymous": True}}))
        while not redis_server.client.dbsize():
            await publisher.flush()
        await redis.close()

    # Playwright's event loop holds this thread.
    with ThreadPoolExecutor() as threads:
        threads.submit(asyncio.run, publish()).result()
    with Server(["gateway"], redis_url=redis_server.url) as server:
        yield server


# Not for the session: Playwright's event loop would stay running under later tests' own.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which(os.environ.get("CHROMIUM") or program("chromium"))
    if chromium is None:
        pytest.fail("CHROMIUM names no program. Correct it, or unset it.", pytrace=False)
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
        launched = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def context(browser):
    made = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    made.set_default_timeout(PATIENCE)
    return made


@pytest.fixture
def page(context):
    """Fails its test on a script's error, a breach of the policy, or a request to elsewhere."""
    tab, faults, requests = context.new_page(), [], []
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    tab.on("request", lambda request: requests.append(request.url))
    yield tab
    tab.close()
    assert faults == []
    assert len({urlsplit(url)[:2] for url in requests}) == 1
    assert not [url for url in requests if "planted" in url or "key-" in url]
    assert context.cookies() == []
