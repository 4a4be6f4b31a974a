"""Reading a package as an index run would, with a home folder of the test's own."""

import os

import pytest

from gitmcp.resources.package import Package
from gitmcp.settings import Settings
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.packages.source import PackageSource

_USERS = (
    "PIP_",
    "UV_",
    "NPM_",
    "GO",
    "CARGO_",
    "XDG_",
    "NETRC",
    "GITMCP_PYPI",
    "GITMCP_NPM",
    "GITMCP_GO",
    "GITMCP_CARGO",
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A request that names no loopback server ends at a closed port."""
    for name in [name for name in os.environ if name.upper().startswith(_USERS)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "home"


def checked_out(label, credential=None, hosts=("*",), settings=None, **fields):
    ecosystem, _, rest = label.partition(":")
    name, _, version = rest.rpartition("@")
    package = Package(ecosystem=ecosystem, name=name, version=version, **fields)
    given = {key.lower().removeprefix("gitmcp_"): value for key, value in (settings or {}).items()}
    source = PackageSource(package, credential or AmbientCredential(), Settings(**given), hosts)
    with source.checkout(source.resolve(None)) as tree:
        return tree


def texts(tree) -> dict[str, str]:
    return {file.path: tree.read(file).decode() for file in tree.files if not file.skip}
