"""Prints the seconds of one index run. Without the model, its parts are replaced by nothing."""

import sys
import time

from gitmcp.analysis import file_analysis
from gitmcp.api.linking.builder import ApiBuilder
from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexTask
from gitmcp.resources.repo import RepoSpec
from gitmcp.settings import Settings
from gitmcp.snapshot import SnapshotName
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.factory import open_source
from gitmcp.stores.factory import open_store

if __name__ == "__main__":
    url, data, way = sys.argv[1:]
    if way == "without":
        file_analysis.file_api = lambda *_: ""
        ApiBuilder.finish = lambda _: None
    PARSER_SANDBOX.fork()
    settings, spec = Settings.load(data_dir=data, model="none"), RepoSpec(repository="a/b", url=url)
    source = open_source(spec, AmbientCredential(), settings)
    name, commit = str(SnapshotName.new("0" * 16, "1" * 16)), source.resolve(None).commit
    started = time.perf_counter()
    task = IndexTask(snapshot=name, spec=spec, commit=commit, vectors=False)
    assert run_index(task, source, open_store(settings), settings).snapshot
    print(time.perf_counter() - started)
