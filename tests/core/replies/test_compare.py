from copy import copy

import pytest

from gitmcp.analysis.inventory import PublicDefinition
from gitmcp.replies.compare.changes import compare_reply
from gitmcp.replies.compare.definitions import changes_between
from gitmcp.replies.compare.other_versions import other_versions_note
from gitmcp.replies.compare.signatures import difference
from gitmcp.search.snapshot_view import SnapshotView
from support.citations import quotes_in
from support.repos import Repo
from support.snapshots import index_source

FIRST_RELEASE = "## 1.0.0\n\n### Added\n\n- The client.\n"
OLD = {
    "web/__init__.py": "from ._client import *\n",
    "web/_client.py": (
        '__all__ = ["Client", "Mount"]\n\n'
        "class Client:\n"
        "    def __init__(self, *, proxies=None, app=None, timeout=5):\n        pass\n\n"
        "    def get(self, url):\n        pass\n\n"
        "    def close(self):\n        pass\n\n"
        "class Mount:\n    def match(self):\n        pass\n\n"
        "def normalise(key):\n    pass\n"
    ),
    "go/route.go": "package route\n\nfunc Match(path string) bool { return true }\n",
    "ts/index.ts": "export function parse(text: string) {}\nfunction helper() {}\n",
    "tests/test_client.py": "def test_gone():\n    pass\n",
    "docs/guide.md": "# Guide\n\nOne two.\n\n## Proxies\n\nPass proxies.\n\n## Apps\n\nPass app.\n",
    "CHANGELOG.md": f"# Changes\n\n{FIRST_RELEASE}",
}
NEW = {
    "web/_client.py": (
        '__all__ = ["Client", "Limits"]\n\n'
        "class Client:\n"
        "    def __init__(self, *, proxy=None, timeout=5):\n        pass\n\n"
        "    def get(self, url, params=None):\n        pass\n\n"
        "    def close(\n        self,  # Only the layout differs.\n    ):\n        return 1\n\n"
        "class Limits:\n    pass\n"
    ),
    "go/route.go": None,
    "go/match.go": "package route\n\nfunc Match(path []byte) bool { return true }\n",
    "ts/index.ts": "export function parse(text: string, strict: boolean) {}\n",
    "tests/test_client.py": None,
    "docs/guide.md": "# Guide\n\nOne\ntwo.\n\n## Proxies\n\nPass proxy.\n",
    "CHANGELOG.md": (
        "# Changes\n\n## 2.0.0\n\n- Drop `proxies`.\n- Hostile ``` fence.\n\n"
        f"## 1.1.0\n\n### Added\n\n- Limits.\n\n{FIRST_RELEASE}"
    ),
}


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("compare")
    repo = Repo(scratch / "repo")
    repo.commit(OLD, tag="v1.0.0")
    repo.commit(NEW, tag="v2.0.0")
    return [index_source(repo, scratch, spec={"ref": ref}) for ref in ("v1.0.0", "v2.0.0")]


def part(reply, title):
    return reply.text.split(f"\n\n## {title} (")[1].split("\n\n## ")[0]


def test_what_breaks_callers_comes_first_with_both_signatures(versions):
    reply = compare_reply(*versions, 20_000)

    breaking = part(reply, "Breaking: changed, may break callers")
    assert "`web.Client` `web/_client.py:4`: removed `proxies`, `app`; added" in breaking
    assert "was `func Match(path string) bool`\n  now `func Match(path []byte) bool`" in breaking
    assert "`widget.parse`" in breaking
    assert "`web.Mount`" in part(reply, "Removed")
    assert "`web.Client.get`" in part(reply, "Other changed signatures")
    assert "`web.Limits`" in part(reply, "Added")
    assert reply.text.index("Drop") < reply.text.index(".Mount`") < reply.text.index(".Limits`")
    assert all(view.manifest.commit[:7] in reply.text.split("\n")[0] for view in versions)


@pytest.mark.parametrize("name", ["normalise", "helper", "test_gone", "close", "Mount.match"])
def test_what_no_caller_would_notice_is_left_out(versions, name):
    assert name not in compare_reply(*versions, 20_000).text


def test_the_changelog_between_is_quoted_exactly_in_either_direction(versions):
    for reply in compare_reply(*versions, 20_000), compare_reply(*versions[::-1], 20_000):
        quotes = quotes_in(reply.text)
        assert all(quote.is_exactly_in(NEW["CHANGELOG.md"]) for quote in quotes)
        assert ("- Drop" in quotes[0].text, quotes[-1].text[-9:]) == (True, "- Limits.")
        assert {quote.commit for quote in quotes} == {versions[1].manifest.commit[:7]}
    assert "undone" in reply.text


def test_docs_sections_are_listed_unless_only_wrapped_anew(versions):
    assert part(compare_reply(*versions, 20_000), "Docs sections").split("\n")[1:] == [
        "- removed `docs/guide.md:9` `Guide > Apps`",
        "- changed `docs/guide.md:6` `Guide > Proxies`",
    ]


def test_a_query_or_folder_narrows_it(versions):
    narrowed = compare_reply(*versions, 20_000, query="what changed about proxies?").text

    assert [quote.text for quote in quotes_in(narrowed)] == ["- Drop `proxies`."]
    assert "`web.Client`" in narrowed
    assert "Match" not in narrowed
    assert compare_reply(*versions, 20_000, folder="go").paths == ("go/match.go",)
    assert compare_reply(*versions, 20_000, query="kafka").text.startswith("No relevant")
    assert not compare_reply(versions[0], versions[0], 20_000).found


def test_no_budget_is_passed_and_a_cut_is_declared(versions):
    whole = compare_reply(*versions, 20_000).text
    for budget in range(40, len(whole) + 400, 37):
        text = compare_reply(*versions, budget).text
        assert len(text) <= budget
        assert text == whole or text.endswith(("raise max_tokens.", "…"))


@pytest.mark.parametrize(
    ("path", "old", "new", "breaks"),
    [
        ("a.py", "def f(a: int)", "def f(a: int | str)", False),
        ("a.py", "def f(a=1)", "def f(a)", True),
        ("a.py", "def f(a, b)", "def f(b, a)", True),
        ("a.py", "def f(a, b=1)", "def f(a, *, b=1)", True),
        ("a.py", "def f(*, a, b)", "def f(*, b, a)", False),
        ("a.py", "def f(a)", "async def f(a)", True),
        ("a.py", "def f(a)", "def f(b)", True),
        ("a.go", "func f(a int)", "func f(b int)", False),
        ("a.go", "f struct { A int }", "f struct { A int; B int }", False),
        ("a.go", "f struct { A int; B int }", "f struct { A int }", True),
        ("a.ts", "function f(a: Map<K, V>)", "function f(a: Map<K, V>, b?: () => void)", False),
        ("a.ts", "f = /a{1,64}/", "f = /a/", False),
        ("A.java", "public int f(int a)", "public long f(int a)", True),
        ("a.swift", "func f(_ a: Int)", "func f(_ b: Int)", False),
        ("a.swift", "func f(a: Int)", "func f(a local: Int)", False),
        ("a.swift", "func f(a: Int)", "func f(b: Int)", True),
        ("a.swift", "func f(to a: Int)", "func f(at a: Int)", True),
        ("a.swift", "func f(a: Int)", '@available(*, renamed: "f(b:)") func f(a: Int)', False),
        ("a.scala", "def f(a: Int): Int", "def f(b: Int): Int", True),
        ("a.dart", "void f(int a)", "void f(int b)", False),
        ("a.dart", "void f(int a)", "void f(int a, [int? b])", False),
        ("a.dart", "void f({int? a})", "void f({int? b, int? a})", False),
        ("a.dart", "void f({int? a, int? b})", "void f({int? b, int? a})", False),
        ("a.dart", "void f({int? a})", "void f({int? a, required int b})", True),
        ("a.dart", "void f({int? a})", "void f({int? b})", True),
        ("a.dart", "void f(int a)", "int f(int a)", True),
        ("a.cs", "[A] public void f()", "[A] [B] public void f()", False),
    ],
)
def test_which_changes_may_break_callers(path, old, new, breaks):
    before, after = (PublicDefinition(path, 1, "f", signature) for signature in (old, new))

    assert difference(before, after).breaks is breaks


@pytest.mark.parametrize("query", ["Mount", "how do I use web.Mount here", "Mount.match"])
def test_a_name_that_only_another_version_has_is_pointed_out(versions, query):
    old, new = versions

    note = other_versions_note(new, [old], query)

    assert "Mount" in note
    assert "not defined in this version, but is in `v1.0.0`" in note
    assert len(note) <= 200
    assert other_versions_note(old, [new], query) == ""


@pytest.mark.parametrize("query", ["Client.get", "NoSuchThing", "how do I mount an app"])
def test_other_queries_get_no_note(versions, query):
    assert other_versions_note(versions[1], versions[:1], query) == ""


def test_names_that_an_earlier_release_did_not_record_are_not_claimed_as_new(versions):
    def made_by(analyser, view):
        snapshot = copy(view.snapshot)
        snapshot.manifest = view.manifest.model_copy(update={"analyser": analyser})
        earlier = SnapshotView(snapshot)
        earlier.api = None
        return earlier

    old, new = made_by(2, versions[0]), made_by(3, versions[1])

    for reply in compare_reply(old, new, 20_000), compare_reply(new, old, 20_000):
        assert "Only Python and Go definitions were compared" in reply.text
        assert {"web/_client.py", "docs/guide.md"} <= set(reply.paths)
        assert "`Match`" in reply.text
        assert "ts/index.ts" not in reply.text
    assert other_versions_note(new, [old], "Mount") == ""
    assert "ts/index.ts" in compare_reply(made_by(4, old), new, 20_000).text


def test_a_module_that_another_file_reopens_has_neither_come_nor_gone():
    def opened(path, member):
        return [
            PublicDefinition(path, 1, "Web", "module Web"),
            PublicDefinition(path, 2, f"Web.{member}", f"class {member}"),
        ]

    old = [*opened("lib/a.rb", "Kept"), *opened("lib/b.rb", "Chunked"), *opened("lib/c.rb", "File")]
    changes = changes_between(old, opened("lib/a.rb", "Kept"))

    assert [d.name for d in changes.removed] == ["Web.Chunked", "Web.File"]
    assert changes_between(opened("lib/a.rb", "Kept"), old).added == changes.removed


def test_docs_are_not_compared_where_one_version_lacks_its_manual(versions):
    bare = copy(versions[1].snapshot)
    bare.manifest = bare.manifest.model_copy(update={"manual_from": "none, since it has no tag"})

    text = compare_reply(versions[0], SnapshotView(bare), 20_000).text

    assert "Docs were not compared" in text
    assert "## Docs sections" not in text
