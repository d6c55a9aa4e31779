"""Columns as sets of hashed tokens, in several views: what a classifier learns from."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from annotator.arrays import Ints, distinct, pack, sums, unpack
from annotator.pipeline.columns.column_texts import ColumnTexts
from annotator.pipeline.columns.labels import letter_runs
from annotator.text.hashing import Letters, mix, short
from annotator.text.words import words_of

_Tokens = tuple[Ints, Ints]  # for each token, its owner and its hash
_known: WeakKeyDictionary[ColumnTexts, list[tuple[str, Ints, Ints]]] = WeakKeyDictionary()


def column_tokens(texts: ColumnTexts) -> list[tuple[str, Ints, Ints]]:
    """For each view, its name and the distinct pairs of a column and a token, sorted."""
    if texts not in _known:
        _known[texts] = list(_views(texts))
    return _known[texts]


def _views(texts: ColumnTexts) -> Iterator[tuple[str, Ints, Ints]]:
    cells = texts.cells
    cells = cells.zip_with(cells.str.len_chars() < 56, cells.str.head(44) + cells.str.tail(12))
    lower = cells.str.to_lowercase()
    digitless = lower.str.replace_all(r"\d", "9")
    pattern = (
        cells.str.replace_all(r"[\p{Ll}\p{Lo}]{2,}", "aa")
        .str.replace_all(r"\p{Ll}", "a")
        .str.replace_all(r"\p{Lu}", "A")
        .str.replace_all(r"\d", "9")
    )
    of_cells = {
        "letters": [letter_runs("^" + lower + "$", length) for length in (2, 4)],
        "words": [words_of(texts.cells.str.head(200).str.to_lowercase().str.replace_all(r"\W+", " "))],
        "pattern": [_whole(pattern), *(letter_runs("^" + pattern + "$", length) for length in (1, 3, 5))],
        "ends": [
            _whole(cut(length)) for cut in (digitless.str.head, digitless.str.tail) for length in (1, 2, 4)
        ],
    }
    views = {name: [(texts.column[cell], token) for cell, token in parts] for name, parts in of_cells.items()}
    views["sizes"] = _sizes(texts)
    named = np.flatnonzero((texts.header != "").to_numpy())
    header = texts.header.gather(named)
    of_header = (_whole(header), words_of(header), letter_runs(" " + header + " ", 3))
    views["header"] = [(named[owner], token) for owner, token in of_header]
    for view, (name, parts) in enumerate(views.items()):
        keys = [
            pack(owner, short(mix(token, 100 * view + part))) for part, (owner, token) in enumerate(parts)
        ]
        yield name, *unpack(distinct(np.concatenate(keys)))


def _whole(texts: pl.Series) -> _Tokens:
    return np.arange(len(texts)), short(Letters.of(texts).hashes())


def _sizes(texts: ColumnTexts) -> list[_Tokens]:
    """Coarse measures of the values, each on two overlapping scales so that neighbours share a token."""
    column, count, cells = texts.column, texts.count, texts.batch.cells
    filled = np.maximum(np.bincount(column, minlength=count), 1)
    number = cells.number[texts.cell]
    numeric = np.flatnonzero(np.isfinite(number))
    different = np.bincount(unpack(distinct(pack(column, cells.text[texts.cell])))[0], minlength=count)
    every = np.arange(count)
    measures = [
        (every, sums(column, 2 * np.log1p(texts.cells.str.len_chars().to_numpy()), count) / filled),
        (every, 2 * different / filled),
        (every, 2 * (texts.batch.columns.position == 0)),
        (column[numeric], 1.5 * np.arcsinh(number[numeric])),
        (column, cells.date[texts.cell] / 200_000),
    ]
    return [
        (owner, np.floor(value + shift).astype(np.int64)) for owner, value in measures for shift in (0, 0.5)
    ]
