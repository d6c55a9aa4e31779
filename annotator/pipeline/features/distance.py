"""How far each candidate lies from its row's coordinates, on the scale that the table itself shows."""

from functools import lru_cache

import numpy as np
import polars as pl

from annotator.arrays import Bools, Floats, Ints, firsts, offsets_of, pick, ranked
from annotator.graph.index import Index, Properties
from annotator.pipeline.batch import AXES, Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.settings import SETTINGS
from annotator.text.keys import singular

_EARTH_KM = 6371
_FINEST_KM, _USUAL_KM, _NEAR_KM = 0.5, 3.0, 60


def distance_features(batch: Batch, index: Index, candidates: Candidates) -> FeatureValues:
    known, km = _distances(batch, index, candidates)
    close, far = np.zeros((2, len(candidates)), np.float32)
    if len(known):
        relative = km / _scales(batch, candidates, known, km)
        close[known], far[known] = 1 / (1 + (relative / 4) ** 2), np.log10(1 + relative / 4).clip(0, 2)
    return {"distance.close": close, "distance.far": far}


def _distances(batch: Batch, index: Index, candidates: Candidates) -> tuple[Ints, Floats]:
    """The candidates that have coordinates in a row that has some, and the kilometres between them."""
    columns, axes = batch.columns, []
    table = columns.table[batch.cells.column[candidates.cell]]
    for pattern, _ in AXES:
        named = np.flatnonzero(columns.header.str.contains(pattern).to_numpy())[::-1]
        of_table = np.full(len(batch.tasks), -1)
        of_table[columns.table[named]] = named
        axes.append(of_table[table])
    known = np.flatnonzero((axes[0] >= 0) & (axes[1] >= 0))
    if not len(known):
        return known, np.empty(0, np.float32)
    owner, place = index.literals.of(candidates.entity[known], SETTINGS.facts_per_entity)
    angles = []
    for column, holds_axis, (_, largest) in zip(axes, _axis_properties(index.properties), AXES, strict=True):
        written = batch.cells.number[batch.beside(candidates.cell[known], column[known])]
        stated, facts = np.full(len(known), np.nan), holds_axis[index.literals.property[place]]
        stated[owner[facts]] = index.literals.value[place[facts]]
        angles.append(np.radians([np.where(np.abs(written) <= largest, written, np.nan), stated]))
    (lat, other_lat), (lon, other_lon) = angles
    haversine = (
        np.sin((lat - other_lat) / 2) ** 2
        + np.cos(lat) * np.cos(other_lat) * np.sin((lon - other_lon) / 2) ** 2
    )
    given = ~np.isnan(haversine) & ((lat != 0) | (lon != 0))  # 0, 0 stands for a place not recorded
    return known[given], 2 * _EARTH_KM * np.arcsin(np.sqrt(haversine[given].clip(0, 1)))


@lru_cache(maxsize=2)
def _axis_properties(properties: Properties) -> list[Bools]:
    labels = singular(properties.label.take(np.arange(len(properties.label))).fill_null(pl.lit("")))
    return [labels.str.contains(pattern).to_numpy() for pattern, _ in AXES]


def _scales(batch: Batch, candidates: Candidates, known: Ints, km: Floats) -> Floats:
    """For each distance, the median in its column of how far a row is from its nearest well-named candidate.

    Rows that the graph lacks have only far namesakes, so near ones alone count wherever there are some.
    """
    quality = candidates.hits.quality[candidates.hit]
    named = (quality >= candidates.highest(quality) - 0.05)[known] & (quality[known] > 0.8)
    order = np.flatnonzero(named)[ranked(candidates.cell[known[named]], -km[named])]
    nearest = order[firsts(candidates.cell[known[order]])]
    column, count = batch.cells.column[candidates.cell[known]], len(batch.columns)
    near = np.bincount(column[nearest], km[nearest] < _NEAR_KM, count)
    nearest = nearest[
        (km[nearest] < _NEAR_KM)
        | (near < 0.1 * np.bincount(column[nearest], minlength=count))[column[nearest]]
    ]
    nearest = nearest[ranked(column[nearest], -km[nearest])]
    offsets = offsets_of(column[nearest], count)
    rows = np.diff(offsets)
    median = pick(km[nearest], np.where(rows > 0, offsets[:-1] + rows // 2, -1), _USUAL_KM)
    # A few rows cannot show that far is usual, as it is for the centres of countries.
    widest = _USUAL_KM * np.maximum(rows, 1) ** 1.5
    return np.clip(median, _FINEST_KM, widest)[column]
