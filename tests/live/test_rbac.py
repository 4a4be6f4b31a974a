"""The permissions that docs/weaviate.md lists are enough, and each of them is needed."""

import itertools
import re
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

from gitmcp.errors import SnapshotMissing, StoreUnavailable
from gitmcp.stores.weaviate import WeaviateStore, layout
from support.passages import DOCS, EAST, ids, write
from support.weaviate_server import ADMIN_KEY, WeaviateServer, needs_program

pytestmark = needs_program

MANUAL = (Path(__file__).parents[2] / "docs/weaviate.md").read_text()
RBAC = {
    "AUTHORIZATION_ADMINLIST_ENABLED": None,
    "AUTHORIZATION_RBAC_ENABLED": "true",
    "AUTHORIZATION_RBAC_ROOT_USERS": "gitmcp-admin",
    "AUTHENTICATION_DB_USERS_ENABLED": "true",
}
USERS = (f"user{number}" for number in itertools.count())


def documented(key):
    [row] = re.findall(rf"^\| {key}\b.*", MANUAL, re.MULTILINE)
    return re.findall(r"`([a-z]+_(?:collections|tenants|data|nodes))`", row)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with WeaviateServer(tmp_path_factory.mktemp("rbac"), nodes=3, **RBAC) as started:
        yield started


@pytest.fixture
def root(server):
    headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
    with httpx.Client(base_url=f"{server.url}/v1", headers=headers, trust_env=False) as client:
        yield client
        client.delete(f"schema/{layout.COLLECTION}").raise_for_status()


def store_with(server, root, actions):
    user, scope = next(USERS), {"collection": "GitMcpSnapshots*", "verbosity": "verbose"}
    permissions = [{"action": action, action.partition("_")[2]: scope} for action in actions]
    root.post("authz/roles", json={"name": user, "permissions": permissions}).raise_for_status()
    key = root.post(f"users/db/{user}").raise_for_status().json()["apikey"]
    assignment = {"roles": [user], "userType": "db"}
    root.post(f"authz/users/{user}/assign", json=assignment).raise_for_status()
    return closing(WeaviateStore(server.url, grpc_url=server.grpc_url, api_key=key, replication=3))


def read_everything(store):
    snapshot = store.open("one")
    assert snapshot.read("a.md") == "text"
    assert snapshot.read("absent.md") is None
    assert list(store.filters(["one", "absent"], DOCS.corpus)) == ["one"]
    assert ids(snapshot.lexical(["word"], DOCS, 5)) == ids(snapshot.nearest(EAST, DOCS, 5)) == [0]
    with pytest.raises(SnapshotMissing):
        store.open("absent")


def write_everything(store):
    write(store)
    read_everything(store)
    store.deactivate("one")
    assert store.names() == ["one"]
    store.delete("one")
    assert store.names() == []
    assert store.filters(["one"], DOCS.corpus) == {}


def test_the_writing_key_needs_exactly_the_documented_permissions(server, root):
    actions = documented("Admin")
    with store_with(server, root, actions) as store:
        write_everything(store)
    for lacking in actions:
        root.delete(f"schema/{layout.COLLECTION}").raise_for_status()
        with (
            store_with(server, root, [each for each in actions if each != lacking]) as store,
            pytest.raises(StoreUnavailable, match="does not let this key"),
        ):
            write_everything(store)
            pytest.fail(f"{lacking} is not needed")


def test_a_key_that_may_delete_data_leaves_nothing_of_a_filter(server, root):
    with store_with(server, root, [*documented("Admin"), "delete_data"]) as store:
        write_everything(store)
    part = layout.part_id(layout.filter_blob("one", DOCS.corpus), 0)
    left = root.head(f"objects/{layout.COLLECTION}/{part}", params={"tenant": layout.CANARY})
    assert left.status_code == 404


def test_the_reading_key_reads_and_wakes_and_changes_nothing(server, root):
    with store_with(server, root, documented("Admin")) as admin:
        write(admin)
        admin.deactivate("one")
        with store_with(server, root, documented("Read")) as reader:
            read_everything(reader)
            for change in (reader.create, reader.delete, reader.deactivate):
                with suppress(StoreUnavailable):
                    change("two" if change == reader.create else "one")
                    pytest.fail(f"it may {change.__name__}")
        assert admin.names() == ["one"]


def test_a_key_that_may_not_list_is_not_told_that_the_store_is_empty(server, root):
    with store_with(server, root, documented("Admin")) as admin:
        write(admin)
    with (
        store_with(server, root, ["read_data"]) as store,
        pytest.raises(StoreUnavailable, match="does not let this key"),
    ):
        store.names()
