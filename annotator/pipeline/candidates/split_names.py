"""Names that are spread over two neighbouring columns, in either order."""

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, maxima, pack, sums, top
from annotator.graph.index import Index
from annotator.pipeline.batch import Batch
from annotator.pipeline.settings import SETTINGS
from annotator.text.hashing import Letters
from annotator.text.keys import name_keys
from annotator.text.names import Form

_LEAST_SHARE = 0.15  # of the sampled rows, whose two cells must make a name


def join_split_names(batch: Batch, index: Index) -> Batch:
    """The column with a name's last part mentions the whole name; the other only stays linked as a genus."""
    columns, cells = batch.columns, batch.cells
    open_ = columns.searched & ~columns.hidden
    words = batch.mentions.text.str.count_matches(" ", literal=True).to_numpy()
    open_ &= sums(batch.mentions.column, words - 0.5, len(columns)) < 0
    second = np.flatnonzero(open_ & np.roll(open_, 1) & (columns.position > 0))
    first, last = np.concatenate([second - 1, second]), np.concatenate([second, second - 1])
    pair, cell = batch.sample(last, 4 * SETTINGS.sampled_rows)
    if not len(cell):
        return batch
    parts = [
        name_keys(batch.texts.gather(cells.text[each])) for each in (batch.beside(cell, first[pair]), cell)
    ]
    row, entity = _entities_named(index, parts[0] + " " + parts[1])
    # "Paris, Texas" is a name too, but of what the first part names alone.
    whole = ~index.entities.label.take(entity).str.contains(",", literal=True).to_numpy()
    for part in parts:
        alone = _entities_named(index, part)
        whole &= ~np.isin(pack(row, entity), pack(*alone)) & (part != "").to_numpy()[row]
    found = sums(pair, maxima(row, whole, len(cell)), len(last))
    best = top(np.maximum(first, last), found, 1)
    best = best[
        (found[best] >= 2) & (found[best] >= _LEAST_SHARE * np.bincount(pair, minlength=len(last))[best])
    ]
    best = best[~np.isin(np.minimum(first, last)[best], np.maximum(first, last)[best])]
    if not len(best):
        return batch
    binomial = index.entities.label.take(entity).str.contains(r"^\p{Lu}\p{Ll}+ \p{Ll}").to_numpy() & whole
    is_genus = 2 * sums(pair[row], binomial, len(last))[best] > found[best]
    return _joined(batch, first[best], last[best], is_genus)


def _entities_named(index: Index, keys: pl.Series) -> tuple[Ints, Ints]:
    squeezed, postings = Letters.of(keys).squeezed(), index.names.postings
    key, name = index.names.find(squeezed.hashes(), squeezed.signatures())
    owner, place = postings.of(name, 8)
    spelt = postings.form[place] <= Form.ALIAS
    return key[owner[spelt]], postings.entity[place[spelt]].astype(np.int64)


def _joined(batch: Batch, first: Ints, last: Ints, is_genus: Bools) -> Batch:
    columns, asked = batch.columns, batch.columns.named
    searched = columns.searched.copy()
    searched[first] = is_genus | asked[first]
    # Where the column of first parts is asked for, and is no genus, it too stands for the whole name.
    twice = np.flatnonzero(asked[first] & ~is_genus)
    searched[last[twice]] = asked[last[twice]]
    pair, cell = columns.cells(np.concatenate([last, first[twice]]))
    pair = np.concatenate([np.arange(len(last)), twice])[pair]
    parts = [batch.texts.gather(batch.cells.text[batch.beside(cell, each[pair])]) for each in (first, last)]
    written = batch.cells.filled[cell]
    return batch.with_mentions(
        searched, cell[written], (parts[0] + " " + parts[1]).str.strip_chars().filter(written)
    )
