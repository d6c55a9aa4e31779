"""Examples for the matcher that look as pairs will in use, when its memory does not hold their answer."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from annotator.products.memory import Neighbours
from annotator.products.noise import damaged, variants
from annotator.products.pair_features import TEXT_FIELDS, PairStatistics, TrainingSet
from annotator.products.vectors import Floats, Integers

_ROUNDS, _FOLDS = 3, 10
_HARD_NEGATIVES = 2  # for each offer
_WHOLE_PRODUCT = 3  # smaller clusters are often only pieces of one product
_VARIED_MATCHES, _REPEATED_OFFERS, _NEW_OFFERS = 0.3, 0.1, 0.15
_NEW_IF_GIVEN, _NEW_IF_MADE = 0.3, 0.9  # shares of pairs whose products are forgotten
_DAMAGED_IF_KNOWN, _DAMAGED_IF_NEW = 0.4, 0.12


class Augmentation:
    """Iterates over batches of features, labels, and the numbers of the pairs that they come from.

    The given pairs come first, unaltered. A pair is a row of two offers and a label.
    """

    def __init__(self, known: TrainingSet) -> None:
        self._known, self._offers, self._pairs = known, known.offers, known.pairs
        self._chance, self._memory = np.random.default_rng(0), known.statistics().memory

    def __iter__(self) -> Iterator[tuple[Floats, Integers, Integers]]:
        known, given = self._known, self._known.prepare(self._offers)
        for held in self._folds(len(self._pairs)):
            # An offer that only the held pairs have is forgotten, for in use it would be new.
            rows, members = self._pairs[held, :2], np.unique(np.delete(self._pairs, held, axis=0)[:, :2])
            near = [given.neighbours[side] for side in rows.T]
            near = [each.without(~np.isin(each.offers, members)) for each in near]
            yield (
                known.features(given, known.statistics(held, members), rows, near),
                self._pairs[held, 2],
                held,
            )
        hard = self._hard_negatives(given.neighbours)
        for seed in range(_ROUNDS):
            offers, origins, made = self._altered(seed)
            # One round has only text: labels may come from identifiers, and later offers may lack columns.
            prepared = known.prepare(offers if seed else offers.select(TEXT_FIELDS))
            pairs = np.vstack([self._pairs, hard, made])
            for held in self._folds(len(pairs)):
                statistics, rows, near = self._hide(held, pairs[held, :2], origins, prepared.neighbours)
                yield known.features(prepared, statistics, rows, near), pairs[held, 2], held

    def _folds(self, count: int) -> list[Integers]:
        return np.array_split(self._chance.permutation(count), _FOLDS)

    def _hard_negatives(self, near: Neighbours) -> Integers:
        """Each offer with the most similar offers of other products; given negatives are mostly easier."""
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
        # Without these, all near copies would be variants.
        repeated = every[self._draw(len(every), _REPEATED_OFFERS)]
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
    ) -> tuple[PairStatistics, Integers, list[Neighbours]]:
        """Forget the held pairs, some offers and some products, and damage one offer of some pairs."""
        count, products, given = self._offers.height, self._memory.products, held < len(self._pairs)
        new_offer = self._draw(count, _NEW_OFFERS)
        statistics = self._known.statistics(held[given], np.flatnonzero(~new_offer))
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
        return statistics, rows, near

    def _draw(self, count: int, share: float | Floats) -> np.ndarray:
        return self._chance.random(count) < share


def _labelled(left: Integers, right: Integers, label: int) -> Integers:
    return np.column_stack([left, right, np.full(len(left), label)])
