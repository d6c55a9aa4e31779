"""The columns of offers besides their title and description, and how two offers agree in each."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import product

import numpy as np
import polars as pl

from annotator.arrays import Bools, Floats, Ints
from annotator.products.attributes import plain
from annotator.products.compare import Features, overlap
from annotator.products.offers import HEADERS
from annotator.products.vectors import Sparse, find_each, rarity, row_sums, terms, unit
from annotator.text.keys import name_keys
from annotator.text.numbers import read_numbers

_READ_ELSEWHERE = ("id", "title", "description", "specs", "url", "gtin")
_MOSTLY = 0.9
_PROSE_LENGTH = 200
_ENOUGH_VALUES, _LEAST_REPEATED = 20, 0.01
_LEAST_LIKENESS = 0.3  # of the values of two columns with different headers
_GAPS = [1e-12, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7]  # between numbers, as a share of the larger
_SIMILARITIES = [0.7, 0.4, 0.15]


class ColumnContent(StrEnum):
    TEXT = "text"
    WHOLE_NUMBER = "whole number"  # a year, a size, a postcode
    MEASURE = "measure"  # a price, a rating, a latitude: it may differ a little
    KEY = "key"  # a shop's own number or address for the offer: it says something only if equal
    PROSE = "prose"


# For each level of agreement, the log odds that it adds until the tables show otherwise. Level 0 is unknown.
ASSUMED_ODDS: dict[ColumnContent, list[float]] = {
    ColumnContent.TEXT: [0, 0.1, 0.1, 0, 0, -0.2, -0.4],
    ColumnContent.WHOLE_NUMBER: [0, 0.2, *[-1.5] * len(_GAPS)],
    ColumnContent.MEASURE: [0, 0.4, 0.4, 0.3, 0.2, 0, -0.3, -0.6, -1],
    ColumnContent.KEY: [0, 1, 0, 0, 0, 0, 0],
    ColumnContent.PROSE: [0, 0, 0, 0, 0, 0, 0],
}


def column_kinds(offers: pl.DataFrame) -> dict[str, ColumnContent]:
    """The columns that can tell something of a pair."""
    kinds = {}
    for column in offers.drop(_READ_ELSEWHERE, strict=False):
        filled = column.filter(column != "")
        if len(filled) and (kind := _kind(filled)):
            kinds[column.name] = kind
    return kinds


def _kind(values: pl.Series) -> ColumnContent | None:
    def mostly(marks: pl.Series | Bools) -> bool:
        return marks.sum() >= _MOSTLY * len(values)

    if re.search(r"(sku|id|index)$|^(unnamed\d*)?$", values.name) or mostly(
        values.str.contains("^https?://")
    ):
        return ColumnContent.KEY
    numeric = mostly(~np.isnan(_numbers(values)))
    fractions = values.str.contains(r"\d[.,]\d*[1-9]").sum() > (1 - _MOSTLY) * len(values)
    if numeric and (values.name == "price" or fractions):
        return ColumnContent.MEASURE
    repeated = name_keys(values).str.replace_all(" ", "").is_duplicated().sum() / len(values)
    if len(values) >= _ENOUGH_VALUES and repeated < _LEAST_REPEATED and mostly(~values.str.contains("[ @]")):
        return ColumnContent.TEXT if values.name == "mpn" else ColumnContent.KEY
    if numeric:
        return ColumnContent.WHOLE_NUMBER
    return (
        ColumnContent.PROSE
        if values.str.len_chars().sum() > _PROSE_LENGTH * len(values)
        else ColumnContent.TEXT
    )


def _numbers(texts: pl.Series) -> Floats:
    """In base units. A decimal comma is read only where a decimal point cannot be."""
    numbers = read_numbers(texts)
    point, comma = numbers.value
    return np.where(np.isnan(point), comma, point) * np.nan_to_num(numbers.unit_factor, nan=1)


class ComparedColumn:
    def __init__(
        self, values: pl.Series, kind: ColumnContent, letters: pl.Series, known: "ComparedColumn | None"
    ) -> None:
        """`letters` is each offer's whole text without spaces, where another's value may be found."""
        self.name, self.kind, self._letters = values.name, kind, letters
        self._is_numeric = kind in (ColumnContent.WHOLE_NUMBER, ColumnContent.MEASURE)
        if self._is_numeric:
            self._numbers = _numbers(values)
        else:
            keys = name_keys(plain(values))
            self._keys, self._grams = keys.str.replace_all(" ", ""), terms(keys, "char_wb", (3, 3))
            self._rarity: Floats = known._rarity if known else rarity(self._grams, 2)

    def features(self, left: Ints, right: Ints) -> Features:
        """Missing where an offer is silent."""
        if self._is_numeric:
            one, other = self._numbers[left], self._numbers[right]
            larger = np.maximum(np.maximum(abs(one), abs(other)), 1e-30)
            return {"gap": abs(one - other) / larger, "difference": abs(one - other), "larger": larger}
        first, second = self._keys.gather(left), self._keys.gather(right)
        found = [
            np.where(key == "", np.nan, find_each(self._letters.gather(rows), key).is_not_null())
            for key, rows in [(first, right), (second, left)]
        ]
        return {
            "equal": np.where((first == "") | (second == ""), np.nan, first == second),
            "found": np.fmax(*found),
            "both_found": np.minimum(*found),
            "similarity": overlap("", self._grams[left], self._grams[right], self._rarity)["_cosine"],
        }

    def levels(self, left: Ints, right: Ints) -> Ints:
        """0 if unknown, 1 if equal, and more the further apart."""
        features = self.features(left, right)
        if self._is_numeric:
            return np.where(np.isnan(features["gap"]), 0, 1 + np.digitize(features["gap"], _GAPS))
        return np.select(
            [features["equal"] == 1, features["found"] == 1, np.isnan(features["equal"])],
            [1, 2, 0],
            3 + np.digitize(np.nan_to_num(features["similarity"]), _SIMILARITIES),
        )


def stacked(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Two tables as one, in the columns that both have under one header or, by their values, under two."""
    for one, other in _counterparts(left, right):
        # A field's name is preferred, but a guess never fills the brand, which models of format 1 read.
        name = other if one == "brand" or (other in HEADERS and other != "brand") else one
        left, right = left.with_columns(left[one].alias(name)), right.with_columns(right[other].alias(name))
    shared = [name for name in left.columns if name in right.columns]
    return pl.concat([left.select(shared), right.select(shared)])


def _counterparts(left: pl.DataFrame, right: pl.DataFrame) -> Iterator[tuple[str, str]]:
    kinds = [column_kinds(table) for table in (left, right)]
    spare = [
        {name: _vocabulary(table[name]) for name in kinds[side] if name not in kinds[1 - side]}
        for side, table in enumerate((left, right))
    ]
    likeness = {
        (one, other): row_sums(spare[0][one].multiply(spare[1][other]))[0]
        for one, other in product(*spare)
        if not (one in HEADERS and other in HEADERS) and kinds[0][one] == kinds[1][other]
    }
    for one, other in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[one, other] >= _LEAST_LIKENESS and one in spare[0] and other in spare[1]:
            del spare[0][one], spare[1][other]
            yield one, other


def _vocabulary(values: pl.Series) -> Sparse:
    words = terms(name_keys(values.unique()).str.join(" "))
    return unit(words, np.ones(words.shape[1], np.float32))
