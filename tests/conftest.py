import os
import subprocess
import sys

import pytest
from hypothesis import settings

from standins.github import GitHub
from standins.registry import Registry
from support.packages import home  # noqa: F401
from support.redis_server import RedisServer
from support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

NOBODY_LISTENS = "http://127.0.0.1:9"


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """No test reaches GitHub, or the settings, git config or data of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GITMCP_", "OTEL_"))]:
            patch.delenv(name)
        patch.setenv("GITMCP_GITHUB_URL", NOBODY_LISTENS)
        patch.setenv("GITMCP_GITHUB_API_URL", NOBODY_LISTENS)
        patch.setenv("GITMCP_PAGES_URL", NOBODY_LISTENS + "/{owner}")
        for ecosystem in "PYPI", "NPM", "GO", "CARGO":
            patch.setenv(f"GITMCP_{ecosystem}_REGISTRY", NOBODY_LISTENS)
        patch.setenv("GITMCP_MODEL", "none")
        patch.setenv("GITMCP_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("NO_PROXY", "127.0.0.1,localhost")
        yield


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """The real default model, from the hub or its cache."""
    folder = tmp_path_factory.mktemp("model")
    command = [sys.executable, "-m", "gitmcp.embedding.download", folder]
    subprocess.run(command, env=os.environ | {"GITMCP_MODEL": ""}, check=True)
    return folder


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path / "github") as standin:
        yield standin


@pytest.fixture
def registry():
    with Registry() as standin:
        yield standin


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture
def serve(tmp_path):
    """Starts `gitmcp serve` with these arguments; keywords become GITMCP_* variables."""
    servers = []

    def start(*arguments, ready=True, **variables):
        server = Server(["serve", *arguments], **{"data_dir": tmp_path / "data"} | variables)
        servers.append(server)
        return server.wait_until_ready() if ready else server

    yield start
    for server in servers:
        server.stop()
