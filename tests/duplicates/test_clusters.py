import random
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.learning.clustering import cluster
from annotator.pipeline.calibration.pairs import pair_probabilities
from annotator.pipeline.duplicates import find_clusters
from annotator.tables.table import from_rows


def word(chance):
    return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(3)).title()


def customers(chance, count):
    given_names, surnames, towns = ([word(chance) for _ in range(n)] for n in (30, 60, 12))
    return [
        [
            f"{chance.choice(given_names)} {chance.choice(surnames)}",
            f"{chance.randrange(1, 200)} {word(chance)} Road",
            chance.choice(towns),
            f"0{chance.randrange(10**9, 10**10)}",
        ]
        for _ in range(count)
    ]


def retyped(chance, row):
    row, (slip, gap) = list(row), chance.sample(range(len(row)), 2)
    at = chance.randrange(1, len(row[slip]))
    row[slip] = row[slip][:at] + row[slip][at + 1 :]
    row[gap] = row[gap] if gap == 0 else ""
    return row


def pairs_within(clusters):
    return {pair for pair in combinations(range(len(clusters)), 2) if clusters[pair[0]] == clusters[pair[1]]}


@pytest.mark.parametrize(("count", "copies"), [(300, 0), (300, 8), (150, 100), (40, 260)])
def test_retyped_customers_are_found_however_many_there_are_and_namesakes_are_not(count, copies):
    chance = random.Random(copies)
    rows = customers(chance, count)
    truth = [*range(count), *chance.choices(range(count), k=copies)]
    rows += [retyped(chance, rows[each]) for each in truth[count:]]
    found = find_clusters(from_rows("t", ["Name", "Street", "Town", "Phone"], rows))
    made, wanted = pairs_within(found.cluster), pairs_within(truth)
    assert len(made ^ wanted) <= 0.1 * len(wanted)
    wrong = {row for pair in made - wanted for row in pair}
    assert all(found.confidence[row] < 0.9 for row in wrong)


def test_a_catalogue_of_variants_has_no_duplicates():
    sizes = product(range(4, 13), range(4, 21), ("brass", "steel"))
    rows = [[f"Hex screw M{width} x {length} {metal}"] for width, length, metal in sizes]
    assert find_clusters(from_rows("t", ["Article"], rows)).cluster.tolist() == list(range(len(rows)))


def test_a_doubtful_pair_counts_only_in_a_table_with_many_duplicates():
    def doubtful(others):
        left = np.arange(0, 400, 2)
        return pair_probabilities(400, left, left + 1, np.append(0.0, [others] * 199))[0]

    assert doubtful(-8) < 0.5 < doubtful(8)


def test_look_alikes_that_do_not_stand_out_are_no_sign_of_duplicates():
    left = np.arange(399)
    assert pair_probabilities(400, left, left + 1, np.zeros(399)).max() < 0.5


def test_a_vague_row_does_not_chain_unlike_ones_and_is_in_doubt():
    found = cluster(3, np.array([0, 1]), np.array([1, 2]), np.array([0.94, 0.95]))
    assert found.cluster.tolist() == [0, 1, 1]
    assert found.confidence[1] < 0.6


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=2, max_size=40))
def test_consistent_pairs_give_their_clusters(truth):
    left, right = np.array(list(combinations(range(len(truth)), 2))).T
    found = cluster(len(truth), left, right, np.where(np.take(truth, left) == np.take(truth, right), 0.97, 0))
    assert found.cluster.tolist() == [list(dict.fromkeys(truth)).index(each) for each in truth]
    assert found.confidence.min() > 0.9
