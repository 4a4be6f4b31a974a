"""A reply names what it did not search."""

import json

import pytest

from gitmcp.errors import FileNotFound
from gitmcp.replies.multi_repo_search import multi_repo_reply
from gitmcp.replies.path_resolver import locate
from gitmcp.replies.read import read_file
from gitmcp.replies.search import code_reply, docs_reply
from gitmcp_gateway.tools.folder_scope import folder_of, path_within
from support.repos import Repo
from support.snapshots import index_source


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    folder = tmp_path_factory.mktemp("left-out")
    files = {
        "src/app.py": "def start():\n    return 'padding'\n",
        "data/codes.json": json.dumps(["quokka", *["padding"] * 30_000], indent=1),
        "docs/huge.md": "quokka " * 100_000,
        "docs/logo.png": "quokka",
        "lib/own.py": "x = 1\n",
    }
    repo = Repo(folder / "source", files)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.head},lib/engine")
    repo.git("commit", "--quiet", "--message=Add a submodule")
    return index_source(repo, folder, max_file_bytes=500_000)


def test_a_miss_names_the_files_that_could_have_answered(view):
    code, docs = code_reply(view, "quokka", 8000).text, docs_reply(view, "quokka", 8000, None).text

    assert "Not searched, being large or minified: `data/codes.json`; use read_file." in code
    assert "Not indexed: `lib/engine` (submodule);" in code
    assert "Not indexed: `lib/engine` (submodule), `docs/huge.md` (oversized);" in docs
    assert (
        "Files not searched: 2;" in multi_repo_reply([view], "quokka", 8000, None, code=True).text
    )
    assert view.manifest.skipped["too large to search"] == 1


def test_only_what_lies_within_the_path_is_named(view):
    assert "Not " not in code_reply(view, "quokka", 8000, path="src").text
    assert "`docs/logo.png` (binary)" in code_reply(view, "x", 8000, path="docs/logo.png").text


def test_hits_for_a_quoted_text_do_not_pass_for_all(view):
    assert "`data/codes.json`" in code_reply(view, '"padding"', 8000).text
    assert "codes.json" not in code_reply(view, "start", 8000).text


@pytest.mark.parametrize(
    "reach",
    [
        lambda view: read_file(view, locate(view, "lib/engine"), 8000),
        lambda view: locate(view, "./lib/engine/README.md"),
        lambda view: folder_of(view, "lib/engine"),
        lambda view: path_within(view, "lib", "engine/src"),
    ],
)
def test_a_submodule_is_called_one(view, reach):
    with pytest.raises(FileNotFound, match=r"`lib/engine`.*submodule.*another repository"):
        reach(view)


def test_a_folder_lists_its_submodule(view):
    assert "engine/ (submodule, not served)" in read_file(view, "lib", 8000).text
