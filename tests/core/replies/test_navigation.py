"""References, regexes, outlines and the map of the code."""

import random
import re
import subprocess

import pytest

from gitmcp.errors import FileNotFound, InvalidInput
from gitmcp.replies.fetch import fetch_documentation
from gitmcp.replies.navigation.lines import references_reply, regex_reply
from gitmcp.replies.navigation.outline import outline_reply
from gitmcp.replies.path_resolver import matching
from gitmcp.replies.search import code_reply
from gitmcp.search import line_search
from support.citations import pages_of, paths_in
from support.repos import Repo
from support.snapshots import index_files, index_source

OVEN = """\
class Oven:
    \"\"\"Fires pots.\"\"\"

    def soak(self, minutes: int = 5):
        return minutes

    @property
    def state(self):
        return self.soak(1) + self.soaked


def rest():
    pass
"""
FILES = {
    "README.md": "# Kiln\n\nCall `rest()`.\n\n## Use\n\nSo `rest()`.\n\n### More\n\n## End\n",
    "pyproject.toml": '[project]\nname = "kiln"\nscripts = {fire = "kiln.cli:main"}\n',
    "src/kiln/oven.py": OVEN,
    "src/kiln/__main__.py": "Oven().soak()\n",
    "tests/test_oven.py": "def test_it():\n    assert Oven().soak()\n",
    "web/package.json": '{"name": "@kiln/web", "bin": {"glaze": "g.js"}, "scripts": {"x": "y"}}',
    "web/[id].ts": "export function soak() {}\n",
    "web/broken/package.json": "[1",
    "vendor/lib.py": "soak()\n",
    "big.json": '{"a": "' + "x" * 300_000 + ' soak"}\n',
}


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    return index_files(FILES, tmp_path_factory.mktemp("navigation"))


def rows_of(reply):
    return re.findall(r"^([^\n:]+):(\d+): (.*)$", reply.text, re.MULTILINE)


@pytest.mark.parametrize(
    "query",
    ["soak", "Oven.soak", "`soak()`", "def soak", "(*Oven).soak", "Oven#soak", "a.soak(int, b.C)"],
)
def test_references_give_each_use_with_its_definition_and_say_what_was_left_out(view, query):
    reply = references_reply(view, [query], 8000)

    assert rows_of(reply)[:5] == [
        ("src/kiln/__main__.py", "1", "Oven().soak()"),
        ("src/kiln/oven.py", "4", "[defines Oven.soak] def soak(self, minutes: int = 5):"),
        ("src/kiln/oven.py", "9", "[Oven.state] return self.soak(1) + self.soaked"),
        ("web/[id].ts", "1", "[defines soak] export function soak() {}"),
        ("tests/test_oven.py", "2", "[test_it] assert Oven().soak()"),
    ]
    assert re.fullmatch(r'…x+ soak"\}', rows_of(reply)[5][2])
    assert "`soak`: 6, in 5 files. Files not searched: 1 vendored." in reply.text


def test_a_name_that_nothing_uses_is_said_to_be_absent(view):
    reply = references_reply(view, ["soa"], 8000)

    assert reply.text.startswith("No relevant")
    assert not reply.found


def test_every_line_that_git_grep_finds_is_found_and_no_other(tmp_path):
    chance = random.Random(3)
    parts = "ab", "a_b", "$ab", "é", " ", "\t", "\n", "\n", "\n\n", "b(", "```", "AB", ".", "1"
    files = {f"{n}.c": "".join(chance.choices(parts, k=chance.randrange(200))) for n in range(40)}
    repo = Repo(tmp_path / "random", files)
    view = index_source(repo, tmp_path)
    patterns = "^$", "^ab", r"b\($", r"a\s+b", "[^a]B", "(?i)ab.1", "x*", "é ", r"\bab\b|1\."

    for flags, query in [("-wF", "ab"), ("-wF", "a_b"), *(("-P", each) for each in patterns)]:
        command = ["git", "-C", repo.path, "grep", "-n", flags, query]
        printed = subprocess.run(command, capture_output=True, text=True).stdout
        search, found = references_reply if flags == "-wF" else regex_reply, []
        for page in range(1, 100):
            reply = search(view, [query], 1500, page)
            found += (row[:2] for row in rows_of(reply))
            assert len(reply.text) <= 1500
            if not reply.text.endswith(f"page={page + 1}."):
                break
        assert found == re.findall(r"^(\d+\.c):(\d+):", printed, re.MULTILINE), query


@pytest.mark.parametrize("pattern", ["soak(", "(?<=a)b", r"(a)\1", "a{9999}", "a)|(b", "[z-a]"])
def test_a_bad_pattern_is_an_error_that_names_the_cause(view, pattern):
    with pytest.raises(InvalidInput, match=r"not a valid regex \(`.+`\). The syntax is RE2's"):
        regex_reply(view, [pattern], 8000)


def test_a_pattern_that_would_backtrack_for_ever_ends(view):
    assert not regex_reply(view, ["(x+x+)+!"], 8000).found


def test_a_search_that_runs_out_of_time_or_room_says_so(view, monkeypatch):
    monkeypatch.setattr(line_search, "MOST_KEPT", 2)
    assert regex_reply(view, ["soak"], 8000).text.endswith("4 more with a narrower path.")

    monkeypatch.setattr(line_search, "SECONDS", -1)
    reply = regex_reply(view, ["soak"], 8000)

    assert "Incomplete: 8 files were not reached" in reply.text
    assert reply.degraded


@pytest.mark.parametrize(
    ("pattern", "folder", "paths"),
    [
        ("*.ts", "", ["web/[id].ts"]),
        ("web/[id].*", "", ["web/[id].ts"]),
        ("src/**/o*.py", "", ["src/kiln/oven.py"]),
        ("{web,tests}/*", "", ["tests/test_oven.py", "web/[id].ts"]),
        ("!broken", "web", ["web/[id].ts"]),
        ("!kiln/_*", "src", ["src/kiln/oven.py"]),
        ("kiln/o*.py", "src", ["src/kiln/oven.py"]),
        ("*.py", "tests", ["tests/test_oven.py"]),
    ],
)
def test_a_glob_narrows_every_kind_of_code_search(view, pattern, folder, paths):
    scope = matching(view, pattern, folder)

    assert sorted(set(paths_in(code_reply(view, "soak", 8000, path=scope).text))) == paths
    assert sorted(references_reply(view, ["soak"], 8000, scope=scope).paths) == paths


def test_a_name_with_brackets_is_no_glob_and_a_glob_must_match(view):
    assert matching(view, "web/[id].ts") is None
    with pytest.raises(FileNotFound, match=r"No file matches `\*.go`"):
        matching(view, "*.go")


def test_an_outline_gives_definitions_or_headings_with_their_lines(view):
    code, docs = (
        outline_reply(view, path, 4000).text for path in ("src/kiln/oven.py", "README.md")
    )

    assert (
        "\n1-9 class Oven\n  4-5 def soak(self, minutes: int = 5)\n  7-9 def state(self)\n"
        "12-13 def rest()\n"
    ) in code
    assert "\n1-11 Kiln\n  5-10 Use\n    9-10 More\n  11-11 End\n" in docs
    assert "soak" not in outline_reply(view, "src/kiln/oven.py", 4000, 7, 9).text
    assert outline_reply(view, "big.json", 4000).text.startswith("No heading or definition")


def test_a_long_outline_is_paged(tmp_path):
    view = index_files({"a.py": "".join(f"def f{n}(): ...\n" for n in range(200))}, tmp_path)

    pages = pages_of(lambda **onward: outline_reply(view, "a.py", 600, **onward).text)

    assert max(map(len, pages)) <= 600
    assert re.findall(r"def f(\d+)", "".join(pages)) == [str(n) for n in range(200)]


def test_the_overview_maps_packages_entry_points_and_the_names_that_the_manual_uses(view):
    assert (
        "Packages: kiln (./), @kiln/web (web/)\n"
        "Entry points: fire = kiln.cli:main, glaze = g.js, src/kiln/__main__.py\n"
        "Main public names:\nsrc/kiln/oven.py: rest, Oven\n"
    ) in fetch_documentation(view, 8000).text
    within = fetch_documentation(view, 8000, folder="web").text
    assert "web/[id].ts: soak" in within
    assert "oven.py" not in within


def test_a_files_name_is_looked_for_whole(view):
    assert "the word `big.json`" in references_reply(view, ["big.json"], 8000).text


@pytest.mark.parametrize(
    ("query", "is_weak"),
    [
        ("soak", False),
        ("soaking", False),
        ("soakWithBackoff", True),
        ("soak kafka pod shard", True),
    ],
)
def test_code_search_says_when_it_found_only_parts_of_what_was_asked(view, query, is_weak):
    reply = code_reply(view, query, 8000).text

    assert reply.startswith("Weak match") is is_weak
    assert paths_in(reply)


def test_the_map_names_what_a_package_exports_at_its_usual_place(tmp_path):
    files = {
        "README.md": "Call `fire()` with a `delay`, or `cool()`.\n",
        "src/index.ts": "export {fire} from './oven';\n// Not exported: delay\n",
        "src/oven.ts": "export function fire() {}\nexport function delay() {}\n",
        "kiln/aio/damper.py": "async def cool(): ...\n",
        "kiln/damper.py": "def cool(): ...\n",
    }

    names = fetch_documentation(index_files(files, tmp_path), 8000).text.partition("names:\n")[2]

    assert names.startswith("kiln/damper.py: cool\nsrc/oven.ts: fire\n```")
