"""How two offers agree and conflict, as numbers that do not depend on which comes first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process
from scipy import sparse

from annotator.products.attributes import FACTS, attributes
from annotator.products.vectors import Floats, Integers, Sparse, rarity, row_sums, terms, unit

Features: TypeAlias = dict[str, Floats]

_WORD_VIEWS = [
    "title",
    "pieces",
    "numbers",
    "opening",
    "brand",
    "codes",
    "text",
    "text_codes",
    "text_quantities",
]
_GRAM_VIEWS = {
    "title_grams": ("letters", "char", (3, 4)),
    "code_grams": ("codes", "char_wb", (4, 5)),
    "text_code_grams": ("text_codes", "char_wb", (6, 6)),
}
_PAIRS_AT_ONCE = 10_000
_RARE = 4  # about one product's offers, so the terms of an unseen product weigh what a seen one's did


@dataclass(frozen=True)
class Profiles:
    """Offers made ready for comparison: a sparse row of terms for each view of each offer."""

    texts: pl.DataFrame
    views: dict[str, Sparse]

    @classmethod
    def of(cls, offers: pl.DataFrame) -> "Profiles":
        texts = attributes(offers)
        views = {name: terms(texts[name]) for name in _WORD_VIEWS + FACTS}
        views |= {
            name: terms(texts[column], analyzer, lengths)
            for name, (column, analyzer, lengths) in _GRAM_VIEWS.items()
        }
        return cls(texts, views)

    def weights(self) -> dict[str, Floats]:
        return {name: rarity(rows, _RARE) for name, rows in self.views.items() if name not in FACTS}

    def search_vectors(self, weights: dict[str, Floats], shares: dict[str, float]) -> Sparse:
        """Rows whose product is the mean of several views' cosines, each with its share."""
        parts = [unit(self.views[name], weights[name]) * share**0.5 for name, share in shares.items()]
        return sparse.hstack(parts, format="csr", dtype=np.float32)


def unordered(name: str, one: Floats, other: Floats) -> Features:
    return {f"{name}_low": np.minimum(one, other), f"{name}_high": np.maximum(one, other)}


def overlap(name: str, left: Sparse, right: Sparse, weights: Floats) -> Features:
    """Row by row, how much of the two sets of terms is shared. Missing where a set is empty."""
    squares = weights**2
    shared, sizes = left.multiply(right) @ squares, (left @ squares, right @ squares)
    with np.errstate(invalid="ignore"):
        return {
            f"{name}_cosine": shared / np.sqrt(sizes[0] * sizes[1]),
            f"{name}_shared": shared,
            **unordered(f"{name}_covered", shared / sizes[0], shared / sizes[1]),
            **unordered(f"{name}_unshared", sizes[0] - shared, sizes[1] - shared),
        }


def compare(profiles: Profiles, weights: dict[str, Floats], left: Integers, right: Integers) -> Features:
    features: Features = {}
    views = profiles.views
    for name, view_weights in weights.items():
        features |= overlap(name, views[name][left], views[name][right], view_weights)
    for part, whole in [("title", "text"), ("opening", "text"), ("codes", "text_codes"), ("brand", "text")]:
        found = [
            overlap("in", views[part][one], views[whole][other], weights[whole])["in_shared"]
            / np.maximum(views[part][one] @ weights[whole] ** 2, 1e-6)
            for one, other in [(left, right), (right, left)]
        ]
        features |= unordered(f"{part}_in_{whole}", *found)
    for name in FACTS:
        features[name] = agreement(views[name][left], views[name][right])
    features["conflicts"] = np.sum([features[name] == 0 for name in FACTS], axis=0, dtype=np.float32)
    for column, scorer in [
        ("title", fuzz.token_set_ratio),
        ("opening", fuzz.partial_ratio),
        ("codes", fuzz.partial_ratio),
    ]:
        texts = profiles.texts[column].str.slice(0, 150)
        features[f"{column}_spelling"] = process.cpdist(
            texts[left].to_list(), texts[right].to_list(), scorer=scorer
        )
    return features


def agreement(left: Sparse, right: Sparse) -> Floats:
    """1 where one offer states all that the other does, 0 on a conflict, missing where one is silent."""
    with np.errstate(invalid="ignore"):
        return row_sums(left.multiply(right)) / np.minimum(row_sums(left), row_sums(right))


def batches(count: int) -> list[slice]:
    """Pairs are compared a batch at a time, so that their features never fill the memory."""
    return [slice(start, start + _PAIRS_AT_ONCE) for start in range(0, count, _PAIRS_AT_ONCE)]


def in_batches(judge: Callable[[Integers, Integers], Floats], left: Integers, right: Integers) -> Floats:
    return np.concatenate([np.empty(0), *(judge(left[batch], right[batch]) for batch in batches(len(left)))])
