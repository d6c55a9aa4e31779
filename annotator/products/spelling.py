"""Counts of absent and misspelt words, and near misses of model numbers, for the trained matcher."""

import numpy as np
import polars as pl
from rapidfuzz import distance, fuzz, process

from annotator.products.compare import Features, unordered
from annotator.products.vectors import Floats, Integers

_WORDS = {"words": r"\b[a-z]{3,}\b", "figures": r"\b\w*\d\w*\b"}
_MISSPELT = 70  # the least `partial_ratio` of a word with a typo


def spelling_features(texts: pl.DataFrame, left: Integers, right: Integers) -> Features:
    features = _codes(_listed(texts["codes"][left], r"\S+", 6), _listed(texts["codes"][right], r"\S+", 6))
    for name, pattern in _WORDS.items():
        absent, misspelt = zip(
            *(
                _unmatched(_listed(texts["title"][one], pattern, 20), texts["letters"][other])
                for one, other in [(left, right), (right, left)]
            ),
            strict=True,
        )
        features |= unordered(f"absent_{name}", *absent) | unordered(f"misspelt_{name}", *misspelt)
    return features


def _listed(texts: pl.Series, pattern: str, most: int) -> pl.Series:
    return texts.str.extract_all(pattern).list.unique(maintain_order=True).list.head(most)


def _unmatched(words: pl.Series, letters: pl.Series) -> tuple[Floats, Floats]:
    """For each pair, how many words the other title lacks, and how many it spells differently."""
    each = pl.DataFrame({"word": words, "letters": letters}).with_row_index().explode("word").drop_nulls()
    score = process.cpdist(each["word"].to_list(), each["letters"].to_list(), scorer=fuzz.partial_ratio)
    absent, misspelt = (
        np.bincount(each["index"], kind, len(words)).astype(np.float32)
        for kind in (score < _MISSPELT, (score >= _MISSPELT) & (score < 100))
    )
    return absent, misspelt


def _codes(left: pl.Series, right: pl.Series) -> Features:
    """The longest model number that is shared, the longest that is extended, and the nearest miss."""
    each = (
        pl.DataFrame({"one": left, "other": right})
        .with_row_index()
        .explode("one")
        .explode("other")
        .drop_nulls()
    )
    edits = process.cpdist(
        each["one"].to_list(), each["other"].to_list(), scorer=distance.Levenshtein.distance
    )
    lengths = pl.col("one", "other").str.len_bytes()
    short, long = pl.min_horizontal(lengths), pl.max_horizontal(lengths)
    within = pl.col("within")
    best = (
        each.with_columns(edits=edits)
        .with_columns(within=pl.col("edits") == long - short)
        .with_columns(spare=~within.any().over("index", "one") & ~within.any().over("index", "other"))
        .group_by("index")
        .agg(
            same_code=short.filter(pl.col("edits") == 0).max(),
            extended_code=short.filter(within).max(),
            rival_code=(1 - pl.col("edits") / long).filter(pl.col("spare")).max(),
        )
        .fill_null(0)
    )
    return {
        column.name: np.bincount(best["index"], column, len(left)).astype(np.float32)
        for column in best.drop("index")
    }
