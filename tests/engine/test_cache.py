from types import SimpleNamespace

import numpy as np

from workbench.engine.cache import BUDGET_BYTES, Cache, Share, SplitCache, size_of


def test_the_cache_keeps_to_its_limit_by_dropping_the_least_recently_used():
    cache = Cache(25_000)
    for key in "abc":
        cache.put(key, np.zeros(1000))
    cache.get("a")
    cache.put("d", np.zeros(1000))
    assert [cache.get(key) is not None for key in "abcd"] == [True, False, True, True]


def test_the_shares_make_up_the_budget():
    assert 0.999 * BUDGET_BYTES < sum(Share.__members__.values()) <= BUDGET_BYTES


def test_arrays_count_once_wherever_a_plug_in_keeps_them():
    shared = np.zeros(10**6, np.uint8)
    model = SimpleNamespace(bases={"low": shared, "high": [shared, np.zeros(10**6, np.uint8)]}, library=np)
    model.itself = model
    assert 2 * 10**6 < size_of(model) < 2.01 * 10**6


def test_a_split_cache_keeps_to_one_limit_and_spares_the_latest_value_of_each_owner():
    cache = SplitCache(100_000)
    cache["idle"].put("fit", np.zeros(1000))
    for owner in "abc":
        for value in range(50):
            cache[owner].put(value, np.zeros(1000))
    assert cache["idle"].get("fit") is not None
    assert all(cache[owner].get(49) is not None for owner in "abc")
    assert sum(cache[owner].used_bytes for owner in ("idle", *"abc")) <= 100_000
