"""A real repository, from `kubectl apply` to an MCP client's answers, on a real Weaviate.

The repository is a clone, served by the GitHub stand-in.
"""

import asyncio
from contextlib import closing
from functools import partial
from typing import Any

from mcp import Client

from benchmarks.question_sets import load
from benchmarks.report import Report
from benchmarks.workspace import Workspace
from cluster.platform import NAMESPACE, ROOT, installed, secret_manifest
from gitmcp.embedding.download import model_folder
from gitmcp.settings import Settings
from gitmcp.stores.factory import open_store
from support import weaviate_server


def measure(space: Workspace, report: Report) -> None:
    httpx, model = load(space, "httpx"), model_folder(Settings.load().model)
    with installed(space.scratch / "story", model=model, show_logs=False, **_server()) as platform:
        source = platform.github.create(httpx.repository)
        source.git("fetch", "--quiet", httpx.folder, "bench")
        source.git("reset", "--quiet", "--hard", "FETCH_HEAD")
        platform.cluster.apply(ROOT / "examples/public-repo.yaml")
        try:
            platform.wait_until_served(httpx.repository, httpx.commit, semantic=True)
            score = httpx.score(partial(_ask, f"{platform.url}/{httpx.repository}"))
        finally:
            platform.cluster.kubectl("delete", "gitmcprepo/httpx", "--timeout=120s")
        left = platform.snapshots()
    figure = f"{score['answered']} of {score['answerable']}; {len(left)} snapshots left"
    target = "most answered; nothing left after a delete"
    met = 2 * score["answered"] > score["answerable"] and not left
    report.target("httpx, declared by kubectl apply", target, figure, met=met)
    if not met:
        raise RuntimeError(f"the story failed: {figure}")


def _server() -> dict[str, Any]:
    """The chart's own Weaviate if there is a program to run, and otherwise the running one."""
    running = weaviate_server.RUNNING
    if weaviate_server.BINARY or not running:
        return {"weaviate_program": weaviate_server.binary()}
    with closing(open_store(Settings.load(**running.settings))) as store:
        if store.names():
            raise RuntimeError("the server holds snapshots, which the operator would sweep away")
    external = {"url": running.url, "grpcUrl": running.grpc_url or ""}
    values: dict[str, Any] = {"weaviate": {"external": external}}
    if running.admin_key:
        keys = {"weaviate-admin-key": running.admin_key, "weaviate-read-key": running.read_key}
        external["existingSecret"] = "keys"
        values["prepare"] = lambda cluster: cluster.apply(
            secret_manifest("keys", NAMESPACE, **keys)
        )
    if running.ca_file:
        values["extraEnv"] = [{"name": "GITMCP_WEAVIATE_CA_FILE", "value": running.ca_file}]
    return values


def _ask(url: str, query: str) -> str:
    async def call() -> str:
        async with Client(url) as client:
            result = await client.call_tool("search_httpx_documentation", {"query": query})
        if result.is_error:
            raise RuntimeError(result.content[0].text)
        return result.content[0].text

    return asyncio.run(call())
