"""Each generator's directives, from a page to the lines that a reader would see."""

import pytest

from gitmcp.includes.inclusion import listed_inclusions
from gitmcp.replies.search import docs_reply
from support.citations import quotes_in
from support.snapshots import index_files

PROGRAM = """\
import kiln

# --8<-- [start:outer]
# ANCHOR: inner
# tag::cool[]
# region cool
kiln.cool(rate=5)
# endregion cool
# end::cool[]
# ANCHOR_END: inner
# --8<-- [end:outer]


def vent():
    kiln.open_damper()
"""
WHOLE, COOL, VENT, OPENING = (1, 15), (7, 7), (14, 15), (1, 1)
# A page's suffix, its directive, and the lines of the program that it shows.
FORMS = [
    ("md", '--8<-- "examples/one.py"', WHOLE),
    ("md", '```py\n--8<-- "examples/one.py:14:15"\n```', VENT),
    ("md", '--8<-- "examples/one.py:outer"', (4, 10)),
    ("md", "--8<--\n; examples/off.py\nexamples/one.py\n--8<--", WHOLE),
    ("md", "{* examples/one.py hl[3] *}", WHOLE),
    ("md", "{* ../../examples/one.py ln[14:15] hl[14] *}", VENT),
    ("md", "```py\n{!> examples/one.py [ln:14-15]!}\n```", VENT),
    ("md", '{% include "../../examples/one.py" start="region cool" end="# endregion" %}', COOL),
    ("md", "```{literalinclude} ../../examples/one.py\n:lines: 14-\n```", VENT),
    ("md", ":::{literalinclude} /../examples/one.py\n---\npyobject: vent\n---\n:::", VENT),
    ("md", "```{eval-rst}\n.. literalinclude:: ../../examples/one.py\n```", WHOLE),
    ("md", "{{#include ../../examples/one.py}}", WHOLE),
    ("md", "{{#include ../../examples/one.py:inner}}", (5, 9)),
    ("md", "{{#rustdoc_include ../../examples/one.py:14:}}", VENT),
    ("md", "{{#include ../../examples/one.py::1}}", OPENING),
    ("md", "<<< @/../examples/one.py#cool{1}", COOL),
    ("md", "<!--@include: ../../examples/one.py{14,}-->", VENT),
    ("md", "@[code{14-15} py](../../examples/one.py)", VENT),
    ("md", '{{< readfile file="/examples/one.py" code="true" >}}', WHOLE),
    ("md", "{% include_relative ../../examples/one.py %}", WHOLE),
    ("md", "```py file=../../examples/one.py#L14-L15\n```", VENT),
    ("mdx", "import One from '!!raw-loader!@site/examples/one.py';\n\n<Code>{One}</Code>", WHOLE),
    ("mdx", "import one from '!!raw-loader!../../examples/one.py';\n\n<C>{trim(one)}</C>", WHOLE),
    ("mdx", "import {default as a} from '../../examples/one.py?raw';\n\n<C raw={a} />", WHOLE),
    ("md", '{{< codeFromFile file="examples/one.py" lang="py" >}}', WHOLE),
    ("rst", ".. only:: html\n\n   .. literalinclude:: ../../examples/one.py", WHOLE),
    ("rst", ".. literalinclude:: ../../examples/one.py", WHOLE),
    ("rst", ".. literalinclude:: /../examples/one.py\n   :pyobject: vent", VENT),
    (
        "rst",
        ".. literalinclude:: ../../examples/one.py\n"
        "   :start-after: # region cool\n   :end-before: # endregion",
        COOL,
    ),
    ("rst", ".. include:: ../../examples/one.py\n   :literal:\n   :start-line: 13", VENT),
    ("adoc", "include::../../examples/one.py[]", WHOLE),
    ("adoc", "----\ninclude::../../examples/one.py[tag=cool]\n----", (6, 8)),
    ("adoc", ":src: ../../examples\n\ninclude::{src}/one.py[lines=14..-1]", VENT),
]
QUOTED = [
    ("md", "\\{{#include ../../examples/one.py}}"),
    ("md", ';--8<-- "examples/one.py"'),
    ("md", "{% raw %}{% include_relative ../../examples/one.py %}{% endraw %}"),
    ("md", "````md\n```{literalinclude} ../../examples/one.py\n```\n````"),
    ("md", "```md\n<<< @/../examples/one.py\n```"),
    ("md", "<!--\n```{literalinclude} ../../examples/one.py\n```\n-->"),
    ("md", "<!-- {{#include ../../examples/one.py}} -->"),
    ("md", "{% comment %}\n{% include_relative ../../examples/one.py %}\n{% endcomment %}"),
    ("rst", ".. Not yet\n\n   .. literalinclude:: ../../examples/one.py"),
    ("adoc", "////\ninclude::../../examples/one.py[]\n////"),
    ("md", "::: warning\nHot.\n:::"),
    ("rst", "So::\n\n    .. literalinclude:: ../../examples/one.py"),
    ("adoc", "\\include::../../examples/one.py[]"),
]


def page_of(number, form):
    return f"docs/p{number}/page.{form[0]}"


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    files = {"examples/one.py": PROGRAM, "docs/conf.py": "", "docs/.vitepress/config.ts": ""}
    for number, form in enumerate([*FORMS, *QUOTED]):
        files[page_of(number, form)] = f"Schedule the cooling like this:\n\n{form[1]}\n"
    return index_files(files, tmp_path_factory.mktemp("forms"))


@pytest.mark.parametrize(("number", "form"), list(enumerate(FORMS)), ids=[f[1] for f in FORMS])
def test_the_example_follows_its_section_with_a_citation_of_its_own(forms, number, form):
    page = page_of(number, form)

    reply = docs_reply(forms, "schedule the cooling", 4000, None, page)

    section, example, *rest = quotes_in(reply.text)
    assert all(quote.path == page for quote in rest)
    assert section.path == page
    assert (example.path, (example.first, example.last)) == ("examples/one.py", form[2])
    assert example.is_exactly_in(PROGRAM)
    assert "included at line" in example.remark


@pytest.mark.parametrize(
    ("number", "form"), list(enumerate(QUOTED, len(FORMS))), ids=[f[1] for f in QUOTED]
)
def test_a_directive_that_is_only_shown_includes_nothing(forms, number, form):
    assert listed_inclusions(forms.snapshot, page_of(number, form)) == []


BASES = {
    "snippets": (
        ("docs/a.md", '--8<-- "one.txt"'),
        "lib/bits/one.txt",
        {"mkdocs.yml": "markdown_extensions:\n- pymdownx.snippets:\n    base_path: [lib/bits]\n"},
    ),
    "include-markdown": (
        ("site/guide/deep/a.md", '{% include-markdown "parts/one.md" %}'),
        "site/guide/parts/one.md",
        {"site/mkdocs.yml": "docs_dir: guide\n"},
    ),
    "antora example": (
        ("docs/modules/use/pages/a.adoc", "include::example$one.txt[]"),
        "docs/modules/use/examples/one.txt",
        {"docs/antora.yml": "name: kiln\n"},
    ),
    "antora component": (
        ("docs/modules/use/pages/a.adoc", "include::glaze:mix:partial$one.adoc[]"),
        "other/modules/mix/partials/one.adoc",
        {"docs/antora.yml": "name: kiln\n", "other/antora.yml": "name: glaze\n"},
    ),
    "docusaurus partial": (
        ("web/docs/a.mdx", "import One from '@site/parts/_one.mdx';\n\n<One />"),
        "web/parts/_one.mdx",
        {"web/docusaurus.config.js": ""},
    ),
    "hugo": (
        ("content/en/use/a.md", '{{% include "/_common/one.md" %}}'),
        "content/en/_common/one.md",
        {"hugo.toml": "[languages.en]\ncontentDir = 'content/en'\n"},
    ),
    "jekyll": (
        ("docs/_docs/a.md", "{% include one.md %}"),
        "docs/parts/one.md",
        {"docs/_config.yml": "includes_dir: parts\n"},
    ),
}


@pytest.mark.parametrize("generator", BASES)
def test_a_generators_base_folder_is_honoured(generator, tmp_path):
    (page, directive), target, config = BASES[generator]
    decoy = {target.rpartition("/")[2]: "Another file of that name.\n"}
    files = {page: f"Fire it.\n\n{directive}\n", target: "Wait for the cones to bend.\n"}
    view = index_files(files | config | decoy, tmp_path)

    quotes = quotes_in(docs_reply(view, "cones bend", 4000, None, page).text)

    assert [quote.path for quote in quotes] == [page, target]


def test_jekylls_html_is_shown_unless_only_liquid_could_tell_what_it_says(tmp_path):
    files = {
        "a.md": 'Fire it.\n\n{% include hot.html %}\n{% include note.html content="Wait." %}\n',
        "_includes/hot.html": "<p>Wear gloves.</p>\n",
        "_includes/note.html": "<p>{{ include.content }}</p>\n",
    }
    view = index_files(files, tmp_path)

    reply = docs_reply(view, "gloves", 4000, None).text

    assert [quote.path for quote in quotes_in(reply)] == ["a.md", "_includes/hot.html"]
    assert "not shown" not in reply
    assert [each.cause for each in listed_inclusions(view.snapshot, "a.md")] == ["", "a template"]
