import zlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gitmcp.stores.term_filter import GROUPS, TermFilter, TermFilterBuilder, probe

CORPORA = st.lists(st.lists(st.text(min_size=1, max_size=6), max_size=12), max_size=40)


def built(passages, languages=("en",)):
    builder = TermFilterBuilder()
    for terms in passages:
        builder.add(terms)
    return builder.finish(languages)


def bits_in(filters, terms):
    starts = np.cumsum([0, *(len(each.table) for each in filters[:-1])])
    return probe(np.concatenate([each.table for each in filters]), starts, terms)


@given(st.lists(CORPORA, min_size=1, max_size=4))
def test_every_term_is_found_in_its_group_whatever_lies_beside_its_filter(corpora):
    filters = [TermFilter.parse(built(passages).dump()) for passages in corpora]
    terms = sorted({term for passages in corpora for each in passages for term in each})

    together = bits_in(filters, terms)

    for passages, own, row in zip(corpora, filters, together, strict=True):
        assert own.passages == len(passages)
        assert (bits_in([own], terms)[0] == row).all()
        for number, held in enumerate(passages):
            assert all(row[terms.index(term)] >> number % GROUPS & 1 for term in held)


def test_a_filter_is_small_and_seldom_wrong():
    words = [f"word{number}" for number in range(20_000)]
    large = built([word] for word in words)

    assert len(large.dump()) < 4.6 * len(words)
    assert (np.bitwise_count(bits_in([large], words)) == 1).mean() > 0.999
    assert bits_in([large], [f"other{n}" for n in range(100_000)]).astype(bool).mean() < 1 / 4000


@given(st.data())
def test_damage_is_noticed(data):
    stored = bytearray(built([["alpha", "beta"], ["gamma"]]).dump())
    place = data.draw(st.integers(0, len(stored) - 1))
    assert TermFilter.parse(bytes(stored[:place])) is None
    stored[place] ^= data.draw(st.integers(1, 255))
    assert TermFilter.parse(bytes(stored)) is None


@given(st.lists(st.integers(0, 8), max_size=8), st.binary(max_size=2))
def test_a_table_that_points_outside_itself_is_refused_despite_its_checksum(table, rest):
    content = TermFilter(np.array(table, np.uint32), 1, ()).dump()[:-4] + rest

    if parsed := TermFilter.parse(content + zlib.crc32(content).to_bytes(4, "little")):
        bits_in([parsed], [f"word{number}" for number in range(50)])
