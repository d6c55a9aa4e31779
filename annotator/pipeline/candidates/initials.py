"""Candidates by the first letters of their words: for acronyms that are not stated, and abbreviated names."""

from functools import lru_cache

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints
from annotator.graph.index import Index
from annotator.graph.storage import HashTable
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import CellEntities
from annotator.pipeline.candidates.ngrams import is_studied
from annotator.pipeline.evidence.abbreviations import ABBREVIATIONS, LEFT_OUT, SUBTITLE
from annotator.pipeline.evidence.kind import judge
from annotator.pipeline.evidence.names import name_kinds
from annotator.pipeline.evidence.organisations import ACRONYM_PATTERN, ACRONYMS, ORGANISATIONS, bare_name
from annotator.text.hashing import Letters
from annotator.text.keys import name_keys

_MOST_ENTITIES, _MOST_TITLES = 200, 3


def _initials(texts: pl.Series) -> pl.Series:
    words = name_keys(texts.str.replace_all("'", " ", literal=True)).str.split(" ")
    return words.list.eval(pl.element().filter(~pl.element().is_in(LEFT_OUT)).str.head(1)).list.join("")


@lru_cache(maxsize=2)
def _by_initials(index: Index) -> HashTable:
    """Of each label, also without its subtitles or legal form."""
    labels = index.entities.label.all()
    parts = labels.str.replace_all(SUBTITLE, "\n").str.split("\n")
    bare = [pl.Series(map(bare_name, labels), dtype=pl.String)] if ORGANISATIONS in name_kinds(index) else []
    titles = pl.concat(
        [labels, *bare, *(parts.list.head(count + 1).list.join(" ") for count in range(_MOST_TITLES))]
    )
    return HashTable(
        HashTable.encode(Letters.of(_initials(titles)).hashes(), np.arange(len(titles)) % len(index))
    )


def by_initials(batch: Batch, index: Index, cells: Ints, abbreviated: Bools) -> CellEntities:
    """Some columns are known to be `abbreviated`."""
    if not name_kinds(index) or not is_studied(index):
        return CellEntities(cells[:0], cells[:0])
    texts = batch.mentions.text.gather(batch.cells.mention[cells])
    is_acronym = texts.str.contains(ACRONYM_PATTERN)
    chosen = np.flatnonzero(is_acronym.to_numpy() | abbreviated[batch.cells.column[cells]])
    if not len(chosen):
        return CellEntities(chosen, chosen)
    texts = texts.gather(chosen)
    letters = name_keys(texts).str.replace_all(" ", "").zip_with(is_acronym.gather(chosen), _initials(texts))
    place, entity = _by_initials(index).find(Letters.of(letters).hashes(), _MOST_ENTITIES)
    fit = judge([*ABBREVIATIONS, ACRONYMS], texts.gather(place), index.entities.label.take(entity)).pair
    return CellEntities(cells[chosen[place[fit]]], entity[fit])
