"""Where a table names each entry once, an entry that a surer row has taken is the less likely."""

import numpy as np

from annotator.arrays import Floats, factorize, maxima, pack, sums, unpack
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates

_ASSUMED_REPEATS = 3.0  # so that a table which covers little of the list shows nothing


def odds_of_the_taken(batch: Batch, candidates: Candidates, probability: Floats, entries: int) -> Floats:
    """For each candidate, from how much less often sure texts share an entry than chance would have them."""
    hits, count = candidates.hits, len(batch.columns)
    vote = maxima(candidates.hit, probability, len(hits)).astype(np.float64).clip(1e-4, 1 - 1e-4)
    claims, claim = factorize(pack(batch.mentions.column[hits.mention], hits.entity))
    column, sure = unpack(claims)[0], vote**4
    total, squares = (np.bincount(claim, each, len(claims)) for each in (sure, sure**2))
    expected = sums(column, total, count) ** 2 / entries
    repeating = (sums(column, total**2 - squares, count) + _ASSUMED_REPEATS) / (expected + _ASSUMED_REPEATS)
    # Of two texts that claim one entry, the surer keeps it.
    odds = (vote / (1 - vote))[candidates.hit]
    strongest = maxima(claim, vote / (1 - vote), len(claims))[claim][candidates.hit]
    taken = (1 - odds / strongest).clip(0) * strongest / (1 + strongest)
    return np.log(1 - taken * (1 - repeating.clip(max=1))[column[claim]][candidates.hit]).astype(np.float32)
