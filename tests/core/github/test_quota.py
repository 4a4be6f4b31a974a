"""The rules by which tenants share one quota."""

import math

from hypothesis import given
from hypothesis import strategies as st

from gitmcp.github.quota import Quota

HOUR = 3600
TENANTS = st.sampled_from("abcd")
SHARES = st.dictionaries(TENANTS, st.integers(0, 5), min_size=1)
LIMITS = st.integers(1, 200)
# A pause, then a tenant's run of requests, which may be upkeep.
BURSTS = st.lists(
    st.tuples(st.integers(0, 400), TENANTS, st.integers(1, 200), st.booleans()), max_size=8
)


def fresh(limit, remaining=None):
    quota = Quota()
    quota.correct(limit, limit if remaining is None else remaining, HOUR)
    return quota


def take(quota, tenant, shares, now=0, most=1000, declared=False):
    return sum(quota.spend(tenant, shares, now, declared=declared) is None for _ in range(most))


def play(quota, shares, bursts):
    now = taken = 0
    for pause, tenant, count, declared in bursts:
        now += pause
        taken += take(quota, tenant, shares, now, count, declared)
    return now, taken


@given(LIMITS, SHARES, BURSTS)
def test_a_window_never_gives_more_than_its_limit(limit, shares, bursts):
    quota = fresh(limit)
    _, taken = play(quota, shares, bursts)

    assert taken == limit - quota.remaining == sum(quota.used.values()) <= limit


@given(LIMITS, SHARES, BURSTS)
def test_whatever_others_do_a_tenant_keeps_the_share_that_has_not_lapsed(limit, shares, bursts):
    quota, idle = fresh(limit), min(shares)
    now, _ = play(quota, shares, [burst for burst in bursts if burst[1] != idle])

    share = (limit - limit // 10) * shares[idle] // (sum(shares.values()) or 1)
    assert take(quota, idle, shares, now, limit) >= math.floor(share * (1 - now / HOUR))


@given(LIMITS, SHARES, BURSTS, TENANTS)
def test_only_upkeep_can_spend_the_reserve(limit, shares, bursts, tenant):
    quota = fresh(limit)
    now, _ = play(quota, shares, [(*burst[:3], False) for burst in bursts])

    assert take(quota, tenant, shares, now, limit, declared=True) >= limit // 10


@given(LIMITS, SHARES, BURSTS, TENANTS)
def test_a_refusal_names_a_later_time_within_the_window(limit, shares, bursts, tenant):
    quota = fresh(limit)
    now, _ = play(quota, shares, bursts)
    take(quota, tenant, shares, now, limit)

    assert now < quota.spend(tenant, shares, now, declared=False) <= HOUR


def test_shares_follow_their_weights():
    quota, shares = fresh(100), {"a": 2, "b": 1, "c": 0}

    assert [take(quota, tenant, shares) for tenant in "cab"] == [0, 60, 30]


def test_an_unused_share_can_be_borrowed_as_it_lapses():
    quota, shares = fresh(200), {"busy": 1, "idle": 1}

    assert [take(quota, "busy", shares, now) for now in (0, HOUR / 2, HOUR - 1)] == [90, 45, 44]


def test_what_is_spent_elsewhere_costs_each_tenant_its_part():
    quota, shares = fresh(100, remaining=50), {"a": 1, "b": 1}

    assert [take(quota, tenant, shares) for tenant in "ab"] == [20, 20]


def test_a_quota_smaller_than_the_number_of_tenants_can_still_be_used():
    assert take(fresh(10), "7", {str(number): 1 for number in range(50)}) == 9


def test_a_late_reply_does_not_bring_the_old_window_back():
    quota, shares = fresh(100), {"a": 1, "b": 1}
    assert take(quota, "a", shares, HOUR) == 45

    quota.correct(100, 0, HOUR)

    assert [take(quota, tenant, shares, HOUR) for tenant in "ab"] == [0, 45]


def test_refusals_without_a_time_wait_twice_as_long_each():
    quota, times = Quota(), [0]
    for _ in range(3):
        times.append(quota.block(times[-1], None))

    assert times == [0, 60, 180, 420]
    assert quota.spend("a", {}, 419, declared=True) == 420
