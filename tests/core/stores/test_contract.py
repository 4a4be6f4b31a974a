"""What every store must do. The `store` fixture lists the implementations."""

import math
import random
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest

from gitmcp.errors import NewerFormat, SnapshotMissing, StoreUnavailable
from gitmcp.snapshot import Corpus, FileEntry, FileKind, IndexedPassage, Manifest, Passage, Role
from gitmcp.stores.base import Lexical, Nearest, Selection
from gitmcp.stores.embedded import EmbeddedStore
from gitmcp.stores.term_filter import probe
from gitmcp.stores.weaviate import WeaviateStore
from standins.weaviate import WeaviateDouble
from support.weaviate_server import any_server, needs_server

DOCS = Selection(Corpus.DOCS)


@pytest.fixture(params=["embedded", "double", pytest.param("live", marks=needs_server)])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def embedded(tmp_path):
    return EmbeddedStore(tmp_path / "snapshots")


@pytest.fixture
def double():
    with (
        WeaviateDouble() as server,
        closing(WeaviateStore(server.url, grpc_url=server.grpc_url)) as store,
    ):
        yield store


@pytest.fixture(scope="module")
def live_server(tmp_path_factory):
    with any_server(tmp_path_factory.mktemp("weaviate")) as address:
        yield address


@pytest.fixture
def live(live_server):
    """Removes the snapshots that the test made, and no others."""
    created = []

    class Recording(WeaviateStore):
        def create(self, name):
            writer = super().create(name)
            created.append(name)
            return writer

    given = {name.removeprefix("weaviate_"): value for name, value in live_server.settings.items()}
    with closing(Recording(**given)) as store:
        yield store
        for name in created:
            store.delete(name)


def manifest(name, **fields):
    now = datetime.now(UTC)
    return Manifest(name=name, repository="a/b", commit="c" * 40, created=now, analyser=1, **fields)


def unit(*numbers):
    vector = np.array(numbers, dtype=np.float32)
    return vector / np.linalg.norm(vector)


def passage(number, terms, path="a.md", corpus=Corpus.DOCS, role=Role.MAIN, vector=None):
    passage = Passage(number, path, corpus, role, 0, 1, 1, terms)
    return IndexedPassage(passage, terms.split(), vector, "" if vector is None else f"key{number}")


def write(store, passages=(), files=(), **fields):
    name = secrets.token_hex(8)
    writer = store.create(name)
    for entry, text in files:
        writer.add_file(entry, text)
    writer.add_passages(passages)
    writer.finish(manifest(name, **fields))
    return store.open(name)


def ids(hits):
    return [hit.passage.id for hit in hits]


def test_a_snapshot_is_unreadable_until_its_manifest_is_written(store):
    name = secrets.token_hex(8)
    writer = store.create(name)
    writer.add_passages([passage(0, "alpha")])
    assert name in store.names()
    with pytest.raises(SnapshotMissing):
        store.open(name)
    written = manifest(name, skipped={"binary": 2}, languages=("en", "de"))
    writer.finish(written)
    assert store.open(name).manifest == written


def test_deleting_removes_finished_and_unfinished_snapshots_and_can_be_repeated(store):
    finished, unfinished = write(store).manifest.name, secrets.token_hex(8)
    store.create(unfinished)
    for name in (finished, unfinished, finished):
        store.delete(name)
        assert name not in store.names()
        with pytest.raises(SnapshotMissing):
            store.open(name)


def test_files_come_back_exactly(store):
    files = [
        (FileEntry("A b/ü 'x'.md", FileKind.DOCS, Role.ARCHIVE, 2, "Title"), " 日本語\n\n😀\t\n"),
        (FileEntry("a b/ü 'x'.md", FileKind.CODE), "other case"),
        (FileEntry("big.txt", FileKind.DATA), "0123456789é" * 450_000),
        (FileEntry("empty.py", FileKind.CODE), ""),
        (FileEntry("logo.png", FileKind.SKIPPED, detail="binary"), None),
    ]
    snapshot = write(store, files=reversed(files))
    assert snapshot.files() == [entry for entry, _ in files]
    for entry, text in files:
        assert snapshot.read(entry.path) == text
    assert snapshot.read("absent.md") is None
    texts = {entry.path: text for entry, text in files if text is not None}
    assert snapshot.read_many(["absent.md", "logo.png", *texts]) == texts
    assert snapshot.read_many([]) == {}


def test_a_passage_comes_back_exactly(store):
    passage = Passage(
        0, "x y.py", Corpus.CODE, Role.TEST, 7, 3, 9, " é\n\tb", ("A", ""), ("f",), True
    )
    snapshot = write(store, [IndexedPassage(passage, ["f"])])
    assert [hit.passage for hit in snapshot.lexical(["f"], Selection(Corpus.CODE), 5)] == [passage]


def test_lexical_scores_are_bm25(store):
    snapshot = write(store, [passage(0, "a a b c"), passage(1, "a d"), passage(2, "e f g")])
    hits = snapshot.lexical(["a"], DOCS, 10)
    expected = (2 / (2 + 1.2 * (0.25 + 0.75 * 4 / 3))) / (1 / (1 + 1.2 * (0.25 + 0.75 * 2 / 3)))
    assert ids(hits) == [0, 1]
    assert math.isclose(hits[0].score / hits[1].score, expected, rel_tol=1e-3)


def test_a_rare_term_outweighs_a_common_one(store):
    passages = [passage(n, "common x") for n in range(5)] + [passage(5, "rare x")]
    snapshot = write(store, passages)
    assert ids(snapshot.lexical(["common", "rare"], DOCS, 1)) == [5]
    assert snapshot.lexical(["absent"], DOCS, 5) == []
    assert snapshot.lexical([], DOCS, 5) == []


@pytest.mark.parametrize("term", ["the", "a_b", "c++", "日本", "#фай", "x.y"])
def test_terms_are_taken_as_given(store, term):
    snapshot = write(store, [passage(0, f"{term} pad"), passage(1, "a b c x y фай 日 pad")])
    assert ids(snapshot.lexical([term], DOCS, 5)) == [0]


def test_a_selection_narrows_both_kinds_of_search(store):
    vector = unit(1, 0)
    snapshot = write(
        store,
        [
            passage(0, "word", "packages/a/x.md", vector=vector),
            passage(1, "word", "packages/a/deep/y.md", role=Role.TEST, vector=vector),
            passage(2, "word", "packages/ab/x.md", vector=vector),
            passage(3, "word", "packages/a/x.py", Corpus.CODE, vector=vector),
            passage(4, "word", "Packages/a/x.md", vector=vector),
        ],
        dimensions=2,
    )
    for selection, expected in [
        (DOCS, [0, 1, 2, 4]),
        (Selection(Corpus.CODE), [3]),
        (Selection(Corpus.DOCS, path="packages/a"), [0, 1]),
        (Selection(Corpus.DOCS, path="packages/a/x.md"), [0]),
        (Selection(Corpus.DOCS, path="packages/*"), []),
        (Selection(Corpus.DOCS, among=("packages/a/x.md", "Packages/a/x.md", "absent")), [0, 4]),
        (Selection(Corpus.DOCS, frozenset({Role.TEST})), [1]),
    ]:
        assert sorted(ids(snapshot.lexical(["word"], selection, 10))) == expected
        assert sorted(ids(snapshot.nearest(vector, selection, 10))) == expected


def test_nearest_ranks_by_cosine_and_leaves_out_passages_without_a_vector(store):
    vectors = [unit(0, 1), None, unit(1, 0), unit(1, 1), unit(-1, 0)]
    passages = [passage(n, "x", vector=vector) for n, vector in enumerate(vectors)]
    snapshot = write(store, passages, dimensions=2)
    hits = snapshot.nearest(unit(1, 0), DOCS, 10)
    assert ids(hits) == [2, 3, 0, 4]
    assert [hit.score for hit in hits] == pytest.approx([1, math.sqrt(0.5), 0, -1], abs=1e-5)
    assert ids(snapshot.nearest(unit(1, 0), DOCS, 2)) == [2, 3]
    stored = snapshot.vectors()
    assert set(stored) == {"key0", "key2", "key3", "key4"}
    assert stored["key3"] == pytest.approx(vectors[3])


def test_several_searches_at_once_give_what_each_gives_alone(store):
    passages = [passage(n, f"x t{n % 3}", f"{n // 15}/a.md", vector=unit(1, n)) for n in range(30)]
    snapshot = write(store, passages, dimensions=2)
    late, code = Selection(Corpus.DOCS, path="1"), Selection(Corpus.CODE)
    requests = [
        Lexical(["t1"], DOCS, 20),
        Lexical(["absent"], DOCS, 5),
        Nearest(unit(1, 0), late, 3),
        Nearest(unit(1, 0), code, 3),
        Lexical(["t2"], late, 20),
    ]
    expected = [list(range(1, 30, 3)), [], [15, 16, 17], [], [17, 20, 23, 26, 29]]
    assert list(map(ids, snapshot.search(requests))) == expected
    assert snapshot.search([]) == []


def test_a_term_is_held_by_its_own_corpus(store):
    snapshot = write(store, [passage(0, "alpha")])
    assert snapshot.lexical(["alpha"], Selection(Corpus.DOCS), 1)
    assert not snapshot.lexical(["alph"], Selection(Corpus.DOCS), 1)
    assert not snapshot.lexical(["alpha"], Selection(Corpus.CODE), 1)


def test_a_keyword_snapshot_has_no_vectors(store):
    snapshot = write(store, [passage(0, "x")])
    assert snapshot.nearest(unit(1, 0), DOCS, 5) == []
    assert snapshot.vectors() == {}


def test_snapshots_share_nothing_and_may_differ_in_dimensions(store):
    first = write(store, [passage(0, "one", vector=unit(1, 0))], dimensions=2)
    second = write(store, [passage(0, "two", vector=unit(1, 0, 0))], dimensions=3)
    assert first.lexical(["two"], DOCS, 5) == []
    assert [hit.passage.text for hit in second.nearest(unit(1, 0, 0), DOCS, 5)] == ["two"]


def test_a_deactivated_snapshot_wakes_on_the_next_read(store):
    snapshot = write(store, [passage(0, "x")])
    store.deactivate(snapshot.manifest.name)
    assert snapshot.manifest.name in store.names()
    assert ids(snapshot.lexical(["x"], DOCS, 5)) == [0]


def test_many_threads_read_one_snapshot(store):
    snapshot = write(store, [passage(n, f"t{n}") for n in range(40)])
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda n: ids(snapshot.lexical([f"t{n}"], DOCS, 5)), range(40))
    assert list(found) == [[n] for n in range(40)]


def test_a_newer_format_is_refused_by_name(store):
    with pytest.raises(NewerFormat, match=r"format 99.*Upgrade"):
        write(store, format=99)


def test_a_name_is_not_given_to_two_writers(store):
    name = secrets.token_hex(8)
    store.create(name)
    with pytest.raises(StoreUnavailable):
        store.create(name)


@pytest.mark.parametrize("name", ["", "../up", "a b", "x" * 65, "never-written"])
def test_an_unknown_or_impossible_name_is_missing(store, name):
    with pytest.raises(SnapshotMissing):
        store.open(name)


def test_an_absent_snapshot_can_be_deleted_and_deactivated(store):
    name = secrets.token_hex(8)
    for _ in ("in a new store", "beside another snapshot"):
        store.deactivate(name)
        store.delete(name)
        assert name not in store.names()
        write(store)


def test_an_empty_snapshot_answers_with_nothing(store):
    snapshot = write(store)
    assert snapshot.files() == []
    assert snapshot.lexical(["x"], DOCS, 5) == []
    assert snapshot.nearest(unit(1, 0), DOCS, 5) == []


def test_text_that_does_not_compress_comes_back_exactly(store):
    text = random.Random(0).randbytes(4_500_000).hex()
    snapshot = write(store, files=[(FileEntry("noise.txt", FileKind.DATA), text)])
    assert snapshot.read("noise.txt") == text


@pytest.mark.parametrize(
    "text", ["", "a\0b\x1c\ufeff\u2028\r\n", '\\u0041 "\\', "2024-01-01T00:00:00Z", "null"]
)
def test_text_is_never_interpreted(store, text):
    entry = FileEntry("a.md", FileKind.DOCS, detail=text)
    passage = Passage(0, "a.md", Corpus.DOCS, Role.MAIN, 0, 1, 1, text, (text,), (text,))
    snapshot = write(store, [IndexedPassage(passage, ["x"])], [(entry, text)])
    assert snapshot.files() == [entry]
    assert snapshot.read("a.md") == text
    assert snapshot.lexical(["x"], DOCS, 1)[0].passage == passage


def test_paths_that_differ_by_white_space_or_escapes_stay_apart(store):
    folders = ["a", "a ", " a", "a\n", "a\xa0", "a%20", "a?", " "]
    snapshot = write(
        store,
        [passage(n, "word", f"{folder}/x.md") for n, folder in enumerate(folders)],
        [(FileEntry(folder, FileKind.DOCS), folder) for folder in folders],
    )
    for number, folder in enumerate(folders):
        assert ids(snapshot.lexical(["word"], Selection(Corpus.DOCS, path=folder), 9)) == [number]
        assert snapshot.read(folder) == folder


def test_a_selection_without_roles_holds_nothing(store):
    snapshot = write(store, [passage(0, "x", vector=unit(1, 0))], dimensions=2)
    nothing = Selection(Corpus.DOCS, frozenset())
    assert snapshot.lexical(["x"], nothing, 5) == []
    assert snapshot.nearest(unit(1, 0), nothing, 5) == []


def test_a_passage_without_terms_is_found_by_its_vector(store):
    snapshot = write(store, [passage(0, "", vector=unit(1, 0))], dimensions=2)
    assert snapshot.lexical(["x"], DOCS, 5) == []
    assert ids(snapshot.nearest(unit(1, 0), DOCS, 5)) == [0]


def test_a_selection_applies_before_the_limit(store):
    passages = [passage(n, "x x", vector=unit(1, 0)) for n in range(60)]
    passages.append(passage(60, "x y z", "far/b.md", vector=unit(0, 1)))
    snapshot = write(store, passages, dimensions=2)
    far = Selection(Corpus.DOCS, path="far")
    assert ids(snapshot.lexical(["x"], far, 1)) == [60]
    assert ids(snapshot.nearest(unit(1, 0), far, 1)) == [60]


def test_a_score_depends_on_its_corpus_and_on_nothing_else(store):
    docs = [passage(0, "a a b", "in/x.md"), passage(1, "a c", "out/x.md"), passage(2, "d")]
    code = [passage(n, "a b b b e", "x.py", Corpus.CODE) for n in range(3, 40)]
    snapshot = write(store, docs + code, [(FileEntry("x.py", FileKind.CODE), "text")])
    damping = 1.2 * (0.25 + 0.75 * 3 / 2)
    expected = math.log(1 + 1.5 / 2.5) * 2 / (2 + damping) + math.log(1 + 2.5 / 1.5) / (1 + damping)
    for terms, selection in [
        (["a", "b"], DOCS),
        (["a", "b", "a", "e"], DOCS),
        (["a", "b"], Selection(Corpus.DOCS, path="in")),
    ]:
        assert snapshot.lexical(terms, selection, 1)[0].score == pytest.approx(expected)


def test_a_limit_may_exceed_a_thousand(store):
    passages = [passage(n, "x", vector=unit(1, n / 100)) for n in range(1100)]
    snapshot = write(store, passages, dimensions=2)
    assert ids(snapshot.lexical(["x"], DOCS, 20_000)) == list(range(1100))
    assert sorted(ids(snapshot.nearest(unit(1, 0), DOCS, 20_000))) == list(range(1100))
    assert len(snapshot.vectors()) == 1100


def held_by(found, *terms):
    return [bool(bits) for bits in probe(found.table, np.zeros(1, np.int64), terms)[0]]


def test_a_filter_holds_the_terms_of_its_own_corpus(store):
    passages = [passage(0, "alpha größe"), passage(1, "beta", corpus=Corpus.CODE)]
    name = write(store, passages, languages=("de", "en")).manifest.name
    empty = write(store).manifest.name
    store.deactivate(name)

    docs, code = (store.filters([name, empty, "absent", "../odd"], corpus) for corpus in Corpus)

    assert docs.keys() == code.keys() == {name, empty}
    assert held_by(docs[name], "alpha", "größe", "beta") == [True, True, False]
    assert held_by(code[name], "alpha", "größe", "beta") == [False, False, True]
    assert held_by(docs[empty], "alpha") == [False]
    assert (docs[name].passages, docs[name].languages) == (1, ("de", "en"))


def test_a_filter_lasts_as_long_as_its_snapshot_however_large(store):
    assert store.filters(["absent"], Corpus.DOCS) == store.filters([], Corpus.DOCS) == {}
    unfinished = secrets.token_hex(8)
    store.create(unfinished).add_passages([passage(0, "alpha")])
    terms = [f"t{number}" for number in range(80_000)]
    large = write(store, [passage(0, " ".join(terms))]).manifest.name
    small = write(store, [passage(0, "alpha")]).manifest.name
    names = [unfinished, large, small]
    assert all(held_by(store.filters(names, Corpus.DOCS)[large], *terms))

    store.delete(large)

    assert [list(store.filters(names, corpus)) for corpus in Corpus] == [[small], [small]]
