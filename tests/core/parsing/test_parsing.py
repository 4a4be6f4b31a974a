"""Cutting files of every format into passages."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmcp.parsing import html
from gitmcp.parsing.files import parse_file
from gitmcp.parsing.formats import Format, format_of
from gitmcp.snapshot import FileKind
from gitmcp.text import languages
from support import markup

DOCUMENTS = ("md", "mdx", "rst", "adoc", "txt", "html", "ipynb")
CODE = ("py", "js", "ts", "go", "rs", "java", "c", "cpp", "cs", "rb", "unknown")


def notebook(*cells, **fields):
    return json.dumps({"cells": list(cells)} | fields)


def trail_of(word, path, text):
    [passage] = [passage for passage in parse_file(path, text).docs if word in passage.text]
    return passage.trail


@pytest.mark.parametrize("suffix", DOCUMENTS + CODE)
@settings(max_examples=30)
@given(text=markup.texts)
def test_a_passage_is_exactly_the_lines_that_it_cites(suffix, text):
    cells = ({"cell_type": kind, "source": text} for kind in ("markdown", "code"))
    parsed = parse_file(f"a.{suffix}", notebook(*cells) if suffix == "ipynb" else text)

    assert parsed.kind is FileKind.CONVERTED or parsed.text == text
    lines = parsed.text.split("\n")
    for passage in parsed.docs + parsed.code:
        cited = "\n".join(lines[passage.first_line - 1 : passage.last_line])
        assert passage.text in cited if passage.partial else passage.text == cited
        assert parsed.text.startswith(passage.text, passage.start)
        assert parsed.text.count("\n", 0, passage.start) + 1 == passage.first_line
        assert passage.text.strip()


@pytest.mark.parametrize("suffix", ["md", "rst", "adoc", "txt", "py", "ts"])
@settings(max_examples=20)
@given(text=markup.texts)
def test_no_line_of_prose_is_lost(suffix, text):
    parsed = parse_file(f"a.{suffix}", f"Start\n\n{text}")

    found = "\n".join(passage.text for passage in parsed.docs + parsed.code)
    assert found.count("turns") >= text.count("turns")


_JSON = st.recursive(
    st.none() | st.integers(-3, 9) | st.sampled_from(["code", "heading", "x", "\ud800\0\r"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["cell_type", "source", "outputs", "text", "data", "level", "cells"]),
            inner,
        )
    ),
    max_leaves=8,
)


@given(cell=_JSON, kind=st.sampled_from(["code", "heading", "markdown"]), metadata=_JSON)
def test_a_notebook_of_any_shape_is_read_or_refused(cell, kind, metadata):
    cell = {"cell_type": kind} | cell if isinstance(cell, dict) else cell
    try:
        text = parse_file("a.ipynb", notebook(cell, metadata=metadata)).text
    except ValueError as error:
        assert str(error) == "not a notebook"
    else:
        assert not {"\0", "\r", "\ud800"} & set(text)


# At these sizes a quadratic parser would outlast the suite's timeout.
@pytest.mark.parametrize(
    ("suffix", "opening", "unit", "count"),
    [
        *((suffix, "# T\n\n", unit, 600_000) for suffix in ("md", "rst", "adoc") for unit in "~ ["),
        ("md", "", "> # h\na\n", 15_000),
        ("md", "", "<!--", 200_000),
        ("rst", "", "a::\n\n", 20_000),
        ("html", "<pre>a", " ", 900_000),
        ("html", "<p>a", " ", 900_000),
        ("html", "", "<div>", 5_000),
    ],
)
def test_long_runs_of_markup_are_read_to_their_end(suffix, opening, unit, count):
    parsed = parse_file(f"a.{suffix}", f"{opening}{unit * count}x` theend\n")

    assert "theend" in parsed.text


def test_long_runs_do_not_hold_up_language_detection():
    assert languages.detect_in_code("é" + "\n" * 20_000) == "en"
    assert languages.detect("a" * 3000) == "en"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "# Guide\n\nIntro.\n\n## Setup\n\nThe quokka.\n"),
        ("a.md", "#\xa0Guide\n\nIntro.\n\n##\xa0Setup\n\nThe quokka.\n"),
        ("a.md", "Guide\n=====\n\nIntro.\n\nSetup\n-----\n\nThe quokka.\n"),
        ("a.md", "---\ntitle: Guide\n---\n\n## Setup\n\n```sh\n# comment\n```\n\nThe quokka.\n"),
        (
            "a.md",
            "# Guide\n\nA.\n\n## Setup\n\n> # Quoted\n> b\n---\n\n<!--\n# No\n-->\n\nquokka\n",
        ),
        (
            "a.mdx",
            "import A from 'a'\n\n# Guide\n\nIntro.\n\n<A>\n    ## Setup\n\n    quokka\n</A>",
        ),
        ("a.rst", "=====\nGuide\n=====\n\nIntro.\n\nSetup\n-----\n\nThe quokka.\n"),
        (
            "a.adoc",
            "= Guide\n\nIntro.\n\n== Setup [[a]]\n\nRun:\n----\n= no\n----\n\nThe quokka.\n",
        ),
        ("a.adoc", "Guide\n=====\n\nIntro.\n\nSetup\n-----\n\nThe quokka.\n"),
        ("a.txt", "Guide\n=====\n\nIntro.\n\nSetup\n-----\n\nThe quokka.\n"),
        ("a.html", "<nav><h2>Menu</h2></nav><h1>Guide</h1><p>Intro.<h2>Setup</h2><p>The quokka."),
        ("a.ipynb", notebook({"cell_type": "markdown", "source": "# Guide\nA\n## Setup\nquokka"})),
    ],
)
def test_a_passage_lies_under_its_headings(path, text):
    assert trail_of("quokka", path, text) == ("Guide", "Setup")


def test_a_page_keeps_its_lists_tables_and_code():
    page = """<h1>T</h1><ol start=3><li>a<ul><li>b</ul><li>c</ol>
    <table><thead><tr><th>k<th>v<tbody><tr><td colspan=2>both</table>
    <pre class="language-md">```\n  nested\n```</pre>
    <img alt="chart" src="data:image/png;base64,AA">"""

    text = parse_file("a.html", page).text

    assert "3. a\n   - b\n4. c" in text
    assert "| k | v |\n| --- | --- |\n| both | |" in text
    assert "````md\n```\n  nested\n```\n````" in text
    assert "chart" in text
    assert "base64" not in text


def test_a_notebook_survives_null_fields_and_names_its_kernel():
    cells = [
        {"cell_type": "code", "source": ["quokka()"], "outputs": None},
        {"cell_type": "code", "source": "b()", "outputs": [{"data": None}, {"text": ["out"]}]},
    ]
    metadata = {"language_info": None, "kernelspec": {"language": "julia"}}

    text = parse_file("a.ipynb", notebook(*cells, metadata=metadata)).text

    assert text == "```julia\nquokka()\n```\n\n```julia\nb()\n```\n\n```output\nout\n```\n"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("README", Format.PLAIN),
        ("docs/GUIDE.MD", Format.MARKDOWN),
        ("llms-full.txt", Format.MARKDOWN),
        ("docs/ref/models/constraints.txt", Format.PLAIN),
        ("docs/requirements.txt", Format.DATA),
        ("docs/requirements/build.txt", Format.DATA),
        ("CMakeLists.txt", Format.DATA),
        ("scripts/install", Format.CODE),
    ],
)
def test_a_format_is_told_from_the_path(path, expected):
    assert format_of(path) is expected


@pytest.mark.parametrize(
    ("path", "text", "is_manual"),
    [
        ("INSTALL", "Run make.\n", True),
        ("install", "#!/bin/sh\nmake\n", False),
        ("notes.txt", "Run make.\n", True),
        ("src/main/resources/table.txt", "0041 ; mapped ; 0061\n", False),
    ],
)
def test_a_script_or_table_is_no_part_of_the_manual(path, text, is_manual):
    parsed = parse_file(path, text)

    assert (bool(parsed.docs), bool(parsed.code)) == (is_manual, not is_manual)


def test_a_long_run_of_comments_hides_no_definition_and_ends_no_string():
    comments = "# A remark.\n" * 300
    text = f'A = """\n{comments}# """\n{comments}class B:\n    def c(self):\n        pass\n'

    parsed = parse_file("long.py", text)

    assert [(d.name, [c.name for c in d.children]) for d in parsed.definitions] == [
        ("A", []),
        ("B", ["c"]),
    ]
    assert sum(passage.text.count("A remark") for passage in parsed.code) == 600


def test_tags_that_are_never_closed_lose_no_text_and_do_not_nest_without_end():
    markup = "<h1>Old</h1>" + "".join(f"<font>line {n}<br>\n" for n in range(2000))

    page = html.parse(markup)

    assert len(list(page.find_all("font")[-1].parents)) < 200
    assert re.findall(r"line (\d+)", html.to_markdown(page)) == list(map(str, range(2000)))
