"""The array operations against plain definitions, at sizes on both sides of each change of method."""

import numpy as np
import pytest

from annotator.arrays import blocks, factorize, join, locate, pack, pick, sorting, top
from annotator.graph.storage import HashTable

pytestmark = pytest.mark.parametrize("count", [0, 1, 300, 20_000])


def draw(count, limit, seed=0):
    return np.random.default_rng(seed).integers(0, limit, count)


@pytest.mark.parametrize("limit", [5, 3000, 2**31])
def test_sorting_is_stable(count, limit):
    plain = draw(count, limit)
    for keys in (plain, np.sort(plain), pack(draw(count, 9, 1), plain), pack(plain, draw(count, 9, 1) - 1)):
        assert sorting(keys).tolist() == np.argsort(keys, kind="stable").tolist()
        values, places = factorize(keys)
        assert values.tolist() == sorted(set(keys.tolist()))
        assert values[places].tolist() == keys.tolist()


def test_locate_and_join_find_the_first_place_and_all_places(count):
    ordered, keys = np.sort(draw(count, 2 * count + 1)), draw(count + 3, 2 * count + 1, 1)
    places = {}
    for place, key in enumerate(ordered.tolist()):
        places.setdefault(key, []).append(place)
    assert locate(ordered, keys).tolist() == [places.get(key, [-1])[0] for key in keys.tolist()]
    pairs = [[at, place] for at, key in enumerate(keys.tolist()) for place in places.get(key, [])]
    assert np.transpose(join(ordered, keys)).tolist() == pairs


def test_pick_fills_gaps(count):
    assert pick(np.arange(count) + 5, np.array([-1, count - 1]), 2).tolist() == [2, count + 4 if count else 2]


def test_top_orders_scores_of_either_sign(count):
    scores = draw(count, 41) - 20.0
    assert scores[top(np.zeros(count, np.int64), scores, count)].tolist() == sorted(scores, reverse=True)


def test_blocks_cover_every_range_once(count):
    counts = draw(count, 900)
    assert np.concatenate([counts[block] for block in blocks(counts)]).tolist() == counts.tolist()


def test_a_hash_table_gives_each_hash_its_ids(count):
    hashes = np.random.default_rng(0).integers(0, 2**32, count // 4 + 9, np.uint64) << np.uint64(32)
    hashes[:2] = 0, 0xFFFFFFFF << 32
    filed = hashes[draw(count, len(hashes)) // (1 + draw(count, 3, 1))]  # in short runs and long ones
    ids = {}
    for number, each in enumerate(filed.tolist()):
        ids.setdefault(each, []).append(number)
    found = HashTable(HashTable.encode(filed, np.arange(count))).find(hashes, count)
    expected = [[at, number] for at, each in enumerate(hashes.tolist()) for number in ids.get(each, [])]
    assert np.transpose(found).tolist() == expected
