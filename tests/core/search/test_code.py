import pytest

from gitmcp.replies.search import code_reply, docs_reply
from support.citations import paths_in, quotes_in
from support.snapshots import index_files

CLIENT = '''\
class Client:
    """Talks to one server."""

    def __init__(self, max_retries=3):
        self.max_retries = max_retries

    def send(self, request):
        """Delivers a request, and waits longer after each refusal before trying again."""
        if request is None:
            raise ValueError("request is not set")
        return request
'''
FILES = {
    "README.md": "# Widget\n\nA small library.\n",
    "widget/client.py": CLIENT,
    "widget/queue.py": "class Queue:\n    def send(self, item):\n        return item\n",
    "widget/app.py": "def run():\n    client = Client()\n    return Client(), Client(), client\n",
    "widget/errors.py": 'def explain():\n    return "set request: not a request, is it set"\n',
    "widget/authentication.js": "export function signIn(options) {\n  return options;\n}\n",
    "widget/text.py": "def render(x):\n    return x\n\n\ndef template(x):\n    return x\n",
    "widget/views.py": "def render_template(name):\n    return name\n",
    "tests/test_client.py": "def test_it():\n    assert Client(max_retries=1).max_retries\n",
    "examples/demo.py": "print(Client(max_retries=5).max_retries)\n",
}


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    return index_files(FILES, tmp_path_factory.mktemp("code"))


def test_a_name_finds_its_definition_then_uses_in_source_then_the_rest(view):
    reply = code_reply(view, "Client", 8000).text

    first, paths = quotes_in(reply)[0], list(dict.fromkeys(paths_in(reply)))
    assert first.text.startswith('class Client:\n    """Talks to one server."""')
    assert "def __init__(self, max_retries=3)" in first.text
    assert paths[:2] == ["widget/client.py", "widget/app.py"]
    assert set(paths[2:]) == {"tests/test_client.py", "examples/demo.py"}


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("Queue.send", "widget/queue.py"),
        ("Client::send", "widget/client.py"),
        ("def render_template", "widget/views.py"),
        ("renderTemplate", "widget/views.py"),
        ("sign_in", "widget/authentication.js"),
        ("MaxRetries", "widget/client.py"),
        ("how does authentication work", "widget/authentication.js"),
        ("tests of max_retries", "tests/test_client.py"),
    ],
)
def test_the_best_passage(view, query, path):
    assert paths_in(code_reply(view, query, 8000).text)[0] == path


def test_parts_of_a_name_do_not_pad_the_reply(view):
    assert paths_in(code_reply(view, "render_template", 8000).text) == ["widget/views.py"]


def test_quoted_text_matches_exactly(view):
    assert paths_in(code_reply(view, '"request is not set"', 8000).text) == ["widget/client.py"]
    for near_miss in '"Request is not set"', '"not set request"':
        assert code_reply(view, near_miss, 8000).text.startswith("No relevant")


def test_quoted_text_is_found_among_many_passages_with_its_words(tmp_path):
    noise = "".join(f"def f{n}():\n    return value, key\n\n\n" for n in range(400))
    wanted = "def wanted(a, b, c, d, e):\n    a, b, c, d = b, c, d, e\n    return key, value\n"
    view = index_files({"noise.py": noise, "wanted.py": wanted}, tmp_path)

    assert paths_in(code_reply(view, '"key, value"', 8000).text) == ["wanted.py"]


def test_pages_go_on_where_the_last_ended(view):
    pages = [code_reply(view, "Client", 500)]
    while pages[-1].extra["pagination"]["hasMorePages"]:
        pages.append(code_reply(view, "Client", 500, page=len(pages) + 1))

    quotes = [quote for page in pages for quote in quotes_in(page.text)]
    assert len(pages) > 1
    assert len(set(quotes)) == len(quotes)
    assert all(quote.is_exactly_in(FILES[quote.path]) for quote in quotes)
    assert {q.path for q in quotes} == set(code_reply(view, "Client", 8000).paths)


def test_a_docstring_answers_where_the_docs_do_not(view):
    [quote] = quotes_in(docs_reply(view, "does it wait before trying again", 8000, None).text)

    assert quote.text.startswith("    def send(self, request):")
    assert quote.is_exactly_in(CLIENT)


def test_a_method_is_cited_with_its_class_even_if_its_body_names_that(tmp_path):
    source = "".join(
        f"class {name}:\n    size = 1\n\n    def first(self):\n        return {n}\n\n"
        f"    def content(self):\n        raise {name}NotRead('read the {name} first')\n\n\n"
        for n, name in enumerate(("Request", "Response"))
    )

    text = code_reply(index_files({"models.py": source}, tmp_path), "Response.content", 8000).text

    citations = [line for line in text.split("\n") if line.startswith("`models.py")]
    assert citations[0].endswith(" · `Response`")
    assert any(line.endswith(" · `Request`") for line in citations)
