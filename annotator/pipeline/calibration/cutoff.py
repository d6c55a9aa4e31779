"""The least confidence at which a link is worth making, where links are scored by F1."""

import numpy as np

from annotator.arrays import Floats, Ints, maxima, offsets_of, ranked, ranks


def best_cutoffs(group: Ints, probability: Floats, count: int) -> Floats:
    """For each group of cells that all have an answer: half of the best F1 (Lipton et al., 2014)."""
    order = ranked(group, probability)
    group, offsets = group[order], offsets_of(group, count)
    running = np.append(0, np.rint(probability[order] * 1000).cumsum())  # whole numbers add up exactly
    right = (running[1:] - running[offsets[group]]) / 1000
    return maxima(group, right / (ranks(group) + 1 + np.diff(offsets)[group]), count)
