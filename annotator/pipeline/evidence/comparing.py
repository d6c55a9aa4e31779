"""The level at which a cell agrees with a value of a field: as its kind, as a date or number, or as text."""

from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from annotator.arrays import Bools, Floats, Ints, factorize, pack, top
from annotator.pipeline.batch import Batch, Cells
from annotator.pipeline.evidence.entries import Entries, Field
from annotator.pipeline.evidence.kind import LEVELS, Degree, Level, judge
from annotator.pipeline.evidence.values import compare_dates, compare_numbers
from annotator.text.keys import name_keys

SAME = Level(Degree.SAME, "Its {field} agrees with “{written}” in the same row.")
SLIP = Level(Degree.SLIP, "Its {field}, “{stated}”, is a slip away from “{written}”.")
HELD = Level(Degree.CLOSE, "Its {field}, “{stated}”, and “{written}” hold the same words.")
CLOSE, ALIKE, PARTLY = (
    Level(degree, "Its {field} is close to “{written}” in the same row.")
    for degree in (Degree.CLOSE, Degree.ALIKE, Degree.PARTLY)
)
FAINT, DIFFERENT = (
    Level(degree, "The graph gives another {field} than “{written}”.")
    for degree in (Degree.FAINT, Degree.DIFFERENT)
)
SWAPPED_DATE = Level(Degree.SLIP, "Its {field} is “{written}” with day and month swapped.")
SAME_YEAR = Level(Degree.EQUIVALENT, "Its {field}, {stated}, agrees with “{written}” as far as both go.")
WITHIN = Level(Degree.SAME, "“{written}” lies within its period, {stated}.")
OUTSIDE = Level(Degree.DIFFERENT, "“{written}” lies outside its period, {stated}.")

_LONGEST_SLIP = 60  # letters; longer texts are compared only by their words


class Comparisons(NamedTuple):
    """For the pairs whose entity has the field, its best value."""

    pair: Ints
    value: Ints
    level: Ints
    likeness: Floats


def degrees(level: Ints) -> Ints:
    return np.array([each.degree for each in LEVELS]).take(level)


def compare(batch: Batch, entries: Entries, field: Field, cell: Ints, entity: Ints) -> Comparisons:
    cells = batch.cells
    pair, value = field.values_of(entity)
    written = factorize(pack(cells.column[cell], cells.text[cell]))[1]
    distinct, place = factorize(pack(written[pair], value))
    example = np.zeros(len(distinct), np.int64)
    example[place] = np.arange(len(place))
    level, likeness = _levels(batch, entries, field, cell[pair[example]], value[example])
    level, likeness = level[place], likeness[place]
    best = top(pair, degrees(level) + likeness, 1)
    best = best[level[best] >= 0]
    return Comparisons(pair[best], value[best], level[best], likeness[best])


def _select(rules: list[tuple[Bools, Level]]) -> Ints:
    return np.select([holds for holds, _ in rules], [level.number for _, level in rules], DIFFERENT.number)


def _levels(batch: Batch, entries: Entries, field: Field, cell: Ints, value: Ints) -> tuple[Ints, Floats]:
    """The level is -1 where there is nothing to compare."""
    cells = batch.cells
    if field.until is not None:
        return _of_periods(cells.date[cell], field.date[value], field.until[value])
    texts, text = factorize(cells.text[cell])
    keys = name_keys(batch.texts.gather(texts))
    written, stated = keys.gather(text), field.key.gather(value)
    level, likeness = np.full(len(cell), SAME.number), np.ones(len(cell), np.float32)
    dated = (field.date[value] != 0) & (cells.date[cell] != 0)
    known = np.where(dated, np.nan, field.number[value])
    counted = ~np.isnan(known) & ~(np.isnan(cells.number[cell]) & (cells.date[cell] == 0))
    open_ = np.flatnonzero((written != stated).to_numpy() | counted)
    if not len(open_):
        return level, likeness
    slip = slips(written.gather(open_), stated.gather(open_))

    at = dated[open_]
    level[open_[at]], likeness[open_[at]] = _of_dates(field.date[value[open_[at]]], cells, cell[open_[at]])
    at = counted[open_]
    level[open_[at]], likeness[open_[at]] = _of_numbers(known[open_[at]], cells, cell[open_[at]], slip[at])
    at = ~dated[open_] & ~counted[open_]
    if at.any():
        values, which = factorize(value[open_[at]])
        terms = entries.terms(keys), entries.terms(field.key.gather(values))
        own = text[open_[at]]
        overlap = entries.tfidf.overlaps(terms[0], own, terms[1], which)
        shares = (
            overlap / entries.tfidf.weights(terms[0])[own],
            overlap / entries.tfidf.weights(terms[1])[which],
        )
        level[open_[at]], likeness[open_[at]] = _of_texts(*shares, slip[at])

    open_ = open_[level[open_] != SAME.number]
    found = judge(field.kinds, batch.texts.gather(cells.text[cell[open_]]), field.text.gather(value[open_]))
    level[open_[found.pair]] = found.level
    likeness[open_[found.pair]] = degrees(found.level) / Degree.SAME
    return level, likeness


def slips(written: pl.Series, stated: pl.Series) -> Ints:
    """1 for a slip, and 2 if only spaces differ."""
    one, other = (
        each.str.head(_LONGEST_SLIP).str.replace_all(" ", "", literal=True) for each in (written, stated)
    )
    edits = cpdist(one.to_list(), other.to_list(), scorer=OSA.distance, score_cutoff=3)
    length = np.maximum(one.str.len_bytes().to_numpy(), other.str.len_bytes().to_numpy())
    allowed = (length >= 4) * (1 + (length >= 7) * ~one.str.contains("[0-9]").to_numpy())
    return ((edits <= allowed) * 1 + (edits == 0)) * (length < 0.8 * _LONGEST_SLIP)


def _of_texts(written: Floats, stated: Floats, slip: Ints) -> tuple[Ints, Floats]:
    """From the share of each side's words that the other has."""
    cosine = np.sqrt(written * stated)
    rules = [
        (slip == 2, SAME),
        (slip == 1, SLIP),
        (np.maximum(written, stated) > 0.98, HELD),
        (cosine > 0.75, CLOSE),
        (cosine > 0.5, ALIKE),
        (cosine > 0.28, PARTLY),
        (cosine > 0.1, FAINT),
    ]
    return _select(rules), np.maximum(cosine, np.where(slip, 0.6 + 0.2 * slip, 0))


def _of_numbers(known: Floats, cells: Cells, cell: Ints, slip: Ints) -> tuple[Ints, Floats]:
    closeness = np.nan_to_num(compare_numbers(known, cells, cell))
    exact = np.isclose(known, cells.number[cell], rtol=1e-12) | (known == cells.date[cell])
    # Long whole numbers are codes or dates, which are not the same for being near.
    is_code = (known % 1 == 0) & (cells.step[cell] == 1) & (cells.unit_factor[cell] == 1) & (known >= 1000)
    rules = [
        (exact | ((closeness == 1) & ~is_code), SAME),
        (known * 10_000 == cells.date[cell] - cells.date[cell] % 10_000, SAME_YEAR),
        ((slip > 0) & is_code, SLIP),
        (closeness > 0.65, ALIKE),
        (closeness > 0.25, PARTLY),
        (closeness > 0.02, FAINT),
    ]
    level = _select(rules)
    return level, degrees(level) / Degree.SAME


def _of_dates(known: Ints, cells: Cells, cell: Ints) -> tuple[Ints, Floats]:
    written, agreement = cells.date[cell], compare_dates(known, cells, cell)
    (year, month, day), (own_year, own_month, own_day) = (
        (each // 10_000, each // 100 % 100, each % 100) for each in (known, written)
    )
    other_digits = sum(known // 10**place % 10 != written // 10**place % 10 for place in range(8))
    rules = [
        (agreement == 1, SAME),
        (agreement > 0.5, SAME_YEAR),
        ((year == own_year) & (month == own_day) & (day == own_month), SWAPPED_DATE),
        ((other_digits == 1) & (own_day > 1), SLIP),
        (year == own_year, ALIKE),
        (np.abs(year - own_year) <= 1, PARTLY),
        ((np.abs(year - own_year) <= 4) | (other_digits == 1), FAINT),
    ]
    level = _select(rules)
    return level, degrees(level) / Degree.SAME


def _of_periods(written: Ints, first: Ints, last: Ints) -> tuple[Ints, Floats]:
    def latest(date: Ints) -> Ints:
        return np.where(date % 10_000, date, date + 1231)

    within = (latest(written) >= first) & (written <= latest(last))
    return np.where(written, _select([(within, WITHIN)]), -1), within.astype(np.float32)
