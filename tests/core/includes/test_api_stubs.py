import pytest

from gitmcp.replies.search import docs_reply
from support.citations import quotes_in
from support.snapshots import index_files

OVEN = """\
class Heater:
    def switch_off(self):
        \"\"\"Cuts the power to every element.\"\"\"


class Oven(Heater):
    \"\"\"Fires pottery at a steady temperature.\"\"\"

    def __init__(self, degrees: int = 900):
        self.hidden_detail = degrees

    def soak(self, minutes):
        \"\"\"Holds the peak so that the glaze can mature, and then lets the heat fall again.\"\"\"
        return minutes


def rest(minutes: int = 20):
    \"\"\"Lets the clay dry between two firings.\"\"\"
"""
PACKAGE = {"src/kiln/__init__.py": "from ._oven import Oven, rest\n", "src/kiln/_oven.py": OVEN}


def asked(tmp_path, page, text, question, budget=4000):
    view = index_files(PACKAGE | {page: text}, tmp_path)
    return docs_reply(view, question, budget, None, "docs").text


@pytest.mark.parametrize(
    ("page", "stub"),
    [
        ("docs/api.md", "::: kiln.Oven"),
        ("docs/api.rst", ".. autoclass:: kiln.Oven"),
        ("docs/api.rst", ".. currentmodule:: kiln\n\n.. autoclass:: Oven"),
        ("docs/api.rst", ".. autosummary::\n\n   ~kiln.Oven"),
        ("docs/api.md", "```{autodoc2-object} kiln._oven.Oven\n```"),
    ],
)
def test_a_page_that_is_only_a_stub_gives_the_signature_and_docstring(tmp_path, page, stub):
    reply = asked(tmp_path, page, f"{stub}\n", "fire pottery")

    own, *source = quotes_in(reply)
    assert own.path == page
    assert all(q.path == "src/kiln/_oven.py" and q.is_exactly_in(OVEN) for q in source)
    assert "class Oven(Heater):" in reply
    assert "Fires pottery" in reply
    assert "degrees: int = 900" in reply
    assert "hidden_detail" not in reply


@pytest.mark.parametrize(
    ("options", "question", "is_shown"),
    [
        ("", "glaze mature", False),
        (":members:", "glaze mature", True),
        (":members:\n   :exclude-members: soak", "glaze mature", False),
        (":members:", "power element", False),
        (":members:\n   :inherited-members:", "power element", True),
    ],
)
def test_members_are_found_in_the_page_only_if_it_shows_them(tmp_path, options, question, is_shown):
    reply = asked(tmp_path, "docs/api.rst", f".. autoclass:: kiln.Oven\n   {options}\n", question)

    assert (question.split()[1] in reply) is is_shown


def test_each_stub_of_a_list_is_a_section_of_its_own(tmp_path):
    page = "API\n===\n\n.. autoclass:: kiln.Oven\n\n.. autofunction:: kiln.rest\n\n   Be patient.\n"

    own, source = quotes_in(asked(tmp_path, "docs/api.rst", page, "dry the clay"))

    assert (own.first, own.last) == (6, 8)
    assert own.is_exactly_in(page)
    assert source.text.startswith("def rest(minutes: int = 20):")


def test_a_docstring_is_shown_once_though_both_its_file_and_a_page_hold_it(tmp_path):
    view = index_files(PACKAGE | {"docs/api.md": "::: kiln._oven\n"}, tmp_path)

    for folder in "", "docs", "src":
        assert docs_reply(view, "glaze mature", 4000, None, folder).text.count("Holds the") == 1


def test_a_name_that_is_not_in_the_repository_is_named_with_the_cause(tmp_path):
    reply = asked(tmp_path, "docs/api.md", "The burner.\n\n::: kiln.Burner\n", "burner")

    assert "not shown: `kiln.Burner` (no such definition in the repository)" in reply
    assert "`clay.Mix` (outside the repository)" in asked(
        tmp_path, "docs/a.md", "::: clay.Mix", "mix"
    )


@pytest.mark.parametrize(
    ("page", "stub", "is_shown"),
    [
        ("docs/a.md", "::: kiln.Oven\n", True),
        ("docs/a.md", "::: kiln.Oven\n\n    options:\n      members: false\n", False),
        ("docs/a.md", '::: kiln.Oven\n    options:\n      filters: ["!^_", "!^so"]\n', False),
        ("docs/a.md", "::: kiln._oven\n    options:\n      filters:\n        - '!soak'\n", False),
        ("docs/a.md", "::: kiln.Oven\n    options:\n      filters: ['^so', '(']\n", True),
        ("docs/a.rst", ".. automodule:: kiln._oven\n   :members:\n", True),
        (
            "docs/a.rst",
            ".. automodule:: kiln._oven\n   :members:\n   :exclude-members: soak",
            False,
        ),
    ],
)
def test_options_that_hide_a_member_are_honoured(tmp_path, page, stub, is_shown):
    assert ("Holds the peak" in asked(tmp_path, page, stub, "glaze mature")) is is_shown


def test_a_module_that_shows_nothing_gets_no_note(tmp_path):
    reply = asked(tmp_path, "docs/a.rst", "The burner.\n\n.. automodule:: kiln\n", "burner")

    assert quotes_in(reply)
    assert "not shown" not in reply
