from itertools import product

import pytest

from gitmcp.analysis.inventory import Inventory
from gitmcp.embedding.factory import load_embedder
from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexTask
from gitmcp.replies.search import docs_reply
from gitmcp.resources.repo import RepoSpec
from gitmcp.search.query import Query
from gitmcp.search.relevance import is_weak
from gitmcp.search.results import fused
from gitmcp.search.score_fusion import Candidates
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.settings import Settings
from gitmcp.snapshot import Corpus, Passage, Role
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.factory import open_source
from gitmcp.stores.base import Hit, Selection
from gitmcp.stores.factory import open_store
from support.citations import paths_in
from support.repos import Repo, write_files
from support.snapshots import index_files

TIMEOUTS = "# Timeouts\n\nA request that gets no answer is abandoned after the timeout.\n"
# Enough pages that a word's absence means something.
FILLER = "".join(
    f"## The {colour} {thing}\n\nThe client can {verb} the {colour} {thing} of a request.\n\n"
    for colour, thing, verb in product(
        ("first", "last", "default", "custom", "shared", "empty"),
        ("header", "cookie", "body", "status", "method", "address"),
        ("read", "change", "copy", "check", "group"),
    )
)
MANUAL = {
    "docs/timeouts.md": TIMEOUTS,
    "docs/sessions.md": "# Sessions\n\nUsers stay authenticated between visits by a saved token.\n",
    "docs/de/fehler.md": "# Fehler\n\nDie Verbindungen werden nach einem Fehler geschlossen.\n",
    "docs/ja.md": "# 設定\n\n接続が切れたときは自動的に再試行します。\n",
    "docs/reference.md": FILLER,
    "CHANGELOG.md": "# 2.0\n\nThe timeout of a request: timeout renamed, old timeout removed.\n",
    "docs-v1/timeouts.md": "# Timeouts\n\nSet a request timeout with the timeout option.\n",
    "tests/fixtures/timeouts.md": "# Timeouts\n\nRequest timeout, request timeout.\n",
    "docs/copy.md": TIMEOUTS,
}


@pytest.fixture(scope="module", params=["keywords", "vectors"])
def model(request):
    return "none" if request.param == "keywords" else str(request.getfixturevalue("model_folder"))


@pytest.fixture(scope="module")
def searcher(model, tmp_path_factory):
    embedder = None if model == "none" else load_embedder(Settings.load(model=model))

    def of(files):
        view = index_files(files, tmp_path_factory.mktemp("docs"), model=model)
        return lambda query: docs_reply(view, query, 8000, embedder).text

    return of


@pytest.fixture(scope="module")
def search(searcher):
    return searcher(MANUAL)


def test_the_manual_outranks_its_history_and_appears_once(search):
    paths = paths_in(search("request timeout"))

    assert paths[0] == "docs/timeouts.md"
    assert "docs/copy.md" not in paths


def test_a_question_about_changes_finds_the_changelog(search):
    assert paths_in(search("which timeout was removed in 2.0"))[0] == "CHANGELOG.md"


def test_weak_passages_do_not_pad_a_reply(search):
    assert paths_in(search("saved token")) == ["docs/sessions.md"]


def test_quoted_text_comes_first(search):
    reply = search('"copy the shared status"')

    assert "copy the shared status" in reply.split("```")[1]


def test_a_question_on_another_product_is_flagged_and_its_passages_are_still_shown(search):
    reply = search("rebalance a Kafka consumer group across brokers")

    assert reply.startswith("Weak match")
    assert "can group the" in reply
    assert search("rebalance Kafka brokers").startswith("No relevant")


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("timeout when calling Stripe", "docs/timeouts.md"),
        ("Verbindung geschlossen", "docs/de/fehler.md"),
        ("再試行", "docs/ja.md"),
    ],
)
def test_unknown_names_and_other_languages_are_still_answered(search, query, path):
    assert path in paths_in(search(query))[:2]


@pytest.mark.parametrize(
    ("phrasings", "cosine", "weak"),
    [
        (["timeout llama"], 0.35, False),
        (["timeout llama"], 0.3, True),
        (["timeout abandoned"], 0.1, False),
        (["timeout llama", "answer alpaca"], 0.35, True),
        (["timeout llama", "answer alpaca"], 0.45, False),
        (["timeout llama", "timeout abandoned"], 0.1, False),
        (["timeout llama"], None, False),
        (["timeout llama", "answer alpaca"], None, True),
    ],
)
def test_a_match_is_weak_unless_its_meaning_is_near_or_its_words_are_there(phrasings, cosine, weak):
    passage = Passage(0, "a.md", Corpus.DOCS, Role.MAIN, 0, 1, 3, TIMEOUTS)
    found = Candidates([Hit(passage, 1)], [Hit(passage, cosine)] if cosine else [])

    assert is_weak([(found, Query.parse(text, ["en"])) for text in phrasings]) is weak


def test_phrasings_count_alike_so_one_wrong_guess_does_not_win():
    right, wrong = (Passage(n, "a.md", Corpus.DOCS, Role.MAIN, n, 1, 1, "") for n in range(2))
    rankings = [[Hit(right, 1)], [Hit(wrong, 50), Hit(right, 1)], [Hit(right, 0.1)], []]

    assert [hit.passage for hit in fused(rankings)] == [right, wrong]


def test_a_tiny_repository_answers_on_one_word(searcher):
    search = searcher({"README.md": TIMEOUTS})

    assert paths_in(search("raise the timeout for slow Stripe webhooks")) == ["README.md"]


def test_vectors_find_what_shares_no_word(model_folder, tmp_path):
    view = index_files(MANUAL, tmp_path, model=str(model_folder))
    embedder = load_embedder(Settings.load(model=str(model_folder)))

    assert docs_reply(view, "remember my login", 8000, None).text.startswith("No relevant")
    assert docs_reply(view, "remember my login", 8000, embedder).paths[0] == "docs/sessions.md"


@pytest.mark.parametrize("in_git", [True, False])
def test_a_snapshot_that_reuses_work_equals_a_fresh_one(tmp_path, monkeypatch, in_git):
    folder, settings = tmp_path / "source", Settings.load(data_dir=tmp_path / "data")
    change = Repo(folder).commit if in_git else lambda files: write_files(folder, files)
    store, spec = open_store(settings), RepoSpec(repository="acme/widget", url=str(folder))

    def index(name, *reuse):
        source = open_source(spec, AmbientCredential(), settings)
        commit = source.resolve(None).commit
        task = IndexTask(snapshot=name, spec=spec, commit=commit, vectors=False, reuse=[*reuse])
        assert run_index(task, source, store, settings).snapshot
        return SnapshotView(store.open(name))

    def content(view):
        hits = [view.snapshot.lexical(["timeout", "send"], Selection(c), 99) for c in Corpus]
        return view.files, hits, Inventory.of(view.snapshot), view.manifest.keywords

    code = "def send(timeout):\n    return 'é'\n"
    change({"a.py": code, "kept.md": TIMEOUTS, "edited.md": "# Old\n", "v1/api.md": TIMEOUTS})
    index("first")
    change({"edited.md": "# New timeout\n", "v2/api.md": TIMEOUTS})
    fresh = index("fresh")
    parsed, parse = [], PARSER_SANDBOX.analyse
    monkeypatch.setattr(PARSER_SANDBOX, "analyse", lambda *a: parsed.append(a[0]) or parse(*a))

    reusing = index("second", "absent", "first")

    assert content(reusing) == content(fresh)
    assert parsed == ["edited.md", "v1/api.md", "v2/api.md"]
    assert reusing.files["v1/api.md"].role is Role.ARCHIVE
    assert set(reusing.files) == {"a.py", "kept.md", "edited.md", "v1/api.md", "v2/api.md"}
