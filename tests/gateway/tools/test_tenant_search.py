"""A search of more repositories than are opened at once, through a gateway on each store."""

import asyncio
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from gitmcp.analysis.passage_terms import terms_of
from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.records import RepoRecord, TenantRecord
from gitmcp.catalog.replication import CatalogPublisher
from gitmcp.indexing.task import pointer_to
from gitmcp.redis.connection import RedisConnection
from gitmcp.resources.tenant import TenantSpec
from gitmcp.settings import Settings
from gitmcp.snapshot import Corpus, FileEntry, FileKind, IndexedPassage, Passage, Role
from gitmcp.stores.embedded import EmbeddedStore, layout
from gitmcp.stores.factory import open_store
from gitmcp_gateway.tools.search_many import SEARCHED_AT_ONCE
from standins.weaviate import WeaviateDouble
from support.citations import quotes_in
from support.passages import manifest
from support.redis_server import RedisServer
from support.server import Server
from support.tenancy import key_entry

SERVICES = 40
RELEASED = Path(__file__).parents[2] / "promises/data/format-1/snapshots"
FACT = "Refunds above 750 euros wait for a second approver."


def service(store, number):
    repository = f"{'vault' if number == 39 else 'acme'}/svc-{number}"
    extra = {37: FACT, 39: "The merger is codenamed walrus."}.get(number, "Ask the team.")
    function = "mask_card_number" if number == 38 else "health"
    texts = {
        "logs.md": f"Logs go to the central cluster, and are kept for {number + 100} days.",
        "notes.md": extra,
        "app.py": f"def {function}(): pass",
    }
    writer = store.create(f"s{number}")
    for place, (path, text) in enumerate(texts.items()):
        corpus = Corpus.CODE if path.endswith(".py") else Corpus.DOCS
        passage = Passage(place, path, corpus, Role.MAIN, 0, 1, 1, text)
        writer.add_file(FileEntry(path, FileKind(corpus)), text)
        writer.add_passages([IndexedPassage(passage, terms_of(passage, "en"))])
    fields = {"repository": repository, "languages": ("en",), "chunks": len(texts)}
    writer.finish(written := manifest(f"s{number}").model_copy(update=fields))
    return written


def gateway_for(stack, manifests, settings):
    keys = [key_entry("all", "all"), key_entry("some", "some", repositories=["acme/*"])]
    catalog, redis = Catalog(), stack.enter_context(RedisServer())
    catalog.put(TenantRecord(name="t", spec=TenantSpec.model_validate({"auth": {"apiKeys": keys}})))
    for each in manifests:
        record = {"repository": each.repository, "snapshots": [pointer_to(each)]}
        catalog.put(RepoRecord(tenant="t", aliases=["till"] * (each.name == "s30"), **record))

    async def publish():
        connection = RedisConnection(redis.url)
        await CatalogPublisher(catalog, connection).flush()
        await connection.close()

    asyncio.run(publish())
    return stack.enter_context(Server(["gateway"], redis_url=redis.url, **settings))


@pytest.fixture(scope="module", params=["embedded", "weaviate"])
def gateway(request, tmp_path_factory):
    with ExitStack() as stack:
        settings = {"data_dir": tmp_path_factory.mktemp("tenant")}
        if request.param == "weaviate":
            server = stack.enter_context(WeaviateDouble())
            settings |= {"weaviate_url": server.url, "weaviate_grpc_url": server.grpc_url}
        with closing(open_store(Settings.load(**settings))) as store:
            manifests = [service(store, number) for number in range(SERVICES)]
        yield gateway_for(stack, manifests, settings)


@pytest.fixture
def client(gateway):
    return gateway.client("t/t/docs", "all")


def best(result):
    quote = quotes_in(result.text)[0]
    return quote.remark.split()[1], quote.text


def test_a_fact_in_one_repository_is_found_and_the_rest_are_counted(client):
    result = client.search("when does a refund need a second approval")

    assert best(result) == ("acme/svc-37", FACT)
    assert f"Left out {SERVICES - SEARCHED_AT_ONCE} of {SERVICES} repositories;" in result.text
    assert best(client.search("reimbursement", also=["refund limit"])) == ("acme/svc-37", FACT)


def test_code_is_found_by_name_words_or_exact_text(client):
    for query in "maskCardNumber", "where are card numbers masked", '"def mask_card_number("':
        assert best(client.search_code(query))[0] == "acme/svc-38"
    assert best(client.search_code("redact", also=["mask card"]))[0] == "acme/svc-38"


def test_a_name_or_alias_picks_among_repositories_that_are_alike(client):
    for name, number in ("svc-25", 25), ("the till", 30):
        result = client.search(f"how many days are the logs of {name} kept")
        assert [quote.text[-9:] for quote in quotes_in(result.text)] == [f"{number + 100} days."]

    unnamed = client.search("logs kept").text
    assert "The answer differs between repositories." in unnamed
    assert f"and {SERVICES - SEARCHED_AT_ONCE - 3} more may match too" in unnamed


def test_a_repository_that_the_caller_may_not_read_leaves_no_trace(gateway, client):
    assert best(client.search("walrus"))[0] == "vault/svc-39"
    limited = gateway.client("t/t/docs", "some")

    assert limited.search("walrus").text == limited.search("narwhal").text
    assert f"of {SERVICES - 1} repositories" in limited.search("walrus").text
    assert "svc-39" not in limited.search("logs of svc-39").text


def test_a_miss_names_what_was_searched(client):
    text = client.search_code("narwhal").text

    assert text.startswith("No relevant")
    assert text.partition("Searched: ")[2].count("acme/") == SEARCHED_AT_ONCE


@pytest.mark.parametrize("mode", ["references", "regex"])
def test_a_mode_needs_one_repository(client, mode):
    refused = client.search_code("health", mode=mode)

    assert refused.is_error
    assert "mode needs owner and repo" in refused.text


@pytest.mark.parametrize("budget", [100, 150, 400])
def test_the_notes_keep_to_the_budget(client, budget):
    for query in "logs kept", "narwhal":
        text = client.search(query, max_tokens=budget).text
        assert len(text) <= 4 * budget
        assert "Left out" in text


def test_snapshots_with_a_damaged_filter_or_from_the_first_release_are_searched(tmp_path):
    store = EmbeddedStore(shutil.copytree(RELEASED, tmp_path / "snapshots"))
    [released] = [m for name in store.names() if not (m := store.open(name).manifest).version]
    released = released.model_copy(update={"repository": "zeta/sample"})
    manifests = [released, *(service(store, number) for number in range(SERVICES))]
    (tmp_path / "snapshots/s25" / layout.FILTERS[Corpus.DOCS]).write_bytes(b"damaged")

    with ExitStack() as stack:
        client = gateway_for(stack, manifests, {"data_dir": tmp_path}).client("t/t/docs", "all")
        result = client.search("descaling a kettle with vinegar")
        assert "`docs/descaling.md:1-3`" in result.text
        assert "Judged by a summary only: 2." in result.text
        assert best(client.search("logs of svc-25"))[0] == "acme/svc-25"


def test_an_owner_without_repositories_is_named(client):
    assert "`nobody` owns none here" in client.search("logs", owner="nobody").text
