"""Rows about things that the graph lacks, with names that look like those around them."""

import re
from collections import Counter
from collections.abc import Sequence
from random import Random

import numpy as np
import polars as pl
from numpy.random import Generator

from annotator.arrays import Bools
from annotator.benchmark.generator.cells import COLUMN, ROW
from annotator.graph.interface import Graph, Sought
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.candidates.variants import VariantKind, Variants
from annotator.text.keys import name_keys
from annotator.text.names import split_qualifier

_WORD = re.compile(r"[^\W\d_]{4,}")
_QUALIFIER = re.compile(r" \(|, ")
_SYLLABLE_END = re.compile(r"(?<=.[aeiouy])(?=[^aeiouy].)")
_ATTEMPTS = 6
_LIKE_A_TYPO = 0.8  # a name as similar as this to a real one could be that one, misspelt


def with_invented_rows(cells: pl.DataFrame, graph: Graph, rate: float, random: Generator) -> pl.DataFrame:
    """Turn rows into invented ones. Each table keeps a real row, and so does a row that gets no good name."""
    subjects = cells.filter("is_subject").select(*ROW, "text")
    drawn = subjects.with_columns(lot=random.random(subjects.height))
    lot = pl.col("lot")
    waiting = drawn.filter(lot < rate, lot < lot.max().over("table")).drop("lot")
    if waiting.is_empty():
        return cells
    inventor, named = _Inventor(subjects, Random(int(random.integers(2**62)))), []
    for _ in range(_ATTEMPTS):
        names = [inventor.name_like(table, text) for table, _, text in waiting.iter_rows()]
        tried = waiting.with_columns(name=pl.Series(names, dtype=pl.String)).drop_nulls()
        named.append(tried.filter(_are_lacking(graph, tried["name"])).drop("text"))
        waiting = waiting.join(named[-1], on=ROW, how="anti", maintain_order="left")
    return _replaced(cells.join(pl.concat(named), on=ROW, how="left", maintain_order="left"), random)


class _Inventor:
    """Replaces a name's most telling word by the start of one such word and the end of another."""

    def __init__(self, subjects: pl.DataFrame, dice: Random) -> None:
        self._dice = dice
        self._counts = Counter(word for text in subjects["text"] for word in _WORD.findall(text))
        self._words: dict[int, list[Sequence[str]]] = {}
        for table, _, text in subjects.iter_rows():
            if (word := self._telling_word(text)) and len(parts := _SYLLABLE_END.split(word.lower())) > 1:
                self._words.setdefault(table, []).append(parts)

    def name_like(self, table: int, text: str) -> str | None:
        word = self._telling_word(text)
        if not word or table not in self._words:
            return None
        start, end = self._dice.choices(self._words[table], k=2)
        parts = [*start[: self._dice.randrange(1, len(start))], *end[self._dice.randrange(1, len(end)) :]]
        blend = "".join(parts)
        return text.replace(word, blend if word.islower() else blend.capitalize(), 1)

    def _telling_word(self, text: str) -> str | None:
        words = _WORD.findall(_QUALIFIER.split(text)[0])
        return min(reversed(words), key=self._counts.__getitem__, default=None)


def _are_lacking(graph: Graph, names: pl.Series) -> Bools:
    """No entity has the name or one close to it, with or without its qualifier."""
    lacking = np.ones(len(names), bool)
    if len(names):
        keys = name_keys(pl.concat([names, split_qualifier(names)[0]], rechunk=True))
        way = np.repeat([VariantKind.WHOLE, VariantKind.BARE], len(names))
        variants = Variants.of(np.tile(np.arange(len(names)), 2), way, keys)
        sought = Sought([[number] for number in range(len(names))], [[name] for name in names])
        lookup = Lookup(graph.index_for(sought), variants)
        every = np.arange(len(variants))
        hits = lookup.exact(every) + lookup.near(every, 2)
        lacking[hits.mention[(hits.edits <= 1) | ((hits.edits == 2) & (hits.similarity >= _LIKE_A_TYPO))]] = 0
    return lacking


def _replaced(cells: pl.DataFrame, random: Generator) -> pl.DataFrame:
    """The other cells come each from a random row, or they would still describe the replaced entity."""
    invented = pl.col("name").is_not_null()
    nil = invented & pl.col("is_subject")
    donor = (pl.col("lot") * pl.len()).cast(pl.Int64)
    content = pl.col("text", "entity", "value", "noise")
    return (
        cells.with_columns(lot=random.random(cells.height))
        .with_columns(pl.when(invented).then(content.gather(donor).over(COLUMN)).otherwise(content))
        .with_columns(
            text=pl.when(nil).then("name").otherwise("text"),
            entity=pl.when(nil).then(-1).otherwise("entity"),
            property=pl.when(invented).then(-1).otherwise("property"),
            noise=pl.when(nil).then(pl.lit("nil ")).otherwise("noise"),
            is_nil=nil,
        )
        .drop("name", "lot")
    )
