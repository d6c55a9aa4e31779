"""Which pairs of offers are worth judging, and which need no judging."""

import numpy as np
import polars as pl

from annotator.arrays import Floats, Ints, distinct, pack, unpack
from annotator.products.identifiers import gtins
from annotator.products.vectors import Sparse, nearest

CERTAIN = 40.0  # the log odds of two offers with one GTIN


def candidate_pairs(
    offers: pl.DataFrame, vectors: Sparse, left: Ints, right: Ints, count: int
) -> tuple[Ints, Ints]:
    """Each of these rows with the `count` most similar of the other side, and with one that has its GTIN."""
    codes = gtins(offers["gtin"]).to_frame().with_row_index("row")
    found = []
    for queries, targets in [(left, right), (right, left)][: 1 if left is right else 2]:
        near, similarity = nearest(vectors[queries], vectors[targets], count)
        coded = codes[queries].join(codes[targets].unique("gtin", keep="first"), "gtin")
        one = np.concatenate([queries[similarity.nonzero()[0]], coded["row"]])
        other = np.concatenate([targets[near[similarity > 0]], coded["row_right"]])
        if left is right:
            one, other = np.minimum(one, other), np.maximum(one, other)
        found.append((pack(one, other) if queries is left else pack(other, one))[one != other])
    return unpack(distinct(np.concatenate(found)))


def settled_odds(offers: pl.DataFrame, left: Ints, right: Ints) -> Floats:
    """Two valid GTINs settle a pair, either way. NaN for other pairs."""
    codes = gtins(offers["gtin"])
    same = codes[left] == codes[right]
    return np.where(same.is_null(), np.nan, np.where(same.fill_null(False), CERTAIN, -CERTAIN))
