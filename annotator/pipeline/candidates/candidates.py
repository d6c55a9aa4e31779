"""The candidates of every cell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    firsts,
    locate,
    maxima,
    members,
    offsets_of,
    pack,
    pick,
    top,
    unpack,
)
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.lookup import Hits
from annotator.pipeline.records import Records


@dataclass(frozen=True, eq=False)
class CellEntities(Records):
    cell: Ints
    entity: Ints


@dataclass(frozen=True, eq=False)
class Candidates:
    """Pairs of a cell and a hit, by cell, then entity. Cells with one text share hits."""

    hits: Hits
    cell: Ints
    hit: Ints

    def __len__(self) -> int:
        return len(self.cell)

    @cached_property
    def entity(self) -> Ints:
        return self.hits.entity[self.hit].astype(np.int64)

    @classmethod
    def of(cls, batch: Batch, hits: Hits, pairs: CellEntities) -> "Candidates":
        """`hits` has one for each mention and entity, in order; every pair given must be among them."""
        cell, entity = unpack(distinct(pack(pairs.cell, pairs.entity)))
        hit = locate(pack(hits.mention, hits.entity), pack(batch.cells.mention[cell], entity))
        return cls(hits, cell, hit).keep(np.arange(len(cell)))

    def keep(self, places: Ints) -> "Candidates":
        used = np.zeros(len(self.hits), bool)
        used[self.hit[places]] = True
        return Candidates(self.hits[used], self.cell[places], (np.cumsum(used) - 1)[self.hit[places]])

    @property
    def pairs(self) -> CellEntities:
        return CellEntities(self.cell, self.entity)

    def among(self, pairs: CellEntities) -> Bools:
        place = locate(pack(self.cell, self.entity), pack(pairs.cell, pairs.entity))
        return np.bincount(place[place >= 0], minlength=len(self)) > 0

    def places_in(self, other: "Candidates") -> Ints:
        """Each candidate's place among others, or -1."""
        return locate(pack(other.cell, other.entity), pack(self.cell, self.entity))

    def best(self, probability: Floats) -> Ints:
        """The best candidate of each cell that has any."""
        return top(self.cell, probability, 1)

    def highest(self, values: Floats | Bools) -> Floats:
        """For each candidate, the largest value among its cell's candidates."""
        return maxima(self.group, values, self._cell_count).take(self.group)

    def best_rival(self, values: Floats) -> Floats:
        """For each candidate, the largest value among the other candidates of its cell."""
        rival = self.highest(values)
        leading = np.flatnonzero(values >= rival)
        leading = leading[firsts(self.group.take(leading))]
        others = values.astype(np.float32)
        others[leading] = 0
        rival[leading] = maxima(self.group, others, self._cell_count).take(self.group.take(leading))
        return rival

    def lead(self, values: Floats) -> Floats:
        return values - self.best_rival(values)

    @cached_property
    def group(self) -> Ints:
        """The cells, numbered without gaps."""
        return np.cumsum(firsts(self.cell)) - 1

    @property
    def _cell_count(self) -> int:
        return int(self.group[-1]) + 1 if len(self) else 0


@dataclass(frozen=True, eq=False)
class BestCandidates:
    """The best candidate so far of every cell: -1 and 0 where there is none."""

    entity: Ints
    probability: Floats
    hit: Ints

    @classmethod
    def of(cls, batch: Batch, candidates: Candidates, probability: Floats) -> "BestCandidates":
        best = candidates.best(probability)
        of_cell = np.full(len(batch.cells), -1)
        of_cell[candidates.cell[best]] = best
        return cls(
            pick(candidates.entity, of_cell, -1),
            pick(probability, of_cell),
            pick(candidates.hit, of_cell, -1),
        )


def offer(batch: Batch, hits: Hits, cells: Ints, behind: float) -> CellEntities:
    """These cells with the entities of their mentions' hits, but for hits far behind the best."""
    least = np.full(len(batch.mentions), np.inf, np.float32)
    mention = batch.cells.mention[cells]
    least[mention] = maxima(hits.mention, hits.quality, len(batch.mentions))[mention] - behind
    fair = np.flatnonzero(hits.quality > least[hits.mention])
    # A text that is repeated often has its other rows to go by, so its likeliest entities are enough.
    limit = np.maximum(1000 // batch.mentions.count, 12)
    fair = fair[top(hits.mention[fair], np.round(hits.quality[fair] * 8), limit)]
    owner, place = members(offsets_of(hits.mention[fair], len(batch.mentions)), mention)
    return CellEntities(cells[owner], hits.entity[fair[place]])
