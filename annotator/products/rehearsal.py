"""Examples for the matcher that look as pairs will in use, when its memory does not hold their answer."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from annotator.products.alignment import align
from annotator.products.compare import Profiles, compare
from annotator.products.memory import Memory, Neighbours
from annotator.products.noise import damaged, variants
from annotator.products.vectors import Floats, Integers

_ROUNDS, _FOLDS = 4, 10
_HARD_NEGATIVES = 2  # for each offer
_WHOLE_PRODUCT = 3  # smaller clusters are often only pieces of one product
_VARIED_MATCHES, _REPEATED_OFFERS, _NEW_OFFERS = 0.3, 0.1, 0.15
_NEW_IF_GIVEN, _NEW_IF_MADE = 0.3, 0.9  # shares of pairs whose products are forgotten
_DAMAGED_IF_KNOWN, _DAMAGED_IF_NEW = 0.4, 0.12


def feature_matrix(
    profiles: Profiles, weights: dict[str, Floats], memory: Memory, rows: Integers, near: list[Neighbours]
) -> Floats:
    """All that the matcher sees of each pair in `rows`."""
    left, right = rows.T
    features = compare(profiles, weights, left, right) | align(profiles.texts, left, right)
    features |= memory.recall(profiles, weights, (left, right), near)
    return np.stack(list(features.values()), axis=1, dtype=np.float32)


class Rehearsal:
    """Iterates over batches of features and labels. A pair is a row of two offers and a label."""

    def __init__(self, offers: pl.DataFrame, pairs: Integers) -> None:
        self._offers, self._pairs, self._chance = offers, pairs, np.random.default_rng(0)
        self._known = Profiles.of(offers)
        self._weights = self._known.weights()
        self._memory = Memory(self._known, pairs, np.arange(offers.height))

    def __iter__(self) -> Iterator[tuple[Floats, Integers]]:
        hard = self._hard_negatives()
        for seed in range(_ROUNDS):
            offers, origins, made = self._altered(seed)
            profiles = Profiles.of(offers)
            neighbours = Neighbours.of(profiles, self._known, self._weights)
            pairs = np.vstack([self._pairs, hard, made])
            for held in np.array_split(self._chance.permutation(len(pairs)), _FOLDS):
                memory, rows, near = self._hide(held, pairs[held, :2], origins, neighbours)
                yield feature_matrix(profiles, self._weights, memory, rows, near), pairs[held, 2]

    def _hard_negatives(self) -> Integers:
        """Each offer with the most similar offers of other products; given negatives are mostly easier."""
        near = Neighbours.of(self._known, self._known, self._weights)
        left, right = np.broadcast_arrays(np.arange(self._offers.height)[:, None], near.offers)
        one, other = self._memory.products[left], self._memory.products[right]
        sure = np.minimum(self._memory.sizes[one], self._memory.sizes[other]) >= _WHOLE_PRODUCT
        differ = (
            (one != other) & (near.similarity > 0) & (sure | (self._memory.apart[one, other].toarray() > 0))
        )
        differ &= differ.cumsum(axis=1) <= _HARD_NEGATIVES
        first, second = np.unique(np.sort([left[differ], right[differ]], axis=0), axis=1)
        return _labelled(first, second, 0)

    def _altered(self, seed: int) -> tuple[pl.DataFrame, Integers, Integers]:
        """The offers, their damaged copies and some variants; the offer each came from; and pairs of them."""
        every = np.arange(self._offers.height)
        matches = self._pairs[self._pairs[:, 2] == 1, :2]
        source, partner = self._chance.permuted(matches[self._draw(len(matches), _VARIED_MATCHES)], axis=1).T
        varied = variants(self._offers[source], self._offers["title"][partner], seed)
        real = np.flatnonzero(varied["title"].is_not_null())
        against = np.where(self._draw(len(source), 0.5), source, partner)
        repeated = every[
            self._draw(len(every), _REPEATED_OFFERS)
        ]  # or else all near copies would be variants
        return (
            pl.concat([self._offers, damaged(self._offers, seed), varied[real]]),
            np.concatenate([every, every, source[real]]),
            np.vstack(
                [
                    _labelled(2 * len(every) + np.arange(len(real)), against[real], 0),
                    _labelled(repeated, repeated, 1),
                ]
            ),
        )

    def _hide(
        self, held: Integers, rows: Integers, origins: Integers, neighbours: Neighbours
    ) -> tuple[Memory, Integers, list[Neighbours]]:
        """Forget the held pairs, some offers and some products, and damage one offer of some pairs."""
        count, products, given = self._offers.height, self._memory.products, held < len(self._pairs)
        new_offer = self._draw(count, _NEW_OFFERS)
        memory = Memory(self._known, np.delete(self._pairs, held[given], axis=0), np.flatnonzero(~new_offer))
        # Products are forgotten pair by pair. Were it fold by fold, two unknown offers would mostly match.
        new = self._draw(len(held), np.where(given, _NEW_IF_GIVEN, _NEW_IF_MADE))
        forgotten = np.where(new[:, None], products[origins[rows]], -1)
        spoilt = self._draw(len(held), np.where(new, _DAMAGED_IF_NEW, _DAMAGED_IF_KNOWN))
        side = self._chance.integers(2, size=(len(held), 1)) == np.arange(2)
        rows = rows + count * (spoilt[:, None] & side & (rows < count))
        near = [
            each.without(
                new_offer[each.offers] | (products[each.offers, None] == forgotten[:, None]).any(axis=2)
            )
            for each in (neighbours[rows[:, 0]], neighbours[rows[:, 1]])
        ]
        return memory, rows, near

    def _draw(self, count: int, share: float | Floats) -> np.ndarray:
        return self._chance.random(count) < share


def _labelled(left: Integers, right: Integers, label: int) -> Integers:
    return np.column_stack([left, right, np.full(len(left), label)])
