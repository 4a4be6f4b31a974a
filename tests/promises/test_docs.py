"""The manual is true: its commands run, its links lead somewhere, and it names every setting."""

import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from gitmcp_gateway.cli import gitmcp
from gitmcp_operator.settings import OperatorSettings
from support.server import Server, run_gitmcp

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
TEXTS = {page: page.read_text("utf-8") for page in PAGES}


def shell_lines(text):
    for block in re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            while words and re.match(r"[A-Z_]+=", words[0]):
                words.pop(0)
            if words:
                yield words


COMMANDS = [words for text in TEXTS.values() for words in shell_lines(text)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^(`{3,}).*?^\1|`[^`\n]*`", "", TEXTS[page], flags=re.MULTILINE | re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = (page.parent / target).resolve() if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    unlisted = [
        p.name
        for p in (ROOT / "docs").glob("*.md")
        if f"docs/{p.name}" not in TEXTS[ROOT / "README.md"]
    ]
    assert unlisted == []


def test_the_docs_name_every_setting_and_no_other():
    named = set(re.findall(r"GITMCP_[A-Z_]*[A-Z]\b", " ".join(TEXTS.values())))
    assert named - {"GITMCP_DEBUG"} == {
        f"GITMCP_{name.upper()}" for name in OperatorSettings.model_fields
    }


def test_every_make_task_and_gitmcp_command_in_the_docs_is_understood():
    tasks = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {
        word for words in COMMANDS if words[0] == "make" for word in words[1:] if "=" not in word
    } <= set(tasks)
    ours = [words[1:] for words in COMMANDS if words[0] == "gitmcp"]
    assert ours
    for arguments in ours:
        command = gitmcp
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        command.make_context("gitmcp", arguments)


def test_the_readmes_commands_run(github, tmp_path):
    timeouts = "# Timeouts\n\nTo disable timeouts, pass `timeout=None`.\n"
    github.create("encode/httpx", {"README.md": "# HTTPX\n", "docs/timeouts.md": timeouts})
    settings = github.settings | {"data_dir": tmp_path / "data"}
    ours = [words[1:] for words in shell_lines(TEXTS[ROOT / "README.md"]) if words[0] == "gitmcp"]
    assert {arguments[0] for arguments in ours} == {"deps", "serve", "search"}
    for arguments in ours:
        if arguments[0] == "deps":
            assert "pypi:httpx" in run_gitmcp(*arguments, cwd=ROOT, **settings).stdout
        elif arguments[0] == "search":
            assert "timeout=None" in run_gitmcp(*arguments, **settings).stdout
        else:
            with Server(arguments, **settings) as server:
                assert "# HTTPX" in server.client("encode/httpx").fetch().text


def test_make_run_serves_this_checkout(tmp_path):
    with Server(["-s", "-C", ROOT, "run", "ARGS="], program="make", data_dir=tmp_path) as server:
        [repository] = server.repos()
        assert "idosal/git-mcp" in server.client(repository).fetch().text


def test_the_wheel_holds_every_source_file(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path,
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("gitmcp_platform-*.whl")
    sources = {
        str(file.relative_to(ROOT / folder))
        for folder in ("core", "gateway", "operator")
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts and not file.name.startswith(".")
    }
    assert sources - set(zipfile.ZipFile(wheel).namelist()) == set()
