"""The odds of record linkage after Fellegi and Sunter, learnt from the tables at hand."""

import numpy as np

from annotator.arrays import Floats, Ints

_ROUNDS = 8


def logistic(odds: Floats) -> Floats:
    """From the logarithm of odds to a probability."""
    return 0.5 + 0.5 * np.tanh(odds / 2)


def match_weights(agreeing: Floats, differing: Floats, chance: Floats) -> tuple[Floats, Floats]:
    """The logarithms of the odds that a field adds when it agrees, and takes away when it differs.

    `agreeing` and `differing` count true matches, and `chance` is how often others agree.
    """
    reliability = (agreeing + 0.5 * chance) / (agreeing + differing + 0.5)
    chance = np.clip(chance, 1e-9, 0.999)
    reliability = np.clip(reliability, chance, 0.9995)
    return np.log(reliability / chance), np.log((1 - chance) / (1 - reliability))


def share_of_matches(probability: Floats, group: Ints, sizes: Ints | Floats, assumed: float) -> Floats:
    """For each group, the share of its records that have a match, by expectation maximisation.

    The probabilities were computed as if that share were `assumed`. Records without one have no match.
    """
    share = np.full(len(sizes), assumed)
    for _ in range(_ROUNDS):
        matched = probability * (share / assumed)[group]
        posterior = matched / (matched + (1 - probability) * ((1 - share) / (1 - assumed))[group])
        share = (np.bincount(group, posterior, len(sizes)) + 2 * assumed) / (sizes + 2)
    return share
