"""Candidates from whichever of a row's cells single entries out: an address, a phone number, a birth date."""

import numpy as np

from annotator.arrays import Bools, Ints, factorize, join, sorting
from annotator.learning.tfidf import Terms
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import CellEntities
from annotator.pipeline.evidence.entries import Entries
from annotator.pipeline.settings import SETTINGS
from annotator.text.keys import name_keys


def row_terms(batch: Batch, entries: Entries, cells: Ints, columns: Bools) -> Terms:
    """For each of these cells, the terms of itself and of its row's cells in these columns."""
    others = np.flatnonzero(columns[batch.cells.column] & batch.cells.filled)
    others = others[sorting(batch.cells.row[others])]
    owner, place = join(batch.cells.row[others], batch.cells.row[cells])
    texts, text = factorize(batch.cells.text[np.concatenate([others[place], cells])])
    keys = name_keys(batch.texts.gather(texts).str.head(SETTINGS.longest_mention))
    owner = np.concatenate([owner, np.arange(len(cells))])
    return entries.together([(owner, entries.terms(keys, whole=True), text)], len(cells))


def by_rows(batch: Batch, entries: Entries, cells: Ints, columns: Bools) -> CellEntities:
    terms = row_terms(batch, entries, cells, columns)
    place, entity = entries.tfidf.nearest(terms, SETTINGS.row_postings, SETTINGS.row_entries)
    return CellEntities(cells[place], entity)
