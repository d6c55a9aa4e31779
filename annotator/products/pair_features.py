"""All that a trained matcher sees of a pair."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import logit

from annotator.arrays import Floats, Ints, locate, maxima, pick, sums
from annotator.products.columns import ColumnContent
from annotator.products.compare import Features, Profiles, batches, compare
from annotator.products.memory import Neighbours, ProductMemory
from annotator.products.records import ComparedRecords
from annotator.products.spelling import spelling_features

TEXT_FIELDS = ["title", "description", "brand", "specs"]
_IMAGINED_PAIRS = 5  # for each word, with the usual share of matches


@dataclass(frozen=True)
class PreparedOffers:
    profiles: Profiles
    records: ComparedRecords
    neighbours: Neighbours


@dataclass(frozen=True)
class PairStatistics:
    """Of some of the labelled pairs."""

    memory: ProductMemory
    word_odds: Floats  # for each word of the training titles, the log odds that it adds when left over


class TrainingSet:
    """Offers, and pairs of them as rows of left offer, right offer and label."""

    def __init__(self, offers: pl.DataFrame, pairs: Ints, kinds: dict[str, ColumnContent]) -> None:
        self.offers, self.pairs, self.kinds = offers, pairs, kinds
        self.profiles = Profiles.of(offers)
        self.weights = self.profiles.weights()
        self._records = ComparedRecords(offers, kinds)
        parts = [self._records.compare(*pairs[rows, :2].T).left_over for rows in batches(len(pairs))]
        self._left_over = sparse.vstack(parts, "csr")

    def prepare(self, offers: pl.DataFrame) -> PreparedOffers:
        """Columns that training had and these offers lack are taken as empty."""
        offers = offers.with_columns(pl.lit("").alias(name) for name in self.kinds if name not in offers)
        profiles = Profiles.of(offers)
        records = ComparedRecords(offers, self.kinds, self._records)
        return PreparedOffers(profiles, records, Neighbours.of(profiles, self.profiles, self.weights))

    def statistics(self, without: Ints | None = None, members: Ints | None = None) -> PairStatistics:
        """Leaving out some pairs, and with the terms of only some offers."""
        kept = np.delete(np.arange(len(self.pairs)), [] if without is None else without)
        members = np.arange(self.offers.height) if members is None else members
        words, labels = self._left_over[kept].T, self.pairs[kept, 2]
        matches, pairs = words @ labels, words @ np.ones(len(kept))
        usual = (matches.sum() + 1) / (pairs.sum() + 2)
        shares = (matches + _IMAGINED_PAIRS * usual) / (pairs + _IMAGINED_PAIRS)
        return PairStatistics(
            ProductMemory(self.profiles, self.pairs[kept], members), logit(shares) - logit(usual)
        )

    def features(
        self, offers: PreparedOffers, statistics: PairStatistics, rows: Ints, near: list[Neighbours]
    ) -> Floats:
        """A row for each pair in `rows`. Stored trees depend on the order of the columns."""
        left, right = rows.T
        features = compare(offers.profiles, self.weights, left, right)
        features |= spelling_features(offers.profiles.texts, left, right)
        features |= statistics.memory.recall(offers.profiles, self.weights, (left, right), near)
        columns = list(features.values())
        compared = offers.records.compare(left, right)
        known = locate(self._records.words.hash, offers.records.words.hash)
        odds = compared.left_over.multiply(pick(statistics.word_odds, known)).tocoo()
        columns += [*compared.features.values(), *_summary(odds, len(rows)).values()]
        for column in offers.records.columns:
            columns += column.features(left, right).values()
        return np.stack(columns, axis=1, dtype=np.float32)


def _summary(odds: sparse.coo_matrix, count: int) -> Features:
    return {
        "total": sums(odds.row, odds.data, count),
        "most_for": maxima(odds.row, odds.data, count),
        "most_against": maxima(odds.row, -odds.data, count),
    }
