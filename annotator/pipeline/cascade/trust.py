"""Where a rough answer can stand in for the engine's: among rows like those on which the two agreed."""

import numpy as np

from annotator.arrays import Bools, Floats, sums

LEAST_SAMPLE = 1000  # rows; fewer cannot show that errors are rare
_MOST_ERRORS, _MOST_WITH_A_TRAIT = 0.001, 0.02  # of the whole sample, and of its rows with any one trait
_LEAST_SUPPORT = 20  # rows of the sample with a trait
_BANDS = np.array([-9, -6, -3, 2, 4, 6])  # of log odds
_UNSURE = 3  # the band in which no row is settled


class Trust:
    """From a sample's rough log odds and traits, and whether the engine `agreed` with each rough answer.

    Links and their absence are judged apart. The trait with the most errors is given up, until few are left.
    """

    def __init__(self, odds: Floats, traits: Bools, agreed: Bools, rows: int) -> None:
        traits, self._dropped = _with_bands(odds, traits), []
        for side in _sides(odds):
            shown, wrong, dropped = traits[side], ~agreed[side], np.zeros(traits.shape[1], bool)
            while wrong.sum() > _MOST_ERRORS * rows:
                dropped[(shown[wrong].sum(axis=0) / (shown.sum(axis=0) + 1)).argmax()] = True
                kept = ~shown[:, dropped].any(axis=1)
                shown, wrong = shown[kept], wrong[kept]
            support = shown.sum(axis=0)
            dropped |= shown[wrong].sum(axis=0) > _MOST_WITH_A_TRAIT * support
            # A rare trait may mark a few links that are all wrong, as those of twins are.
            self._dropped.append(
                dropped | ((support < _LEAST_SUPPORT) & (not self._dropped or len(shown) < _LEAST_SUPPORT))
            )

    def holds(self, odds: Floats, traits: Bools) -> Bools:
        traits = _with_bands(odds, traits)
        links, others = (
            side & ~traits[:, each].any(axis=1)
            for side, each in zip(_sides(odds), self._dropped, strict=True)
        )
        return links | others


def _sides(odds: Floats) -> tuple[Bools, Bools]:
    return odds > _BANDS[_UNSURE], odds <= _BANDS[_UNSURE - 1]


def _with_bands(odds: Floats, traits: Bools) -> Bools:
    return np.concatenate([traits, _BANDS.searchsorted(odds)[:, None] == np.arange(len(_BANDS) + 1)], axis=1)


def as_in_sample(odds: Floats, sample: Floats, values: Floats, assumed: Floats) -> Floats:
    """For each of the `odds`, the mean of the values in its band of the `sample`'s, and of one `assumed`."""
    band, shown, count = _BANDS.searchsorted(odds), _BANDS.searchsorted(sample), len(_BANDS) + 1
    return (sums(shown, values, count)[band] + assumed) / (np.bincount(shown, minlength=count)[band] + 1)
