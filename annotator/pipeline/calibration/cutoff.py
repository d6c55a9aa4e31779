"""The least confidence at which a link is worth making."""

import numpy as np

from annotator.arrays import Bools, Floats, Ints, maxima, offsets_of, ranked, ranks
from annotator.pipeline.settings import SETTINGS

_ROWS_IN_DOUBT = 100  # in a table of so few, the expected F1 is itself too unsure to go all the way


def cutoffs(table: Ints, probability: Floats, targeted: Bools) -> Floats:
    """For each table, from its cells' probabilities. F1 peaks at half its best value (Lipton et al., 2014).

    Every target is taken to have an answer. Other cells have as many as the probabilities say.
    """
    order = ranked(table, probability)
    table, offsets = table[order], offsets_of(table, len(targeted))
    running = np.append(0, np.rint(probability[order] * 1000).cumsum())  # whole numbers add up exactly
    cells, right = np.diff(offsets), (running[1:] - running[offsets[table]]) / 1000
    answers = np.where(targeted, cells, np.diff(running[offsets]) / 1000)
    best = maxima(table, right / (ranks(table) + 1 + answers[table]), len(targeted))
    lowered = (
        (SETTINGS.usual_link - best.clip(SETTINGS.least_link)) * cells**2 / (cells**2 + _ROWS_IN_DOUBT**2)
    )
    return np.where(targeted, best.clip(SETTINGS.least_target_link), SETTINGS.usual_link - lowered)
