"""Texts as sparse sets of terms, weighted by rarity, and the search for similar ones."""

from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

Sparse: TypeAlias = sparse.csr_matrix
Floats: TypeAlias = NDArray[np.floating]
Integers: TypeAlias = NDArray[np.integer]

_SLOTS = 2**20
_COMMON = 500  # a term held by more targets proposes none of them, which keeps the search linear
_ROWS_AT_ONCE = 1000


def terms(texts: pl.Series, analyzer: str = "word", lengths: tuple[int, int] = (1, 1)) -> Sparse:
    """A row of ones for each text: its hashed runs of words or of characters."""
    return HashingVectorizer(
        analyzer=analyzer,
        ngram_range=lengths,
        token_pattern=r"\S+" if analyzer == "word" else None,
        lowercase=False,
        n_features=_SLOTS,
        binary=True,
        norm=None,
        alternate_sign=False,
        dtype=np.float32,
    ).transform(texts.to_list())


def term_rows(indices: Integers, starts: Integers) -> Sparse:
    """Stored `terms`, checked so that no index points outside its array."""
    rows = sparse.csr_matrix((np.ones(len(indices), np.float32), indices, starts), (len(starts) - 1, _SLOTS))
    rows.check_format(full_check=True)
    return rows


def holders(rows: Sparse) -> Integers:
    """How many rows hold each term."""
    return np.bincount(rows.indices, minlength=rows.shape[1])


def rarity(rows: Sparse, floor: int = 1, imagined_rows: int = 0) -> Floats:
    """Inverse document frequency. Terms seen `floor` times or fewer are all equally rare."""
    return np.log1p((rows.shape[0] + imagined_rows) / np.maximum(holders(rows), floor)).astype(np.float32)


def weighted(rows: Sparse, weights: NDArray) -> Sparse:
    result = sparse.csr_matrix(
        (rows.data * weights[rows.indices], rows.indices, rows.indptr), rows.shape, copy=True
    )
    result.eliminate_zeros()
    return result


def unit(rows: Sparse, weights: Floats) -> Sparse:
    return normalize(weighted(rows, weights), copy=False)


def row_sums(rows: Sparse) -> Floats:
    return np.asarray(rows.sum(axis=1)).ravel()


def nearest(queries: Sparse, targets: Sparse, count: int) -> tuple[Integers, Floats]:
    """For each query, the `count` targets with the largest products, best first; gaps have product 0."""
    postings = weighted(targets, holders(targets) <= _COMMON).T.tocsr()
    found = np.zeros((queries.shape[0], count), np.int64)
    products = np.zeros(found.shape, np.float32)
    for start in range(0, len(found), _ROWS_AT_ONCE):
        block = queries[start : start + _ROWS_AT_ONCE]
        rough = block @ postings
        for row, (begin, end) in enumerate(zip(rough.indptr, rough.indptr[1:], strict=False), start):
            kept = min(count, end - begin)
            best = begin + np.argpartition(-rough.data[begin:end], kept - 1)[:kept]
            found[row, :kept], products[row, :kept] = rough.indices[best], 1
        rows, places = products[start : start + _ROWS_AT_ONCE].nonzero()
        products[start + rows, places] = row_sums(block[rows].multiply(targets[found[start + rows, places]]))
    order = np.argsort(-products, axis=1, kind="stable")
    return np.take_along_axis(found, order, 1), np.take_along_axis(products, order, 1)


def find_each(texts: pl.Series, parts: pl.Series) -> pl.Series:
    """Where each text has its part; null if it does not."""
    pairs = pl.DataFrame({"text": texts, "part": parts})
    return pairs.select(pl.col("text").str.find(pl.col("part"), literal=True)).to_series()


def components(count: int, left: Integers, right: Integers) -> Integers:
    """A cluster number for each of `count` items, given the links between them."""
    links = sparse.coo_matrix((np.ones(len(left)), (left, right)), (count, count))
    return sparse.csgraph.connected_components(links, directed=False)[1]
