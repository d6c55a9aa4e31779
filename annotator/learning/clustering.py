"""From the odds of pairs to clusters, by average linkage."""

from collections import defaultdict
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from annotator.arrays import Bools, Floats, Ints, factorize, maxima, pack, unpack

# In log odds.
_UNLIKE = -4.0  # no pair counts as less, not even one that was never judged
_GROUPS_APART = 1.4  # two groups are less likely one thing than a lone item is to join either

_PARTNERS = 24  # an item is judged against no more, so a large cluster has not all its pairs


class Clusters(NamedTuple):
    cluster: Ints  # numbered in the order of their first members
    confidence: Floats  # that an item belongs with the rest of its cluster or, if alone, with no other


def cluster(count: int, left: Ints, right: Ints, probability: Floats) -> Clusters:
    """Two clusters merge while the pairs between them are likely on average. Each pair is given once."""
    probability = probability.astype(np.float64).clip(1e-12, 1 - 1e-12)
    tree = Dendrogram.of(count, left, right, np.log(probability / (1 - probability)))
    home = tree.cut(tree.odds > _GROUPS_APART * tree.joins_groups)
    return Clusters(home, _confidence(home, left, right, probability))


class Dendrogram(NamedTuple):
    """Its nodes are the items, and then the merges in their order."""

    items: int
    parent: Ints  # a root is its own
    odds: Floats  # on average, between the two clusters that merged; -inf for an item
    outside: Floats  # the odds of the best pair that leaves it
    joins_groups: Bools  # neither of the two was a single item

    @classmethod
    def of(cls, items: int, left: Ints, right: Ints, odds: Floats) -> "Dendrogram":
        """The likeliest two clusters merge, for as long as their log odds are above 0."""
        contested = np.zeros(items, bool)
        contested[left[odds > 0]] = contested[right[odds > 0]] = True
        kept = contested[left] & contested[right] & (odds > _UNLIKE)
        partners = np.bincount(np.append(left[kept], right[kept]), minlength=items)
        # Most duplicates are pairs that nothing else comes near, and need no queue.
        lone = np.flatnonzero(kept & (partners[left] + partners[right] == 2))
        kept[lone], homes = False, np.arange(items + len(lone))
        homes[left[lone]] = homes[right[lone]] = homes[items:]
        # The sum of two clusters' pairs, and the best of them; both counted from `_UNLIKE`.
        between: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
        queue = []
        for one, other, own in zip(*(each[kept].tolist() for each in (left, right, odds)), strict=True):
            between[one][other] = between[other][one] = (own - _UNLIKE,) * 2
            queue += [(-own, one, other)] * (own > 0)
        heapify(queue)
        parent, size = homes.tolist(), [1] * items + [2] * len(lone)
        heights, outside = [-np.inf] * items + odds[lone].tolist(), [0.0] * items + [_UNLIKE] * len(lone)
        joins_groups = [False] * len(parent)
        while queue:
            negated, one, other = heappop(queue)
            if parent[one] != one or parent[other] != other:
                continue
            node = parent[one] = parent[other] = len(parent)
            parent.append(node)
            size.append(size[one] + size[other])
            heights.append(-negated)
            joins_groups.append(min(size[one], size[other]) > 1)
            for part in (one, other):
                for third, (total, best) in between.pop(part).items():
                    del between[third][part]
                    if third not in (one, other):
                        so_far, best_so_far = between[node].get(third, (0, 0))
                        between[node][third] = between[third][node] = total + so_far, max(best, best_so_far)
            outside.append(_UNLIKE + max((best for _, best in between[node].values()), default=0))
            for third, (total, _) in between[node].items():
                judged = min(size[node] * size[third], _PARTNERS * (size[node] + size[third]) / 2)
                if (mean := _UNLIKE + total / judged) > 0:
                    heappush(queue, (-mean, third, node))
        return cls(items, np.array(parent), np.array(heights), np.array(outside), np.array(joins_groups))

    def highest_above(self, values: Floats) -> Floats:
        """For each item, the highest of the nodes' values on the way to its root."""
        above = self.parent
        while (above != above[above]).any():
            values, above = np.maximum(values, values[above]), above[above]
        return np.maximum(values, values[above])[: self.items]

    def cut(self, accepted: Bools) -> Ints:
        """Each item's cluster: the largest accepted node that holds it."""
        nodes = np.arange(len(accepted))
        home = self.highest_above(np.where(accepted | (nodes < self.items), nodes, 0.0))
        _, first, cluster = np.unique(home, return_index=True, return_inverse=True)
        return factorize(first[cluster])[1]


def _confidence(cluster: Ints, left: Ints, right: Ints, probability: Floats) -> Floats:
    """An item chooses among its own cluster, the best other one, and being alone."""
    count, sizes = len(cluster), np.bincount(cluster)
    item, partner = np.append(left, right), np.append(right, left)
    options, option = factorize(pack(item, cluster[partner]))
    item, offered = unpack(options)
    is_own = cluster[item] == offered
    judged = np.maximum(np.minimum(sizes[offered] - is_own, _PARTNERS), np.bincount(option))
    likely = (np.bincount(option, np.tile(probability, 2)) / judged).clip(max=1 - 1e-4)
    own, rival = (maxima(item, likely / (1 - likely) * each, count) for each in (is_own, ~is_own))
    return np.where(sizes[cluster] > 1, own / (1 + own + rival), 1 / (1 + rival))
