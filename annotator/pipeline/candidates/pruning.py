"""From every entity that was found for a cell to the few that are worth scoring in full."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Floats, top
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates, CellEntities
from annotator.pipeline.constraints import ResolvedConstraints
from annotator.pipeline.features.facts import FactMatches, find_matches
from annotator.pipeline.features.prior import graph_size, popularity
from annotator.pipeline.features.row import RowMatches
from annotator.pipeline.settings import SETTINGS, Pruning


@dataclass(frozen=True, eq=False)
class Pruned:
    candidates: Candidates
    matches: FactMatches
    score: Floats  # rough, like the logarithm of odds
    in_full: Bools  # for each cell: it was searched in full, and keeps far rivals as decoys


def prune(
    batch: Batch,
    index: Index,
    constraints: ResolvedConstraints,
    wide: Candidates,
    bonus: Floats | float,
    limits: Pruning,
    given: CellEntities,
    in_full: Bools,
) -> Pruned:
    """`given` candidates always stay."""
    matches, quality = find_matches(batch, index, wide), wide.hits.quality[wide.hit]
    # Fame chooses among namesakes, but must not lift a poor name over a fair one.
    fame = popularity(index, wide.entity) * (0.5 + 1.5 * graph_size(index))
    by_name = (12 * quality + fame).astype(np.float32)
    matched = RowMatches(wide, matches, constraints).matched()
    score = (by_name + bonus + 2.5 * matched).astype(np.float32)
    behind = wide.highest(score) - score
    long = batch.columns.height[batch.cells.column[wide.cell]] >= SETTINGS.long_column
    outmatched = long & (wide.highest(matched * (behind == 0)) > matched + SETTINGS.backed_lead)
    # The best by name stays, however many chance matches a rival has.
    is_given = wide.among(given)
    safe, is_label = (by_name >= wide.highest(by_name)) | is_given, quality == 1
    safe |= in_full[wide.cell]
    close = np.flatnonzero(
        safe | is_label | (behind < np.where(outmatched, SETTINGS.backed_reach, limits.reach))
    )
    # A column that is only context can speak through an entity's links, or by naming the row's own entity.
    idle = batch.columns.context[batch.cells.column[wide.cell[close]]] & ~is_given[close]
    idle &= wide.highest(matched)[close] == 0
    entity = wide.entity[close[idle]]
    idle[idle] = index.outgoing.counts(entity) + index.incoming.counts(entity) == 0
    close = close[~idle]
    # Of many equal names, though, those that the row agrees with go first.
    first = np.zeros(len(wide), bool)
    first[top(wide.cell, by_name, 1)] = True
    priority = score + 40 * is_given + 20 * first + 3 * is_label
    kept = np.sort(close[top(wide.cell[close], priority[close], limits.most)])
    return Pruned(wide.keep(kept), matches.among(kept, len(wide)), score[kept], in_full)
