"""`also`, `mode`, `outline` and globs, as a model sends them."""

import re

import pytest

from support.citations import paths_in, quotes_in
from support.repos import Repo
from support.server import Server

PRODUCT = "# Products\n\nThe cartesian product of two lists.\n"
FILES = {
    "README.md": "# Kiln\n\nAll about pots.\n",
    "docs/product.md": PRODUCT,
    "docs/long.md": "".join(
        f"## Mix {n}\n\n" + f"Stir{n} the glaze. " * 40 + "\n\n" for n in range(30)
    ),
    "docs/dark.md": "# Tenmoku\n\nA dark glaze.\n",
    "src/oven.py": "def soak():\n    pass\n\n\ndef hold():\n    soak()\n",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arguments")
    source = f"acme/kiln={Repo(folder / 'kiln', FILES)}"
    with Server(["serve", source], data_dir=folder / "data", model="none") as started:
        started.wait_for("acme/kiln", state="ready")
        yield started


@pytest.fixture
def kiln(server):
    return server.client("acme/kiln")


@pytest.mark.parametrize(
    "also", [["cartesian product", "", "zebra"], "cartesian product", '["cartesian product"]']
)
def test_another_phrasing_finds_what_the_query_does_not(server, kiln, also):
    assert kiln.search("every combination").text.startswith("No relevant")
    everywhere = server.client("docs").call(
        "search_generic_documentation", query="every combination", also=also
    )

    for reply in kiln.search("every combination", also=also), everywhere:
        assert paths_in(reply.text) == ["docs/product.md"]


def test_code_search_takes_phrasings_in_every_mode(kiln):
    assert paths_in(kiln.search_code("steep", also=["soak"]).text) == ["src/oven.py"]
    for mode in "references", "regex":
        assert "src/oven.py:6: " in kiln.search_code("steep", also=["soak"], mode=mode).text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [({"also": list("abcde")}, "also.*4"), ({"also": [1]}, "also"), ({"mode": "grep"}, "'regex'")],
)
def test_a_wrong_argument_is_named_with_what_is_allowed(kiln, arguments, said):
    result = kiln.search_code("soak", **arguments)

    assert result.is_error
    assert re.search(said, result.text)


def test_a_reply_with_phrasings_is_short_and_one_read_opens_a_further_section(kiln):
    asked = {"query": "glaze", "also": ["dark glaze", "stir the glaze tenmoku"]}
    reply = kiln.search(**asked).text
    place, title = reply.partition("Further sections")[2].split("\n")[2].split(" ", 1)

    assert paths_in(reply) == ["docs/dark.md"]
    assert f"## {title}\n" not in reply
    for client_path in place, f"`{place}`":
        [quote] = quotes_in(kiln.read(client_path).text)
        assert f"{quote.path}:{quote.first}-{quote.last}" == place
        assert quote.text.startswith(f"## {title}\n")


def test_a_folders_endpoint_keeps_globs_and_line_searches_to_its_folder(server):
    docs = server.client("acme/kiln/tree/main/docs")

    assert docs.search_code("soak", mode="references").text.startswith("No relevant")
    assert docs.search_code("soak", mode="regex", path="../src/*.py").is_error
    assert docs.search("pots", path="*.md").text.startswith("No relevant")
    assert quotes_in(docs.read("docs/product.md:3-3").text)[0].first == 3


def test_read_file_outlines_a_file_and_still_lists_a_folder(kiln):
    assert "\n1-2 def soak()\n5-6 def hold()\n" in kiln.read("src/oven.py", outline=True).text
    assert "oven.py (6 lines)" in kiln.read("src", outline=True).text


def test_a_patterns_spaces_are_kept(kiln):
    for arguments in {"query": "  soak"}, {"query": "absent", "also": ["  soak"]}:
        assert "Lines with a match: 1," in kiln.search_code(**arguments, mode="regex").text


def test_a_line_of_a_reply_opens_with_what_is_around_it(kiln):
    [quote] = quotes_in(kiln.read("docs/long.md:50").text)

    assert quote.first == 30 < 50 < quote.last <= 110
