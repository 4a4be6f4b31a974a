"""Front matter, real headings, and the markup that manuals are kept in."""

import random

import pytest

from gitmcp.parsing.files import parse_file
from gitmcp.replies.read import read_file
from gitmcp.replies.search import docs_reply
from gitmcp.text.lines import Lines
from support.citations import quotes_in
from support.pdfs import pdf_of
from support.snapshots import index_files, skipped_in

BEFORE = "The kiln stands in the yard, under a roof of its own. " * 12
ANSWER = "Lower the damper until the cones have cooled. " * 8
# Two sections of each, `Loading` and `Cooling`.
SHAPES = {
    "a.dox": "/** @page use Use\n@section load Loading\n{}\n\n@section cool Cooling\n{}\n*/\n",
    "kiln.1": ".TH KILN 1\n.SH Loading\n{}\n.SH Cooling\n{}\n",
    "kiln.8": ".Dd May 1, 2026\n.Dt KILN 8\n.Sh Loading\n{}\n.Sh Cooling\n{}\n",
    "a.tex": "\\section{{Loading}}\n{}\n\n\\section*{{\\emph{{Cooling}}}}\\label{{c}}\n{}\n",
    "a.org": "#+TITLE: Kiln\n* Loading\n{}\n\n* TODO Cooling :hot:\n{}\n",
    "a.rdoc": "== Loading\n\n{}\n\n== Cooling\n\n{}\n",
    "a.Rd": "\\name{{kiln}}\n\\section{{Loading}}{{\n{}\n}}\n\\section{{Cooling}}{{\n{}\n}}\n",
    "a.pod": "=head1 Loading\n\n{}\n\n=head1 Cooling\n\n{}\n",
    "a.textile": "h2. Loading\n\n{}\n\nh2. Cooling\n\n{}\n",
    "a.wiki": "== Loading ==\n{}\n\n== Cooling ==\n{}\n",
    "a.typ": "= Loading\n{}\n\n= Cooling\n{}\n",
    "a.texi": "@chapter Loading\n{}\n\n@chapter Cooling\n{}\n",
    "a.xml": '<book xmlns="http://docbook.org/ns/docbook">\n<chapter><title>Loading</title>\n'
    "<para>{}</para></chapter>\n<chapter><title>Cooling</title>\n<para>{}</para></chapter>"
    "</book>\n",
}
SHAPES["a.xml.in"] = SHAPES["a.xml"]
MANUALS = {f"docs/{name}": shape.format(BEFORE, ANSWER) for name, shape in SHAPES.items()}
PAGES = {
    "docs/yaml.md": "---\ntitle: Rest\nsignature: kiln.Rest MINUTES\n---\n\nWaits.\n",
    "docs/folded.md": "---\ndescription: >\n  Glazes must\n  mature slowly.\n---\n\nWaits.\n",
    "docs/toml.md": "+++\nsignature = 'kiln.Vent PERCENT'\n+++\n\nOpens.\n",
    "docs/export.mdx": "export const meta = {about: 'Saggars shield it'}\n\n# Boxes\n\nUse one.\n",
    "docs/bold.1": ".TH KILN 1\n.SH OPTIONS\n\\fB\\-\\-preheat\\fR warms it first\n",
    "docs/other.muse": "* Wadding\n\nWadding keeps pots off the shelf.\n",
}
PDF = pdf_of(
    [(20, "Loading"), *[(10, "The kiln stands in the yard.")] * 5],
    [
        (20, "Cooling"),
        (20, "the Kiln"),
        (10, "Lower the damper until"),
        (10, "the cones have cooled."),
    ],
)


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    return index_files(MANUALS | PAGES | {"docs/a.pdf": PDF}, tmp_path_factory.mktemp("manuals"))


@pytest.mark.parametrize("path", MANUALS)
def test_a_manual_gives_a_docs_hit_under_its_heading(view, path):
    [quote] = quotes_in(docs_reply(view, "damper cones", 4000, None, path).text)
    [passage] = [each for each in parse_file(path, MANUALS[path]).docs if "damper" in each.text]

    assert quote.is_exactly_in(MANUALS[path])
    assert "yard" not in quote.text
    assert passage.trail[-1] == "Cooling"


def test_a_pdf_cites_its_page_and_its_lines_are_those_that_read_file_gives(view):
    [quote] = quotes_in(docs_reply(view, "damper cones", 4000, None, "docs/a.pdf").text)

    assert "page 2" in quote.remark
    assert quote.text.startswith("# Cooling the Kiln")
    assert (
        quote.text
        == quotes_in(read_file(view, quote.path, 4000, quote.first, quote.last).text)[0].text
    )


@pytest.mark.parametrize(
    ("question", "path"),
    list(
        zip(
            ("kiln.Rest MINUTES", "glazes mature", "kiln.Vent", "saggars", "--preheat", "wadding"),
            PAGES,
            strict=True,
        )
    ),
)
def test_nothing_that_a_reader_sees_is_lost(view, question, path):
    quote = quotes_in(docs_reply(view, question, 4000, None).text)[0]

    assert quote.path == path
    assert question.split()[0].strip("-").lower() in quote.text.lower()


@pytest.mark.parametrize(
    "between",
    [
        "{% highlight sh %}\n# not one\nls\n{% endhighlight %}",
        "~~~ `sh`\n# not one\n~~~",
        "{{< highlight sh >}}\n# not one\n{{< /highlight >}}",
        "<pre>\n# not one\n</pre>",
    ],
)
@pytest.mark.parametrize("front", ["", "---\n\n# a comment\ntitle: Loading\n---\n"])
@pytest.mark.parametrize("heading", ["### Cooling", '<h3 id="c">Cooling</h3>'])
def test_headings_are_the_real_ones(front, between, heading):
    text = f"{front}# Loading\n\n{BEFORE}\n\n{between}\n\n{BEFORE}\n\n{heading}\n\n{ANSWER}\n"

    trails = {passage.trail for passage in parse_file("a.md", text).docs}

    assert trails - {()} == {("Loading",), ("Loading", "Cooling")}


def test_a_malformed_file_is_counted_with_its_cause_and_costs_only_itself(tmp_path):
    broken = {"cut.pdf": PDF[:60], "scan.pdf": pdf_of([]), "book.ipynb": '{"cells": ['}

    view = index_files(broken | {"good.pdf": PDF}, tmp_path)

    assert skipped_in(view).keys() == broken.keys()
    assert view.manifest.skipped == {"unreadable": 3}
    assert "`cut.pdf` (not a valid PDF), `scan.pdf` (no text layer)" in view.manifest.warning
    assert "damper" in docs_reply(view, "damper", 4000, None).text


@pytest.mark.parametrize("path", [*MANUALS, *PAGES])
def test_a_damaged_manual_still_gives_exact_passages(path):
    chance, whole = (
        random.Random(path),
        (MANUALS | PAGES)[path].replace(BEFORE, "x").replace(ANSWER, "y"),
    )
    for _ in range(60):
        cuts = [sorted(chance.choices(range(len(whole) + 1), k=2)) for _ in range(4)]
        parsed = parse_file(path, "".join(whole[start:end] for start, end in cuts))
        lines = Lines(parsed.text)
        for passage in parsed.docs:
            assert passage.text == lines.slice(passage.first_line - 1, passage.last_line)


def test_an_option_of_a_man_page_stays_with_its_description():
    options = (f".HP\n--cone{n}\n.IP\n{'Stops at that cone. ' * (9 + n)}\n" for n in range(20))

    passages = parse_file("kiln.1", ".TH KILN 1\n.SH OPTIONS\n" + "".join(options)).docs

    assert len(passages) > 3
    assert all(each.text.count("--cone") == each.text.count(".IP") for each in passages)
