"""Rows that repeat each other in every other column, and so likely name the same thing in this one."""

import numpy as np

from annotator.arrays import Floats, Ints, factorize, join, pack, unpack
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import BestCandidates, Candidates, CellEntities
from annotator.pipeline.features.feature import FeatureValues
from annotator.tables.profile import ColumnKind
from annotator.text.hashing import mix, short


def duplicate_groups(batch: Batch) -> Ints:
    """One number for the cells of a column whose rows are otherwise the same; else -1."""
    cells, columns = batch.cells, batch.columns
    telling = (
        cells.filled & ~columns.hidden[cells.column] & (columns.kind != ColumnKind.COUNTER)[cells.column]
    )
    own = short(mix(cells.key, columns.position[cells.column])).astype(np.int64) * telling
    rest = np.bincount(cells.row, own, batch.row_count).astype(np.int64)[cells.row] - own
    named = np.flatnonzero((cells.mention >= 0) & cells.filled & (rest > 0))
    group = np.full(len(cells), -1)
    place = factorize(pack(cells.column[named], rest[named] & 0xFFFFFFFF))[1]
    group[named] = np.where(np.bincount(place)[place] > 1, place, -1)
    return group


def duplicate_features(groups: Ints, candidates: Candidates, probability: Floats) -> FeatureValues:
    """The share of a cell's duplicates that link to each of its candidates."""
    duplicated = np.flatnonzero(groups[candidates.cell] >= 0)
    group, weight = groups[candidates.cell[duplicated]], probability[duplicated]
    place = factorize(pack(group, candidates.entity[duplicated]))[1]
    share = np.zeros(len(candidates), np.float32)
    others = (
        np.bincount(group, weight)[group]
        - np.bincount(candidates.group[duplicated], weight)[candidates.group[duplicated]]
    )
    share[duplicated] = (np.bincount(place, weight)[place] - weight).clip(0) / (others.clip(0) + 4)
    return {"repeat.duplicate_rows": share}


def entities_of_duplicates(groups: Ints, best: BestCandidates, doubtful: Ints) -> CellEntities:
    """Doubtful cells, with the entities that many of their duplicate rows have as their best."""
    entity, probability = best.entity, best.probability
    sure = np.flatnonzero((groups >= 0) & (probability > 0.5))
    keys, place = factorize(pack(groups[sure], entity[sure]))
    group, common = unpack(keys[5 * np.bincount(place) > np.bincount(groups[sure])[unpack(keys)[0]]])
    owner, place = join(group, groups[doubtful])
    return CellEntities(doubtful[owner], common[place])
