"""python -m benchmarks.weaviate [SECTION…]: prints the figures of docs/sizing.md."""

import sys

from benchmarks.__main__ import main
from benchmarks.platform.company import SHARED_OUT, WHOLE
from benchmarks.question_sets import FIRST, HELD_OUT, load
from benchmarks.report import Report
from benchmarks.weaviate import capacity, serving, story, tenant_search
from benchmarks.workspace import Workspace
from gitmcp.embedding.download import model_folder
from gitmcp.settings import Settings
from support.programs import program


def download(space: Workspace, report: Report) -> None:
    """All that the other sections and the live tests need, since those run with no network."""
    for name in *FIRST, *HELD_OUT, *WHOLE:
        load(space, name)
    for repository in SHARED_OUT:
        space.clone(repository)
    for name in "helm", "redis-server":
        program(name)
    model_folder(Settings.load().model)


SECTIONS = {
    "download": download,
    "serving": serving.measure,
    "story": story.measure,
    "capacity": capacity.measure,
    "tenant": tenant_search.measure,
}

if __name__ == "__main__":
    sys.exit(main(SECTIONS))
