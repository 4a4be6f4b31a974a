import random
from collections import Counter

import pytest

from gitmcp.errors import StoreUnavailable
from gitmcp.indexing.task import pointer_to
from gitmcp.search import filter_cache
from gitmcp.search.filter_cache import FilterCache
from gitmcp.search.shortlist import shortlist
from gitmcp.snapshot import Corpus
from gitmcp.stores.term_filter import TermFilterBuilder
from gitmcp.text import tokenizer
from support.passages import manifest


class Tenant:
    """Its snapshots, and a store that has only their filters."""

    def __init__(self, repositories=100, **options):
        self.snapshots, self.stored, self.reads, self.is_down = {}, {}, Counter(), False
        self.cache = FilterCache(self, **options)
        for number in range(repositories):
            self.add(f"r{number}", "the service is deployed", f"owned by team{number}")

    def add(self, name, *passages, language="en", keywords=""):
        builder = TermFilterBuilder()
        for text in passages:
            builder.add(tokenizer.terms(text, language))
        self.stored[name] = builder.finish([language])
        self.snapshots[name] = pointer_to(manifest(name)).model_copy(update={"keywords": keywords})

    def filters(self, names, corpus):
        self.reads.update(names)
        if self.is_down:
            raise StoreUnavailable("down")
        return {name: self.stored[name] for name in names if name in self.stored}

    def ask(self, *phrasings, limit=4, named=(), among=None):
        visible = {name: self.snapshots[name] for name in among or self.snapshots}
        return shortlist(self.cache, visible, phrasings, Corpus.DOCS, limit, named)


def test_words_in_one_passage_outweigh_the_same_words_apart():
    tenant = Tenant()
    for number in range(20):
        tenant.add(f"apart{number}", "refunds", "need approval", "above a limit")
    tenant.add("together", "hats", "refunds above a limit need approval", "scarves")

    listed = tenant.ask("refund approval limit")

    assert (listed.chosen[0], listed.also_matching) == ("together", [])


def test_large_manuals_do_not_crowd_out_a_sentence_nor_sentences_a_manual():
    tenant = Tenant()
    for number in range(10):
        tenant.add(f"large{number}", *["refund", "approval", "limit", "cookie", "other"] * 200)
        tenant.add(f"small{number}", "a cookie jar")
    tenant.add("sentence", "refund approval limit")
    tenant.add("manual", *["cookie jar"] * 1000)

    assert "sentence" in tenant.ask("refund approval limit").chosen
    assert "manual" in tenant.ask("cookie jar").chosen


def test_another_phrasing_or_language_finds_what_the_query_does_not():
    tenant = Tenant()
    tenant.add("shop", "an abandoned cart is emptied")
    tenant.add("laden", "in alten Häusern", language="de")

    assert tenant.ask("basket").chosen == ["r0", "r1", "r2", "r3"]
    assert tenant.ask("basket", "cart").chosen[0] == "shop"
    assert tenant.ask("Häuser").chosen[0] == "laden"


def test_names_come_first_but_leave_room_and_the_rest_are_counted():
    tenant = Tenant()

    assert tenant.ask("deployed", named={"r50"}).chosen[0] == "r50"
    assert len(tenant.ask("deployed").also_matching) == 96
    assert "r77" in tenant.ask("team77", named={f"r{number}" for number in range(9)}).chosen


@pytest.mark.parametrize("query", ["?", "the", " ".join(f"w{n}" for n in range(400))])
def test_any_query_gets_a_full_list(query):
    assert len(Tenant().ask(query).chosen) == 4


def test_hidden_repositories_have_no_effect():
    alone, shared = Tenant(), Tenant()
    for tenant in alone, shared:
        tenant.add("a", "apples"), tenant.add("b", "pears")
    for number in range(50):
        shared.add(f"hidden{number}", "apples")
    shared.ask("apples")

    assert shared.ask("apples pears", among=alone.snapshots) == alone.ask("apples pears")


def test_keywords_stand_in_until_a_filter_turns_up(monkeypatch):
    tenant = Tenant()
    tenant.add("old", "kettles are descaled with vinegar", keywords="kettle")
    late = tenant.stored.pop("old")

    listed = tenant.ask("kettles")
    assert (listed.chosen[0], listed.unfiltered) == ("old", 1)

    tenant.stored["old"] = late
    assert "old" not in tenant.ask("vinegar").chosen
    monkeypatch.setattr(filter_cache, "_RETRY_SECONDS", -1)
    assert tenant.ask("vinegar").chosen[0] == "old"


def test_an_outage_is_met_once_a_search_and_not_remembered():
    tenant = Tenant(200)
    tenant.is_down = True
    assert tenant.ask("team150").unfiltered == 200
    assert len(tenant.reads) < 200

    tenant.is_down = False
    assert tenant.ask("team150").chosen[0] == "r150"


def test_filters_are_read_once_until_they_are_let_go():
    tenant = Tenant()
    tenant.ask("team1"), tenant.ask("team2")
    tenant.cache.retain(set(tenant.snapshots) - {"r5"})
    tenant.ask("team3")

    assert tenant.reads == Counter([*tenant.snapshots, "r5"])


def test_a_tenant_too_large_for_the_cache_reads_only_the_excess_again():
    tenant = Tenant(300, capacity=6000)
    tenant.ask("team1")
    tenant.reads.clear()

    assert tenant.ask("team299").chosen[0] == "r299"
    assert 100 < len(tenant.reads) < 200


@pytest.mark.parametrize("capacity", [0, 500, 3000, 100_000])
def test_the_size_and_history_of_the_cache_change_no_result(capacity):
    chance, tenant = random.Random(capacity), Tenant(150, capacity=capacity)
    for _ in range(60):
        among = chance.sample(list(tenant.snapshots), chance.randint(5, 150))
        query = f"deployed team{chance.randrange(150)} team{chance.randrange(150)}"
        fresh = shortlist(
            FilterCache(tenant), {n: tenant.snapshots[n] for n in among}, [query], Corpus.DOCS, 4
        )
        assert tenant.ask(query, among=among) == fresh
        tenant.cache.retain(set(chance.sample(among, chance.randint(0, len(among)))))
