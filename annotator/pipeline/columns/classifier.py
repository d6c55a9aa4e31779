"""A linear classifier of columns, trained on the user's own labelled tables."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.arrays import Floats, Ints, factorize, locate, offsets_of, pick, sorting
from annotator.encoder import load_encoder
from annotator.graph.index import Index
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.column_texts import ColumnTexts, meanings
from annotator.pipeline.columns.column_tokens import column_tokens
from annotator.pipeline.columns.terms import terms_of
from annotator.pipeline.columns.text_search import Scores

_ROUNDS = 6
_LEAST_REPORTED = 0.001


@dataclass(frozen=True, eq=False)
class ColumnVectors:
    """Sparse vectors over a classifier's tokens, by column."""

    column: Ints
    token: Ints
    value: Floats

    @classmethod
    def of(cls, texts: ColumnTexts, tokens: Ints, rarity: Floats) -> "ColumnVectors":
        """Each view has a fixed length, of which unknown tokens take their share."""
        parts = []
        for view, column, token in column_tokens(texts):
            place = locate(tokens, token)
            value = pick(rarity, place, float(np.median(rarity))).astype(np.float32)
            value *= np.sqrt(tuning.VIEW_WEIGHTS[view] / np.bincount(column, value**2)[column])
            parts.append((column[place >= 0], place[place >= 0], value[place >= 0]))
        column, token, value = map(np.concatenate, zip(*parts, strict=True))
        order = sorting(column)
        return cls(column[order], token[order], value[order])

    def times(self, weights: Floats, columns: Ints, count: int) -> Floats:
        """Column by column, so that no score depends on the batch."""
        offsets, products = (
            offsets_of(self.column, count).tolist(),
            np.zeros((len(columns), weights.shape[1])),
        )
        for product, column in zip(products, columns.tolist(), strict=True):
            own = slice(offsets[column], offsets[column + 1])
            product[:] = self.value[own] @ weights[self.token[own]]
        return products


@dataclass(frozen=True, eq=False)
class ColumnClassifier:
    """A score for each label from a column's tokens and meaning, and for a pair also from its subject's."""

    PREFIX: ClassVar = "columns."

    iris: NDArray[np.uint8]  # of the labels, a line each
    tokens: Ints  # sorted hashes
    rarity: Floats
    by_token: Floats  # the column and then the subject, by tokens, by labels
    centre: Floats  # of the training columns' meanings; empty without an encoder
    by_meaning: Floats  # the column and then the subject, by dimensions, by labels
    company: Floats  # labels by labels: how much one in a table speaks for the other
    repeats: Floats  # for each label, the share of its tables that have it twice
    calibration: Floats  # the sharpness of the scores, and the score of "none of these labels"

    @classmethod
    def stored(cls, arrays: Mapping[str, NDArray[Any]], step: str) -> "ColumnClassifier | None":
        names = {field.name: f"{cls.PREFIX}{step}.{field.name}" for field in fields(cls)}
        return cls(**{own: arrays[name] for own, name in names.items()}) if names["iris"] in arrays else None

    def arrays(self, step: str) -> dict[str, NDArray[Any]]:
        return {f"{self.PREFIX}{step}.{name}": array for name, array in vars(self).items()}

    def probabilities(
        self, texts: ColumnTexts, index: Index, encoder: str | None, columns: Ints, subjects: Ints | None
    ) -> Scores:
        """For pairs of a place in `columns` and a term: a property if there are `subjects`, else a type.

        `encoder` is the one that it was trained with.
        """
        vectors, scores = (
            ColumnVectors.of(texts, self.tokens, self.rarity),
            np.zeros((len(columns), len(self.repeats))),
        )
        for role, which in enumerate([columns] if subjects is None else [columns, subjects]):
            own, place = factorize(which)
            scores += vectors.times(self.by_token[role], own, texts.count)[place]
            if encoder and len(self.centre):
                meaning = centred(meanings(texts.values.gather(own), load_encoder(encoder)), self.centre)
                scores += (meaning.astype(np.float64) @ self.by_meaning[role])[place]
        table = texts.batch.columns.table[columns] if subjects is None else subjects
        is_target = np.array([task.targets is not None for task in texts.batch.tasks])
        sharpness, none = self.calibration
        favour = is_target[texts.batch.columns.table[columns], None] * np.log(tuning.TARGET_ODDS) / sharpness
        known = share_known(scores + favour, sharpness, none)
        probability = known * self._within_tables(label_logits(scores, sharpness), known, factorize(table)[1])
        term = label_terms(index, pl.Series(self.iris.tobytes().decode().split("\n")), subjects is None)
        owner, label = np.nonzero((probability > _LEAST_REPORTED) & (term >= 0))
        return Scores.summed(owner, term[label], probability[owner, label])

    def _within_tables(self, logits: Floats, known: Floats, table: Ints) -> Floats:
        """The labels of a table's columns keep their usual company, and are seldom the same twice."""
        shares = _softmax(logits)
        starts = np.cumsum(sizes := np.bincount(table)) - sizes
        order = sorting(table)
        for _ in range(_ROUNDS):
            probability = known * shares
            others = np.add.reduceat(probability[order], starts)[table] - probability
            company = others @ self.company / np.sqrt(others.sum(axis=1, keepdims=True) + 0.5)
            taken = np.log(np.maximum(1 - others, 0.03 + self.repeats))
            shifted = logits + tuning.COMPANY_WEIGHT * company + tuning.EXCLUSION_WEIGHT * taken
            shares = (shares + _softmax(shifted)) / 2
        return shares


def share_known(scores: Floats, sharpness: float, none: float) -> Floats:
    """For each column, the probability that it has any of the labels."""
    odds = np.exp(sharpness * (scores - none)).sum(axis=1, keepdims=True)
    return odds / (1 + odds)


def label_logits(scores: Floats, sharpness: float) -> Floats:
    """A column unlike any example scores low on every label, and yet its best label is often right."""
    return sharpness * scores / np.sqrt(np.linalg.norm(scores, axis=1, keepdims=True) + 1e-6)


def calibrated(scores: Floats, sharpness: float, none: float) -> Floats:
    return share_known(scores, sharpness, none) * _softmax(label_logits(scores, sharpness))


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def centred(vectors: Floats, centre: Floats) -> Floats:
    """Unit vectors again, without what all have in common. Zeros stay."""
    moved = (vectors - centre) * vectors.any(axis=1, keepdims=True)
    return moved / (np.linalg.norm(moved, axis=1, keepdims=True) + 1e-9)


def label_terms(index: Index, iris: pl.Series, as_type: bool) -> Ints:
    """The number of each IRI's property or, `as_type`, its number in `Types`; -1 if the graph lacks it."""
    property = terms_of(index.properties).numbers(iris)
    if not as_type:
        return property
    type_ = terms_of(index.classes).numbers(iris)
    return np.where((type_ < 0) & (property >= 0), len(index.classes.size) + property, type_)
