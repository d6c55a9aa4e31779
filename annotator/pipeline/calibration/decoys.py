"""Calibration by decoys, as in target-decoy search.

A matched row's runner-up shows what its best candidate would look like if its entity were absent. So a
column's best candidates are a mixture: some look like the decoys, and the rest are right. The shipped log
odds are shifted and scaled to the line that best tells the two apart, which finds the share of absent rows.
"""

import numpy as np

from annotator.arrays import Floats, Ints, firsts
from annotator.odds import logistic

# The middles of the bins. A candidate that is poorer still is no different from having none.
_ODDS = np.linspace(-5, 8, 27)
_SHIFTS, _SLOPES = (each.ravel() for each in np.meshgrid(np.linspace(-6, 6, 31), [0.8, 1, 1.25, 1.6, 2]))
_LINES = _SHIFTS[:, None] + _SLOPES[:, None] * _ODDS
_PRIOR = -((_SHIFTS / 1.3) ** 2) / 2 - (np.log(_SLOPES) / 0.25) ** 2 / 2
_ROUNDS = 4
_RUNNER_UP_LAG = 1.5  # where a row has no match, its runner-up is so much worse than a decoy should be
_DOWNWARD = 0.5  # of a correction; the rivals of a listed thing look better than most wrong guesses do
# That the decoys mislead, as when every row is a look-alike. No row is surer than its column's calibration.
_DOUBT = 0.15


def calibrated(column: Ints, odds: Floats, of_decoys: Floats) -> Floats:
    """The probabilities of cells' best candidates. `of_decoys` is NaN where no decoy was sought."""
    shift, slope = np.zeros(column.max(initial=0) + 1), np.ones(column.max(initial=0) + 1)
    sampled = np.flatnonzero(~np.isnan(of_decoys))
    for own in np.split(sampled, np.flatnonzero(firsts(column[sampled]))[1:])[: len(sampled)]:
        shift[column[own[0]]], slope[column[own[0]]] = _correction(odds[own], of_decoys[own])
    return (1 - _DOUBT) * logistic(shift[column] + slope[column] * odds) + _DOUBT * logistic(odds)


def _histogram(odds: Floats, weights: Floats | None = None) -> Floats:
    bins = np.rint((odds.clip(_ODDS[0], _ODDS[-1]) - _ODDS[0]) / (_ODDS[1] - _ODDS[0])).astype(np.int64)
    return np.bincount(bins, weights, len(_ODDS)).astype(np.float64)


def _correction(odds: Floats, of_decoys: Floats) -> tuple[float, float]:
    """A shift and a slope for one column's log odds."""
    bests = _histogram(odds)
    absent = 1.001 - logistic(_LINES) @ bests / len(odds)
    ratio = np.log(absent)[:, None] + np.logaddexp(0, _LINES)  # of bests to decoys, by line and bin
    of_bests, of_each_decoy = np.logaddexp(0, -ratio) @ bests, np.logaddexp(0, ratio)
    shift, slope, lagging = 0.0, 1.0, np.minimum(of_decoys + _RUNNER_UP_LAG, odds)
    for _ in range(_ROUNDS):
        right = logistic(shift + slope * odds)
        belief = (
            _PRIOR
            - of_bests
            - of_each_decoy @ (_histogram(of_decoys, right) + _histogram(lagging, 1 - right))
        )
        belief = np.exp(belief - belief.max())
        shift, slope = (float(belief @ each / belief.sum()) for each in (_SHIFTS, _SLOPES))
    weight = 1 if logistic(shift + slope * odds).sum() > logistic(odds).sum() else _DOWNWARD
    return weight * shift, 1 + weight * (slope - 1)
