"""The Python and npm SDKs start `gitmcp mcp`, from a wheel installed outside the checkout."""

import asyncio
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from support.node_clients import ask_over_stdio
from support.repos import write_files
from support.stdio import environment

ROOT = Path(__file__).resolve().parents[3]
CALL = "search_generic_documentation", {"query": "retries", "package": "kit"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Its dependencies are this environment's, but not the link to the checkout."""
    folder = tmp_path_factory.mktemp("install")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    venv.create(folder / "env")
    uv, python = Path(sys.executable).with_name("uv"), folder / "env/bin/python"
    install = [uv, "pip", "install", "--offline", "--no-deps", "--python", python]
    subprocess.run([*install, *folder.glob("*.whl")], check=True, capture_output=True)
    [packages] = folder.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    where = [python, "-I", "-c", "import gitmcp; print(gitmcp.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(str(folder))
    return str(folder / "env/bin/gitmcp")


@pytest.fixture
def launch(program, tmp_path, registry):
    registry.wheel("kit", "1.0", {}, readme="# Retries\n\nPass `tries`.\n")
    project = write_files(tmp_path / "app", {"requirements.txt": "kit==1.0\n"})
    variables = environment(tmp_path / "home", PYTHONPATH=None, **registry.settings)
    return {"command": program, "args": ["mcp"], "env": variables, "cwd": str(project)}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_python_sdk(launch, mode):
    async def ask():
        async with Client(StdioServerParameters(**launch), mode=mode) as client:
            return await client.list_tools(), await client.call_tool(*CALL)

    listed, result = asyncio.run(ask())

    assert CALL[0] in [tool.name for tool in listed.tools]
    assert "`README.md:1-3` @1.0" in result.content[0].text


def test_the_npm_sdk(launch):
    session = ask_over_stdio(launch, [CALL])

    assert CALL[0] in [tool["name"] for tool in session.tools]
    assert "`README.md:1-3` @1.0" in session.results[0].text
