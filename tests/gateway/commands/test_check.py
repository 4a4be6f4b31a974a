"""`gitmcp check` and `check_code`, as real processes in a small project."""

import json
import subprocess

import pytest

from support.api_models import listed_under
from support.projects import npm_lock, pinned
from support.repos import write_files
from support.stdio import PROGRAM, Stdio, environment

VERSIONS = {
    "1.0": "from core import Base\nclass Client(Base):\n    def __init__(self, proxies=None): ...\n"
    "def get(url, cert=None): ...\n",
    "2.0": "from core import Base\nclass Client(Base):\n    def __init__(self, proxy=None): ...\n"
    "def get(url): ...\n",
}
APP = """import os, kit, helpers
client = kit.Client(proxies="a")
client.close()
kit.get("u")
kit.get(
    "u", cert="b"
)
"""


@pytest.fixture
def project(tmp_path, registry):
    hashes = {
        v: registry.wheel("kit", v, {"kit/__init__.py": code}) for v, code in VERSIONS.items()
    }
    base = registry.wheel("odd-name", "1.0", {"core.py": "class Base:\n    def close(self): ...\n"})
    lock = pinned("kit", "1.0", hashes["1.0"]) + pinned("odd-name", "1.0", base)
    files = {"requirements.txt": lock, "app.py": APP, "helpers.py": "", ".gitignore": "build\n"}
    return write_files(tmp_path / "shop", files | {"build/old.py": "import kit\nkit.nothing"})


@pytest.fixture
def variables(tmp_path, registry, github):
    return environment(tmp_path / "home", GITMCP_GITHUB_URL=github.url, **registry.settings)


def check(project, variables, *arguments):
    command = [PROGRAM, "check", *arguments]
    return subprocess.run(command, cwd=project, env=variables, capture_output=True, text=True)


def places(done):
    return [(f["path"], f["line"], f["verdict"]) for f in json.loads(done.stdout)["findings"]]


def test_working_code_passes_and_an_upgrade_names_the_lines_that_it_breaks(project, variables):
    now = check(project, variables)
    assert (now.returncode, now.stdout) == (
        0,
        "Checked 7 uses against pypi:kit@1.0: 0 broken, 0 deprecated. "
        "0 more could not be checked.\n",
    )

    later = check(project, variables, "--upgrade", "kit@2.0", "--json")

    assert later.returncode == 1
    assert places(later) == [("app.py", 2, "broken"), ("app.py", 6, "broken")]
    assert json.loads(later.stdout)["findings"][0]["suggestion"] == "proxy"
    assert "kit/__init__.py:3 @2.0" in later.stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_member_of_another_packages_base_is_checked_in_any_encoding(project, variables, encoding):
    code = "# Crème brûlée, à la façon de l'été\r\nimport kit\r\nkit.Client().clos()\r\n"
    write_files(project, {"odd.py": code.encode(encoding)})

    done = check(project, variables, "odd.py")

    assert done.returncode == 1
    assert done.stdout.startswith("odd.py:3: broken: `kit.Client.clos`")
    assert "Did you mean `close`? See `core.py:2 @1.0`." in done.stdout


def test_typescript_is_checked_against_its_lock(tmp_path, registry, variables):
    types = {"index.d.ts": "export declare function go(options: { fast?: boolean }): void;"}
    integrity = registry.npm("runner", "1.0.0", types)
    files = {
        "package-lock.json": npm_lock({"runner": {"version": "1.0.0", "integrity": integrity}})
    }
    files["a.ts"] = 'import { go } from "runner";\ngo({ fast: true, slow: true });\n'

    done = check(write_files(tmp_path / "web", files), variables, "--json")

    assert places(done) == [("a.ts", 2, "broken")]


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({}, ["absent.py"], "No such file"),
        ({}, ["requirements.txt"], "is not Python"),
        ({}, ["--upgrade", "kit"], "needs a version"),
        ({}, ["--upgrade", "kit@9.0"], "9.0"),
        ({}, ["--upgrade", "other@1.0"], "does not depend on"),
        ({"requirements.txt": "kit==9.0\n"}, [], "Not checked: `kit`"),
        ({"requirements.txt": ""}, [], "No dependencies"),
        ({"big.py": "#" * 20_000_000}, ["big.py"], "GITMCP_MAX_FILE_BYTES"),
    ],
)
def test_what_cannot_be_checked_exits_with_2_and_says_why(
    project, variables, files, arguments, said
):
    done = check(write_files(project, files), variables, *arguments)

    assert done.returncode == 2
    assert said in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_snippet_is_checked_and_is_neither_run_nor_kept(project, variables, tmp_path):
    code = f"import kit, absent\nopen({str(tmp_path / 'ran')!r}, 'w')\n"
    code += "kit.gett('narwhal')\nkit.ocelot_("
    audit = tmp_path / "audit.log"

    with Stdio(project, variables | {"GITMCP_AUDIT_LOG": str(audit)}) as server:
        reply = server.call("check_code", code=code).text
        other = server.call("check_code", code="kit.get(1, cert=1)", package="kit@2.0").text
        too_long = server.call("check_code", code="narwhal " * 20_000).text
        unknown = server.call("check_code", code="x", language="go").text

    assert "- line 3: `kit.gett`: pypi:kit@1.0 has no such name. Did you mean `get`?" in reply
    assert "Not checked: `absent`" in reply
    assert "syntax error at line 4" in reply
    assert "`kit.get(cert=…)`: pypi:kit@2.0 has no such keyword" in other
    assert "100000" in too_long
    assert "narwhal" not in too_long
    assert "must be python" in unknown
    assert "check_code" in audit.read_text()
    assert not (tmp_path / "ran").exists()
    kept = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(b"narwhal" in each or b"ocelot" in each for each in kept)


def test_a_comparison_begins_with_the_projects_own_call_sites(project, variables):
    with Stdio(project, variables) as server:
        reply = server.call("compare_versions", package="kit", to_ref="2.0").text
        assert "no other ref" in server.call("compare_versions", from_ref="HEAD").text

    own = listed_under(reply, "Breaking in this project")
    assert reply.split("\n## ")[1].startswith("Breaking in this project")
    assert "`app.py:2`" in own["kit.Client"]
    assert "`app.py:6`" in own["kit.get"]
