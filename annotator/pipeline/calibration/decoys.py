"""Calibration by decoys, as in target-decoy search.

A matched row's runner-up shows what its best candidate would look like if its entity were absent. So a
column's best candidates are a mixture: some look like the decoys, and the rest are right. The shipped log
odds are shifted and scaled to the line that best tells the two apart, which finds the share of absent rows.
"""

import numpy as np

from annotator.arrays import Floats, Ints, factorize
from annotator.odds import logistic

_ODDS = np.linspace(-12, 8, 41)  # the middles of the bins
_SHIFTS, _SLOPES = (each.ravel() for each in np.meshgrid(np.linspace(-6, 6, 31), [0.8, 1, 1.25, 1.6, 2]))
_PRIOR = -((_SHIFTS / 2) ** 2) / 2 - (np.log(_SLOPES) / 0.25) ** 2 / 2
_MOST_ROWS = 100  # count in full; decoys are never quite like the rows that a list lacks
_PLAINLY_SHY = 0.3  # the share of a column's matches that the shipped odds miss


def corrections(column: Ints, odds: Floats, of_decoys: Floats, count: int) -> tuple[Floats, Floats]:
    """For each column, a shift and a slope for its log odds, from some cells' bests and their decoys."""
    shift, slope = np.zeros(count), np.ones(count)
    columns, own = factorize(column)
    cells = np.zeros((len(columns), len(_ODDS), len(_ODDS)))
    np.add.at(
        cells,
        (own, *(np.abs(each.clip(-99)[:, None] - _ODDS).argmin(axis=1) for each in (odds, of_decoys))),
        1,
    )
    for number, counts in zip(columns.tolist(), cells, strict=True):
        shift[number], slope[number] = _correction(counts)
    return shift, slope


def _correction(counts: Floats) -> tuple[float, float]:
    """`counts` is by the bin of a cell's best candidate, and that of its decoy."""
    bests, rows = counts.sum(axis=1), counts.sum()
    lines = _SHIFTS[:, None] + _SLOPES[:, None] * _ODDS
    right = logistic(lines)
    matched = right @ bests
    # Only a row whose best candidate is right has a true decoy.
    decoys = (right + 0.05) @ counts
    decoys *= rows / decoys.sum(axis=1, keepdims=True)
    ratio = np.log(1.001 - matched / rows)[:, None] + np.logaddexp(
        0, lines
    )  # of bests to decoys, in each bin
    misfit = np.logaddexp(0, -ratio) @ bests + (np.logaddexp(0, ratio) * decoys).sum(axis=1)
    belief = _PRIOR - misfit * min(1, _MOST_ROWS / rows)
    belief = np.exp(belief - belief.max())
    belief /= belief.sum()
    # Where the shipped odds find most matches, the rest are more likely look-alikes that no decoy resembles.
    missed = 1 - logistic(_ODDS) @ bests / (belief @ matched)
    weight = min(missed / _PLAINLY_SHY, 1) if missed > 0 else 1
    return weight * belief @ _SHIFTS, 1 + weight * (belief @ _SLOPES - 1)
