"""From every entity that was found for a cell to the few that are worth weighing in full."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Floats, Ints, top
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates
from annotator.pipeline.constraints import ResolvedConstraints
from annotator.pipeline.features.facts import FactMatches, find_matches
from annotator.pipeline.features.lexical import popularity
from annotator.pipeline.features.row import RowEvidence


@dataclass(frozen=True, eq=False)
class Pruned:
    candidates: Candidates
    matches: FactMatches
    score: Floats  # rough, like the logarithm of odds
    offered: Ints  # for each candidate, how many its cell had before


def prune(
    batch: Batch,
    index: Index,
    constraints: ResolvedConstraints,
    wide: Candidates,
    bonus: Floats | float,
    reach: float,
    most: int,
    protected: Bools,
) -> Pruned:
    """Keep at most `most` candidates a cell, with scores within `reach` of its best."""
    matches = find_matches(batch, index, wide)
    by_name = (12 * wide.hits.quality[wide.hit] + 2 * popularity(index, wide.entity)).astype(np.float32)
    score = (by_name + bonus + 2.5 * RowEvidence(batch, index, wide, matches, constraints).matched()).astype(
        np.float32
    )
    # The best by name stays, however many chance matches a rival has.
    is_label = wide.hits.quality[wide.hit] == 1
    safe = protected | (by_name >= wide.highest(by_name)) | (constraints.entity[wide.cell] == wide.entity)
    close = np.flatnonzero(safe | is_label | (score > wide.highest(score) - reach))
    kept = np.sort(close[top(wide.cell[close], (score + 20 * safe + 3 * is_label)[close], most)])
    return Pruned(
        wide.keep(kept), matches.among(kept, len(wide)), score[kept], np.bincount(wide.cell)[wide.cell[kept]]
    )
