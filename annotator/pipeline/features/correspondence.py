"""Categories that a table spells in its own way: if "CA" goes with California in other rows, it does here."""

from functools import lru_cache

import numpy as np

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    join,
    maxima,
    pack,
    sorting,
    sums,
    unpack,
)
from annotator.graph.index import Index, ValueKind
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.settings import SETTINGS
from annotator.tables.profile import ColumnKind

_MOST_PROPERTIES, _MOST_COLUMNS = 6, 6
_SAMPLED_ENTITIES = 2000


@lru_cache(maxsize=2)
def _categorical(index: Index) -> Bools:
    """The text properties that most entities have once, and whose values repeat."""
    known = index.properties
    usual = (
        (known.kind == ValueKind.TEXT)
        & (2 * known.subjects > len(index))
        & (known.facts < 1.2 * known.subjects)
    )
    if usual.any():
        place = index.literals.of(np.arange(0, len(index), 1 + len(index) // _SAMPLED_ENTITIES))[1]
        property = index.literals.property[place]
        values = np.bincount(
            unpack(distinct(pack(property, index.literals.key[place])))[0], minlength=len(usual)
        )
        usual &= (values > 1) & (2 * values < np.bincount(property, minlength=len(usual)))
    return usual & (np.cumsum(usual) <= _MOST_PROPERTIES)


class Correspondence:
    """Every candidate's categorical values, each beside every category in its row."""

    def __init__(self, batch: Batch, index: Index, candidates: Candidates) -> None:
        self._count, categorical = len(candidates), _categorical(index)
        self._candidate = np.empty(0, np.int64)
        if not categorical.any():
            return
        cells, literals = batch.cells, index.literals
        owner, fact = literals.of(candidates.entity, SETTINGS.facts_per_entity)
        owner, fact = (each[categorical[literals.property[fact]]] for each in (owner, fact))
        categories = np.flatnonzero(_repeating_columns(batch)[cells.column] & cells.filled)
        categories = categories[sorting(cells.row[categories])]
        at, place = join(cells.row[categories], cells.row[candidates.cell[owner]])
        apart = categories[place] != candidates.cell[owner[at]]
        self._candidate, fact, beside = owner[at[apart]], fact[at[apart]], categories[place[apart]]
        cell = candidates.cell[self._candidate]
        columns = factorize(pack(cells.column[cell], cells.column[beside]))[1]
        self._relation = factorize(pack(columns, literals.property[fact]))[1]
        self._written = factorize(pack(self._relation, cells.key[beside]))[1]
        self._stated = factorize(pack(self._relation, literals.key[fact]))[1]
        self._both = factorize(pack(self._written, self._stated))[1]
        mention = cells.mention[cell]  # a text does not vote for itself
        self._own_written = factorize(pack(self._written, mention))[1]
        self._own_both = factorize(pack(self._both, mention))[1]

    def score(self, probability: Floats) -> FeatureValues:
        agrees = differs = np.zeros(self._count, np.float32)
        if len(self._candidate):
            vote = probability[self._candidate].astype(np.float64)

            def total(groups: Ints) -> Floats:
                return np.bincount(groups, vote).astype(np.float64, copy=False)[groups]

            alike = (total(self._both) - total(self._own_both)).clip(0)
            voters = (total(self._written) - total(self._own_written)).clip(0)
            chance = total(self._stated) / (total(self._relation) + 1e-6)
            share, heard = alike / (voters + 0.3), vote * voters / (voters + 0.3)

            def mean(values: Floats) -> Floats:
                count = self._relation.max() + 1
                return (sums(self._relation, values, count) / (sums(self._relation, heard, count) + 1))[
                    self._relation
                ]

            # How much better the cell foretells the graph's value than the column at large does.
            expected = mean(heard * chance)
            telling = ((mean(vote * share) - expected) / (1.05 - expected)).clip(0)
            agrees = maxima(self._candidate, telling * share, self._count)
            differs = maxima(
                self._candidate, telling * (voters - alike).clip(0) / (voters + 1) * (1 - share), self._count
            )
        return {"correspondence.agrees": agrees, "correspondence.differs": differs}


def _repeating_columns(batch: Batch) -> Bools:
    columns, cells = batch.columns, batch.cells
    values = np.bincount(unpack(distinct(pack(cells.column, cells.key)))[0], minlength=len(columns))
    repeating = (
        np.isin(columns.kind, [ColumnKind.NAME, ColumnKind.CODE])
        & (values > 1)
        & (values < 0.7 * columns.height)
    )
    repeating &= ~columns.hidden
    before: Ints = np.cumsum(repeating) - repeating
    return repeating & (before - before[columns.first_of_table[columns.table]] < _MOST_COLUMNS)
