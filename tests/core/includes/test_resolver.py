"""What holds for every kind of include: its limits, and how replies show it."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmcp.errors import InvalidInput
from gitmcp.includes.directives import Cut
from gitmcp.includes.inclusion import Cause, listed_inclusions
from gitmcp.includes.scanner import find_directives
from gitmcp.includes.selection import select
from gitmcp.indexing import read_files
from gitmcp.indexing.incremental import IncrementalReader
from gitmcp.parsing.formats import Format
from gitmcp.replies.fetch import fetch_documentation
from gitmcp.replies.read import read_file
from gitmcp.replies.search import docs_reply
from gitmcp.text.lines import Lines
from support.citations import own_words_of, paths_in, quotes_in
from support.repos import Link, Repo
from support.snapshots import index_files

COOLING = "# Cooling\n\nSchedule the cooling like this:\n\n{{#include ../examples/one.py}}\n"


def test_included_words_count_for_the_section(tmp_path):
    files = {
        "docs/a.md": COOLING,
        "docs/b.md": "# Cooling\n\nSchedule the cooling by hand.\n",
        "examples/one.py": "kiln.anneal_slowly()\n",
    }
    view = index_files(files, tmp_path)

    for question in "anneal_slowly", "schedule the cooling slowly":
        found = paths_in(docs_reply(view, question, 4000, None).text)
        assert found[:2] == ["docs/a.md", "examples/one.py"]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../examples/gone.py", "missing"),
        ("../.env", "secret"),
        ("../private/plan.py", "excluded"),
        ("../link.py", "excluded"),
        ("../../outside.py", "outside the repository"),
        ("https://example.com/one.py", "outside the repository"),
        ("../examples/one.py[lines=50..60]", "no such lines or region"),
    ],
)
def test_a_target_that_is_not_served_is_named_and_not_shown(tmp_path, target, cause):
    (tmp_path / "outside.py").write_text("marmalade\n")
    files = {
        "docs/a.adoc": f"Cool it.\n\ninclude::{target}{'' if '[' in target else '[]'}\n",
        "examples/one.py": "marmalade\n",
        ".env": "KEY=marmalade\n",
        "private/plan.py": "marmalade\n",
        "link.py": Link("private/plan.py"),
    }
    view = index_files(files, tmp_path, spec={"exclude": ["private/**"]})

    for reply in docs_reply(view, "cool it", 4000, None), read_file(view, "docs/a.adoc", 4000):
        assert f"({cause})" in own_words_of(reply.text)
        assert "marmalade" not in reply.text
    assert not docs_reply(view, "marmalade", 4000, None).found


def test_a_secret_within_an_example_is_masked_as_in_its_file(tmp_path):
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijkLMNOPQRS0123456789", k=36))
    view = index_files({"docs/a.md": COOLING, "examples/one.py": f'key = "{token}"\n'}, tmp_path)

    example = quotes_in(docs_reply(view, "cooling", 4000, None).text)[1]

    assert token not in example.text
    assert example.is_exactly_in(view.snapshot.read("examples/one.py"))


def test_pages_include_pages_and_a_cycle_ends(tmp_path):
    files = {
        "docs/a.md": "First.\n\n{{#include ../parts/b.md}}\n",
        "parts/b.md": "Second.\n\n{{#include c.py}}\n\n{{#include ../docs/a.md}}\n",
        "parts/c.py": "third = 3\n",
    }

    reply = docs_reply(index_files(files, tmp_path), "third", 4000, None, "docs").text

    assert paths_in(reply) == list(files)
    assert "`docs/a.md` (a cycle)" in reply


def test_includes_that_multiply_are_cut_off(tmp_path):
    files = {
        f"docs/{n}.md": f"Level {n}.\n" + f"{{{{#include {n + 1}.md}}}}\n" * 40 for n in range(9)
    }

    view = index_files(files, tmp_path)

    causes = {each.cause for each in listed_inclusions(view.snapshot, "docs/0.md")}
    assert {Cause.TOO_DEEP, Cause.TOO_MUCH} & causes
    assert view.manifest.chunks < 500


def test_the_end_of_a_long_include_is_found_within_the_including_page(tmp_path):
    history = "".join(f"## Step {n}\n\n{'Stack the shelves. ' * 30}\n\n" for n in range(30))
    history += "## Last\n\nUnload the porcelain.\n"
    view = index_files({"docs/a.md": '--8<-- "STEPS.md"\n', "STEPS.md": history}, tmp_path)

    within = docs_reply(view, "unload porcelain", 4000, None, "docs").text
    anywhere = docs_reply(view, "unload porcelain", 4000, None).text

    assert paths_in(within) == ["docs/a.md", "STEPS.md"]
    assert within.count("Unload the porcelain") == anywhere.count("Unload the porcelain") == 1


def test_read_file_stays_the_file_and_names_what_its_directives_lead_to(tmp_path):
    page = "Cool it.\n\n{{#include one.py:2:3}}\n\nThen.\n\n{{#include gone.py}}\n"
    view = index_files({"README.md": page, "one.py": "a\nb\nc\nd\n"}, tmp_path)

    for reply in read_file(view, "README.md", 4000), fetch_documentation(view, 4000):
        assert [quote.text + "\n" for quote in quotes_in(reply.text)] == [page]
        assert "- line 3: `one.py:2-3`\n- line 7: `gone.py` (missing)" in reply.text
    assert "`one.py" not in read_file(view, "README.md", 4000, start_line=5).text


def test_every_budget_is_kept_and_every_quote_is_exact(tmp_path):
    chance = random.Random(7)
    files = {f"ex/{n}.py": f"cool_{n}(kiln)\n" * chance.choice([1, 20, 90, 700]) for n in range(8)}
    for page in range(4):
        includes = (f"{{{{#include ../ex/{chance.randrange(9)}.py}}}}" for _ in range(9))
        parts = (
            f"{'## Cool' * (n % 3 == 0)}\n\n{'Cool it. ' * 20}\n\n{i}\n"
            for n, i in enumerate(includes)
        )
        files[f"docs/{page}.md"] = "\n".join(parts)
    view, examples = index_files(files, tmp_path), 0

    for budget in range(200, 12_000, 53):
        try:
            reply = docs_reply(view, f"cool the kiln cool_{budget % 8}", budget, None)
        except InvalidInput:
            assert budget < 300
            continue
        quotes = quotes_in(reply.text)
        assert len(reply.text) <= budget
        assert all(quote.is_exactly_in(files[quote.path]) for quote in quotes)
        assert (
            len({(q.path, q.first, q.last) for q in quotes}) == len(quotes) == len(reply.citations)
        )
        assert budget < 1200 or any(quote.path.startswith("ex/") for quote in quotes)
        examples += sum(quote.path.startswith("ex/") for quote in quotes)
        assert len(read_file(view, "docs/0.md", budget + 100).text) <= budget + 100
    assert examples


def test_a_folders_endpoint_follows_a_change_in_only_the_included_file(tmp_path, serve):
    files = {"docs/a.md": COOLING, "examples/one.py": "rate = 5\n", "examples/two.py": "other\n"}
    repo = Repo(tmp_path / "kiln", files)
    server = serve(f"acme/kiln={repo}", interval="200ms")
    server.wait_for("acme/kiln", commit=repo.head)
    client = server.client("acme/kiln/tree/main/docs")
    assert "rate = 5" in client.search("cooling").text

    server.wait_for("acme/kiln", commit=repo.commit({"examples/one.py": "rate = 80\n"}))

    assert "rate = 80" in client.search("cooling").text
    assert "rate = 80" in client.call("read_file", path="examples/one.py").text
    assert client.call("read_file", path="examples/two.py").is_error


_FRAGMENTS = (
    *('--8<-- "', "{* ", " *}", "{!", "!}", "{{#include ", "}}", "{% include ", " %}", "<<< "),
    *("{{< include ", " >}}", "include::", "[", "]", ".. literalinclude:: ", ".. autoclass:: "),
    *("::: ", "```", "{include} ", "<!--@include: ", "-->", "import a from './b.md'", "<a"),
    *("\n", "\n", "\n\n", "   ", ":lines: ", ":start-line: ", "a.py", ":", "1", "-", ",", '"', "é"),
)


@given(
    st.lists(st.sampled_from(_FRAGMENTS), max_size=30).map("".join),
    st.sampled_from([Format.MDX, Format.RESTRUCTURED, Format.ASCIIDOC]),
)
def test_any_directive_lies_on_a_line_of_its_page_and_selects_lines_of_its_target(text, markup):
    target = Lines("one\n# tag::a[]\ntwo\n# end::a[]\nthree\n")
    for directive in find_directives(text, markup):
        assert 0 <= directive.line < len(Lines(text))
        for step in directive.steps if "." in directive.target and not directive.is_code else ():
            assert set(select(target, step, range(5))) <= set(range(5))


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=1, max_size=4))
def test_ranges_select_the_lines_that_they_name_in_order_and_once(ranges):
    written = ",".join(f"{first}:{last}" for first, last in ranges)

    chosen = select(Lines("x\n" * 20), (Cut.LINES, written), range(20))

    assert list(chosen) == [n for n in range(20) if any(a <= n + 1 <= b for a, b in ranges)]


def test_a_large_repositorys_file_is_read_again_and_must_not_have_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(read_files, "_CHARACTERS_KEPT", 0)
    files = {"docs/a.md": COOLING, "examples/one.py": "rate = 5\n"}
    assert "rate = 5" in docs_reply(index_files(files, tmp_path), "cooling", 4000, None).text

    monkeypatch.setattr(IncrementalReader, "read_again", lambda *_: "rate = 80\n")
    reply = docs_reply(index_files(files, tmp_path), "cooling", 4000, None).text

    assert "`examples/one.py` (changed while it was read)" in reply
