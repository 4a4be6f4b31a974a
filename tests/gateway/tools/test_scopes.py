"""No passage comes from outside the path, folder, version or tenant that was asked for.

Every file of the seeded repositories holds the same words, and a mark of where it lies.
"""

import random
import re
from contextlib import ExitStack

import pytest

from standins.github import GitHub
from standins.weaviate import WeaviateDouble
from support.embeddings import EmbeddingServer
from support.server import Server
from support.tenancy import key_entry, repo, tenant, write_manifests
from support.weaviate_server import WeaviateServer, needs_program

FOLDERS = ["a", "ab", "a b", "a-b", "a.b", "A", "a0", "a%2F", "a_", "é", "tests", "docs"]
TENANTS, VERSIONS = ("one", "two"), ("v1.0.0", "v2.0.0", "main")
MARK = re.compile(r"<(\w+)\|([\w.]+)\|([^>]+)>")
PROSE = "Spin the wheel until it turns, and keep it turning for as long as the caller wants it to."


def files_of(paths, tenant_name, version):
    def text(path):
        mark, name = f"<{tenant_name}|{version}|{path}>", f"spin_{VERSIONS.index(version)}"
        if path.endswith(".md"):
            return f"# Spin\n\n{PROSE} {mark}\n"
        return f'def spin():\n    """{PROSE} {mark}"""\n\n\ndef {name}(x="{mark}"):\n    spin()\n'

    return {path: text(path) for path in paths}


@pytest.fixture(
    scope="module", params=["embedded", "stand-in", pytest.param("live", marks=needs_program)]
)
def world(request, tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("scopes"), random.Random(11)
    paths = {
        "/".join([*chance.choices(FOLDERS, k=chance.randint(0, 2)), name])
        for name in chance.choices(["x.py", "x.pyi", "a.md", "a.py"], k=60)
    }
    with ExitStack() as stack:
        github = stack.enter_context(GitHub(folder / "github"))
        settings = github.settings | stack.enter_context(EmbeddingServer()).settings
        if request.param == "live":
            settings |= stack.enter_context(WeaviateServer(folder / "weaviate")).address.settings
        elif request.param == "stand-in":
            double = stack.enter_context(WeaviateDouble())
            settings |= {"weaviate_url": double.url, "weaviate_grpc_url": double.grpc_url}
        documents = []
        for name in TENANTS:
            source = github.create(f"{name}/widget")
            for version in VERSIONS:
                source.commit(files_of(paths, name, version), tag=version != "main" and version)
            documents += [
                tenant(name, key_entry(name, name), limits={"requestsPerMinute": 100_000}),
                repo(name, "acme/widget", url=f"{github.url}/{name}/widget", versions={"keep": 2}),
            ]
        manifests = write_manifests(folder / "all.yaml", *documents)
        with Server(["serve", "-f", manifests], data_dir=folder / "data", **settings) as server:
            for name in TENANTS:
                server.wait_for("acme/widget", name, name, semantic=True)
            yield server, sorted(paths)


def test_every_passage_lies_within_every_scope_of_its_call(world):
    (server, paths), chance = world, random.Random(12)
    for _ in range(120):
        name, version = chance.choice(TENANTS), chance.choice(VERSIONS)
        steps = chance.choice(paths).split("/")
        scope = "/".join(steps[: chance.randint(1, len(steps))])
        folder = "/".join(steps[: chance.randint(0, min(scope.count("/") + 1, len(steps) - 1))])
        arguments = {"ref": version, "path": scope, "max_tokens": 25_000}
        place = f"/tree/main/{folder.replace('%', '%25')}" if folder else ""
        if folder == scope:
            del arguments["path"]
        client = server.client(f"t/{name}/acme/widget{place}", name)

        replies = [client.search("spin the wheel", **arguments)]
        replies += [client.search_code(query, **arguments) for query in ("spin", '"spin()"')]

        marks = [mark for reply in replies for mark in MARK.findall(reply.text)]
        named = [path for reply in replies for path in re.findall(r"`([^`]+):\d+", reply.text)]
        assert not any(reply.is_error for reply in replies), replies
        assert marks, (scope, replies)
        assert {mark[:2] for mark in marks} == {(name, version)}
        outside = [
            p for p in (*named, *(m[2] for m in marks)) if not f"{p}/".startswith(f"{scope}/")
        ]
        assert outside == [], (scope, folder)
