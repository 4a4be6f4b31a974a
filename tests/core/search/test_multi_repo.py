import pytest

from gitmcp.embedding.factory import load_embedder
from gitmcp.replies.multi_repo_search import multi_repo_reply
from gitmcp.search.repo_names import named_in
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


def indexed(name, scratch, files=None, **settings):
    view = index_files(files or REPOS[name], scratch, **settings)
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


def test_keywords_are_whole_words_within_600_characters(tmp_path):
    words = [f"topic{a}{b}" for a in "abcdefghij" for b in "klmnopqrst"]
    view = index_files({"guide.md": "".join(f"# {w}\n\nText.\n\n" for w in words)}, tmp_path)

    assert 580 < len(view.manifest.keywords) <= 600
    assert set(view.manifest.keywords.split()) <= set(words)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    """Alike but for a figure, and none says its own name."""
    runbook = "# Logs\n\nLogs go to the central cluster, where they are kept for {} days.\n"
    files = {
        "acme/billing": {"runbook.md": runbook.format(7), "app.py": "LOG_DAYS = 7\n"},
        "acme/shipping": {"runbook.md": runbook.format(30), "app.py": "LOG_DAYS = 30\n"},
        "acme/hats": {"runbook.md": "# Sizes\n\nFrom small to large.\n"},
    }
    return [indexed(name, tmp_path_factory.mktemp("alike"), each) for name, each in files.items()]


def asked(views, query, *also, code=False):
    named = named_in([query, *also], {view.manifest.repository: [] for view in views})
    return multi_repo_reply(views, query, 8000, None, code=code, also=also, named=named)


@pytest.mark.parametrize(("name", "other"), [("billing", "shipping"), ("shipping", "billing")])
def test_a_named_repository_answers_and_its_look_alikes_do_not(services, name, other):
    for reply in (
        asked(services, f"how long does {name} keep logs"),
        asked(services, "logs kept days", f"{name} logs", "central cluster"),
    ):
        assert reply.paths == (f"acme/{name}:runbook.md",)
        assert other not in reply.text
    assert asked(services, f"{name} LOG_DAYS", code=True).paths[0] == f"acme/{name}:app.py"


def test_one_repositorys_figure_is_not_passed_off_as_anothers(services):
    assert "The answer differs between repositories." in asked(services, "logs kept").text
    assert "The best match is not from `acme/hats`." in asked(services, "hats logs kept").text
    assert "differs" not in asked(services, "sizes").text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("the timeout of billing", ["billing"]),
        ("the billing worker's queue", ["billing-worker"]),
        ("BillingWorker", ["billing-worker"]),
        ("does ledger call shipping-service", ["ledger-service", "shipping-service"]),
        ("which service has a worker", []),
        ("mdbook themes", ["mdBook"]),
        ("the till", ["tax-service"]),
        ("a worker that does billing", ["billing"]),
        ("the ledger service", ["ledger-service"]),
        ("the mail API", ["mail-worker"]),
        ("a service's billings", []),
        ("billing of acme/mail-worker", ["mail-worker"]),
        ("acme", []),
        ("?", []),
    ],
)
def test_a_query_names_a_repository_by_the_telling_part_of_a_name_or_alias(query, expected):
    names = "billing", "billing-worker", "mail-worker", "ledger-service", "shipping-service"
    aliases = {f"acme/{name}": [] for name in (*names, "mdBook", "-")}

    named = named_in([query], aliases | {"acme/tax-service": ["till"]})

    assert list(named) == [f"acme/{name}" for name in expected]


def test_answers_that_differ_are_all_quoted(services):
    assert set(asked(services, "logs kept").paths) == {
        "acme/billing:runbook.md",
        "acme/shipping:runbook.md",
    }


def test_a_part_of_a_name_names_the_few_that_share_it():
    aliases = {f"acme/{name}": [] for name in ("billing-service", "billing-worker", "orders")}

    assert list(named_in(["billing backups"], aliases)) == list(aliases)[:2]
    assert list(named_in(["orders service backups"], aliases)) == ["acme/orders"]


def test_a_name_that_no_repository_defines_is_a_weak_match(views):
    reply = multi_repo_reply(views, "KafkaRetryFactory", 8000, None, code=True)

    assert reply.text.startswith("Weak match")
    assert not reply.found


def test_a_code_reply_names_the_repositories_that_it_has_no_room_for(tmp_path):
    def code(name):
        return "".join(f"{name}_{n} = send('X-Trace', {name}{n})\n" for n in range(15))

    both = [indexed(f"acme/{name}", tmp_path, {"a.py": code(name)}) for name in ("one", "two")]

    reply = multi_repo_reply(both, '"X-Trace"', 900, None, code=True)

    assert reply.paths == ("acme/one:a.py",)
    assert reply.text.endswith("Matches not shown are in acme/two.")
