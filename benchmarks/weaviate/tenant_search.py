"""A search of a whole tenant, as `benchmarks.platform` measures it on the embedded store."""

from benchmarks.platform.company import Company
from benchmarks.platform.tenant_search import measure_on
from benchmarks.report import Report
from benchmarks.workspace import Workspace
from gitmcp.settings import Settings
from support.weaviate_server import WeaviateServer


def measure(space: Workspace, report: Report) -> None:
    company = Company(space, Settings.load())
    with WeaviateServer(space.scratch / "tenant-server") as server:
        measure_on(company, report, server.address.settings | {"data_dir": space.scratch / "usage"})
