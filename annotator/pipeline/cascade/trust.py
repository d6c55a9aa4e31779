"""Where a rough answer can stand in for the engine's: among rows like those on which the two agreed."""

import numpy as np

from annotator.arrays import Bools, Floats, Ints, sums

_MOST_ERRORS, _MOST_WITH_A_TRAIT = 0.002, 0.02  # of the whole sample, and of its rows with any one trait
_LEAST_SUPPORT = 20  # rows of the sample with a trait
_MARGIN = 2.0  # in log odds, above the surest error
_BANDS = np.array([-9, -6, -3, 2, 4, 6])  # of log odds
_UNSURE = 3  # the band in which no row is settled


class Trust:
    """From a sample's rough log odds and traits, and whether the engine `agreed` with each rough answer.

    Links and their absence are judged apart. For each, a trait has a floor that a row's odds must clear.
    """

    def __init__(self, odds: Floats, traits: Bools, agreed: Bools) -> None:
        traits = _with_bands(odds, traits)
        (links, shown), (others, also_shown) = (
            _floors(np.abs(odds[side]), traits[side], ~agreed[side], len(agreed)) for side in _sides(odds)
        )
        # A rare trait may mark a few links that are all wrong, as those of twins are.
        links[shown < _LEAST_SUPPORT] = np.inf
        others[np.where(others > 0, also_shown, also_shown.max()) < _LEAST_SUPPORT] = np.inf
        self._floors = links, others

    def holds(self, odds: Floats, traits: Bools) -> Bools:
        traits = _with_bands(odds, traits)
        links, others = (
            side & ~(traits[:, floor > 0] & (np.abs(odds)[:, None] < floor[floor > 0])).any(axis=1)
            for side, floor in zip(_sides(odds), self._floors, strict=True)
        )
        return links | others


def _floors(strength: Floats, traits: Bools, wrong: Bools, sampled: int) -> tuple[Floats, Ints]:
    """Each trait's floor, and the rows that clear it.

    The floor of the trait with the most errors is raised above them, until few are left.
    """
    floors = np.zeros(traits.shape[1], np.float32)
    while True:
        rows = traits.sum(axis=0)
        errors = traits[wrong].sum(axis=0) / (rows + 1)
        if wrong.sum() <= _MOST_ERRORS * sampled and errors.max() <= _MOST_WITH_A_TRAIT:
            return floors, rows
        worst = errors.argmax()
        floors[worst] = strength[wrong & traits[:, worst]].max() + _MARGIN
        kept = ~traits[:, worst] | (strength >= floors[worst])
        strength, traits, wrong = strength[kept], traits[kept], wrong[kept]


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
