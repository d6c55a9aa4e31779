"""From every entity that was found for a cell to the few that are worth weighing in full."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Floats, Ints, top
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.facts import Matches, find_matches
from annotator.pipeline.pool import Pool
from annotator.pipeline.rows import Rows
from annotator.pipeline.settled import Settled
from annotator.pipeline.spelling import popularity


@dataclass(frozen=True, eq=False)
class Sifted:
    pool: Pool
    matches: Matches
    score: Floats  # rough, like the logarithm of odds
    offered: Ints  # for each candidate, how many its cell had before


def sift(
    batch: Batch, index: Index, settled: Settled, wide: Pool, bonus: Floats | float, reach: float, most: int
) -> Sifted:
    """Keep at most `most` candidates a cell, with scores within `reach` of its best."""
    matches = find_matches(batch, index, wide)
    by_name = (12 * wide.hits.quality[wide.hit] + 2 * popularity(index, wide.entity)).astype(np.float32)
    score = (by_name + bonus + 2.5 * Rows(batch, index, wide, matches, settled).matched()).astype(np.float32)
    # The best by name stays, however many chance matches a rival has.
    is_label = wide.hits.quality[wide.hit] == 1
    safe = (by_name >= wide.highest(by_name)) | (settled.entity[wide.cell] == wide.entity)
    close = np.flatnonzero(safe | is_label | (score > wide.highest(score) - reach))
    kept = np.sort(close[top(wide.cell[close], (score + 20 * safe + 3 * is_label)[close], most)])
    return Sifted(
        wide.keep(kept), matches.among(kept, len(wide)), score[kept], np.bincount(wide.cell)[wide.cell[kept]]
    )
