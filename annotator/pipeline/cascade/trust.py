"""Where a rough answer can stand in for the engine's: among rows like those on which the two agreed."""

import numpy as np

from annotator.arrays import Bools, Floats, Ints, sums

_MOST_ERRORS, _MOST_WITH_A_TRAIT = 0.002, 0.02  # of the whole sample, and of its rows with any one trait
_LEAST_SUPPORT = 20  # rows of the sample with a trait
_BANDS = np.array([-9, -6, -3, 2, 4, 6])  # of log odds
_UNSURE = 3  # the band in which no row is settled


class Trust:
    """From a sample's rough log odds and traits, and whether the engine `agreed` with each rough answer.

    Links and their absence are judged apart. The trait with the most errors is given up, until few are left.
    """

    def __init__(self, odds: Floats, traits: Bools, agreed: Bools) -> None:
        traits = _with_bands(odds, traits)
        links, others = (_support(traits[side], ~agreed[side], len(agreed)) for side in _sides(odds))
        # A rare trait may mark a few links that are all wrong, as those of twins are.
        self._dropped = links < _LEAST_SUPPORT, (others < 0) | (others.max() < _LEAST_SUPPORT)

    def holds(self, odds: Floats, traits: Bools) -> Bools:
        traits = _with_bands(odds, traits)
        links, others = (
            side & ~traits[:, each].any(axis=1)
            for side, each in zip(_sides(odds), self._dropped, strict=True)
        )
        return links | others


def _support(traits: Bools, wrong: Bools, sampled: int) -> Ints:
    """For each trait, the rows that show it to be safe; -1 if it is given up."""
    dropped = np.zeros(traits.shape[1], bool)
    while wrong.sum() > _MOST_ERRORS * sampled:
        dropped[(traits[wrong].sum(axis=0) / (traits.sum(axis=0) + 1)).argmax()] = True
        kept = ~traits[:, dropped].any(axis=1)
        traits, wrong = traits[kept], wrong[kept]
    rows = traits.sum(axis=0)
    return np.where(dropped | (traits[wrong].sum(axis=0) > _MOST_WITH_A_TRAIT * rows), -1, rows)


def is_unsure(odds: Floats) -> Bools:
    return _BANDS.searchsorted(odds) == _UNSURE


def _sides(odds: Floats) -> tuple[Bools, Bools]:
    return odds > _BANDS[_UNSURE], odds <= _BANDS[_UNSURE - 1]


def _with_bands(odds: Floats, traits: Bools) -> Bools:
    return np.concatenate([traits, _BANDS.searchsorted(odds)[:, None] == np.arange(len(_BANDS) + 1)], axis=1)


def as_in_sample(odds: Floats, sample: Floats, values: Floats, assumed: Floats) -> Floats:
    """For each of the `odds`, the mean of the values in its band of the `sample`'s, and of one `assumed`."""
    band, shown, count = _BANDS.searchsorted(odds), _BANDS.searchsorted(sample), len(_BANDS) + 1
    return (sums(shown, values, count)[band] + assumed) / (np.bincount(shown, minlength=count)[band] + 1)
