"""How well a cell's number or date agrees with one in the graph, from 0 to 1."""

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.pipeline.batch import Cells


def compare_numbers(known: Floats, cells: Cells, cell: Ints) -> Floats:
    number, step = cells.number[cell], cells.step[cell]
    strength = _closeness(known, number, step)
    for written, factor in ((cells.other_number[cell], 1.0), (number, cells.unit_factor[cell])):
        other = np.flatnonzero(~np.isnan(written) & (written * factor != number))
        scale = np.broadcast_to(factor, len(cell))[other]
        strength[other] = np.maximum(
            strength[other], _closeness(known[other], written[other] * scale, step[other] * scale)
        )
    # Tables often leave out that they count in thousands or millions, or in kilometres.
    far = np.flatnonzero((known > 500 * number) & (number > 0))
    scale = 1000.0 ** np.round(np.log10(known[far] / number[far]) / 3)
    strength[far] = np.maximum(
        strength[far], 0.7 * _closeness(known[far], number[far] * scale, step[far] * scale)
    )
    return strength


def _closeness(known: Floats, number: Floats, step: Floats) -> Floats:
    gap = np.abs(known - number)
    relative = (gap / np.maximum(np.maximum(np.abs(known), np.abs(number)), 1e-12)).astype(np.float32)
    # Measurements drift between sources, so near values count too, though always less than rounded ones.
    drift = np.float32(0.75) / (1 + (relative * 25) ** 2)
    return np.where((relative < 1e-5) | ((gap <= step / 2) & (relative < 0.05)), np.float32(1), drift)


def compare_degrees(known: Floats, written: Floats) -> Floats:
    """A coordinate is near or far by its difference, however large it is."""
    return 0.9 / (1 + ((known - written) / 0.15) ** 2)


def compare_dates(known: Ints, cells: Cells, cell: Ints) -> Floats:
    written = cells.date[cell]
    strength = _agreement(
        known, np.where(written, written, np.nan_to_num(cells.number[cell]) * 10_000).astype(np.int64)
    )
    other = np.flatnonzero(cells.other_date[cell])
    strength[other] = np.maximum(strength[other], _agreement(known[other], cells.other_date[cell[other]]))
    return strength


def _agreement(known: Ints, written: Ints) -> Floats:
    """Dates agree at the precision they share. 1 January often stands for a year alone."""
    strength = np.zeros(len(known), np.float32)
    close = np.flatnonzero(known // 10_000 == written // 10_000)
    one, other = known[close] % 10_000, written[close] % 10_000
    by_month = (one // 100 == other // 100) & ((one % 100 == 0) | (other % 100 == 0))
    rules = [one == other, by_month | (one == 0) | (other == 0), (one == 101) | (other == 101)]
    strength[close] = np.select(rules, [1, 0.9, 0.6], 0)
    return strength
