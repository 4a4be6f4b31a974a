import pytest

from gitmcp.embedding.factory import load_embedder
from gitmcp.indexing.task import pointer_to
from gitmcp.replies.multi_repo_search import multi_repo_reply
from gitmcp.search.shortlist import shortlist
from gitmcp.settings import Settings
from support.citations import quotes_in
from support.snapshots import index_files

REPOS = {
    "acme/queue": {
        "README.md": "# Queue\n\nA message broker.\n\n## Retries\n\nA failed message is retried.\n",
        "src/queue.py": "class RetryPolicy:\n    limit = 3\n",
    },
    "acme/shop": {
        "README.md": "# Shop\n\nSells hats.\n\n## Invoices\n\nEach invoice has a message.\n"
        + "".join(f"\n## Shelf {n}\n\nIt holds {n} hats.\n" for n in range(30)),
        "src/cart.py": "def pay():\n    return RetryPolicy(), RetryPolicy()\n",
    },
}


def indexed(name, scratch, **settings):
    view = index_files(REPOS[name], scratch, **settings)
    view.snapshot.manifest = view.manifest.model_copy(update={"repository": name})
    return view


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    return [indexed(name, tmp_path_factory.mktemp("across")) for name in REPOS]


def test_scores_compare_whatever_the_order_or_size_of_the_repositories(views):
    for order in views, views[::-1]:
        reply = multi_repo_reply(order, "failed message", 8000, None, code=False)
        assert reply.paths[0] == "acme/queue:README.md"


def test_each_citation_names_its_repository_and_commit(views):
    reply = multi_repo_reply(views, "RetryPolicy", 8000, None, code=True)

    assert reply.paths == ("acme/queue:src/queue.py", "acme/shop:src/cart.py")
    for quote, view in zip(quotes_in(reply.text), views, strict=True):
        assert view.manifest.repository in quote.remark
        assert quote.commit == view.manifest.commit[:7]
        assert quote.is_exactly_in(REPOS[view.manifest.repository][quote.path])


def test_files_of_one_name_stay_apart_and_the_budget_holds(views):
    whole = multi_repo_reply(views, "message", 8000, None, code=False)

    assert set(whole.paths) == {"acme/queue:README.md", "acme/shop:README.md"}
    for budget in range(200, len(whole.text), 11):
        assert len(multi_repo_reply(views, "message", budget, None, code=False).text) <= budget


@pytest.mark.parametrize("code", [True, False])
def test_a_miss_says_so(views, code):
    for searched in views, []:
        reply = multi_repo_reply(searched, "kubernetes", 8000, None, code=code)
        assert reply.text.startswith("No relevant")
        assert not reply.found


def test_a_repository_without_vectors_competes_with_one_that_has_them(
    views, model_folder, tmp_path
):
    mixed = [views[0], indexed("acme/shop", tmp_path, model=str(model_folder))]
    embedder = load_embedder(Settings.load(model=str(model_folder)))

    def best(query):
        return multi_repo_reply(mixed, query, 8000, embedder, code=False).paths[0]

    assert best("failed message") == "acme/queue:README.md"
    assert best("billing receipts") == "acme/shop:README.md"
    assert "1 by keywords only" in multi_repo_reply(mixed, "hats", 8000, None, code=False).text


def test_keywords_lead_a_query_to_its_repository(views):
    profiles = {v.manifest.repository: pointer_to(v.manifest).keywords for v in views}

    assert shortlist(profiles, "where are invoices kept", 1) == ["acme/shop"]
    assert shortlist(profiles, "RetryPolicy", 1) == ["acme/queue"]


def test_keywords_are_whole_words_within_600_characters(tmp_path):
    words = [f"topic{a}{b}" for a in "abcdefghij" for b in "klmnopqrst"]
    view = index_files({"guide.md": "".join(f"# {w}\n\nText.\n\n" for w in words)}, tmp_path)

    assert 580 < len(view.manifest.keywords) <= 600
    assert set(view.manifest.keywords.split()) <= set(words)


def test_a_rare_word_decides_and_spare_places_are_filled():
    profiles = {"a": "client http", "b": "client kafka", "c": "client http", "d": "hats"}

    assert shortlist(profiles, "http or kafka client", 2) == ["b", "a"]
    assert shortlist(profiles, "hats", 3) == ["d", "a", "b"]
    assert shortlist({}, "hats", 3) == []
