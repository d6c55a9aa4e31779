"""From the probabilities of pairs to clusters, by average linkage."""

from collections import defaultdict
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from annotator.arrays import Floats, Ints, factorize, maxima, sums

_LIKELY = 0.5


class Clusters(NamedTuple):
    cluster: Ints  # numbered in the order of their first members
    confidence: Floats  # that an item belongs with the rest of its cluster or, if alone, with no other


def cluster(count: int, left: Ints, right: Ints, probability: Floats) -> Clusters:
    """Two clusters merge while the judged pairs between them are likely on average, the likeliest first."""
    home = np.arange(count)
    contested = np.zeros(count, bool)
    contested[left[probability > _LIKELY]] = contested[right[probability > _LIKELY]] = True
    kept = contested[left] & contested[right]
    between: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)  # the sum and number of their pairs
    queue = []
    for one, other, chance in zip(*(each[kept].tolist() for each in (left, right, probability)), strict=True):
        between[one][other] = between[other][one] = (chance, 1)
        queue += [(-chance, one, other)] * (chance > _LIKELY)
    heapify(queue)
    while queue:
        negated, one, other = heappop(queue)
        total, pairs = between[one].get(other, (0.0, 1))
        if total / pairs != -negated:  # either has merged since
            continue
        one, other = min(one, other), max(one, other)
        home[other] = one
        for third, (total, pairs) in between.pop(other).items():
            del between[third][other]
            if third != one:
                earlier_total, earlier_pairs = between[one].get(third, (0.0, 0))
                total, pairs = between[one][third] = between[third][one] = (
                    total + earlier_total,
                    pairs + earlier_pairs,
                )
                if total > _LIKELY * pairs:
                    heappush(queue, (-(total / pairs), one, third))
    while (home != home[home]).any():
        home = home[home]
    return Clusters(factorize(home)[1], _confidence(home, left, right, probability))


def _confidence(home: Ints, left: Ints, right: Ints, probability: Floats) -> Floats:
    item, both, count = np.append(left, right), np.tile(probability, 2), len(home)
    inside = np.tile(home[left] == home[right], 2)
    pairs, outside = np.bincount(item, inside, count), maxima(item, both * ~inside, count)
    return np.where(pairs > 0, sums(item, both * inside, count) / np.maximum(pairs, 1), 1 - outside)
