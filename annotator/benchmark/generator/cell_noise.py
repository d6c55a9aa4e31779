"""Noise within cells: other names, slips of the keyboard, drifting values and gaps."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta
from random import Random
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator

from annotator.arrays import Bools, Ints, top
from annotator.benchmark.generator.cells import PEOPLE, ROW, SPECIES, names_one_of, tagged
from annotator.benchmark.generator.settings import Noise
from annotator.graph.index import Index, ValueKind
from annotator.text.formulas import is_formula
from annotator.text.names import Form, split_qualifier

_PERSON = r"^(\p{Lu})\pL[\pL-]*((?: \p{Lu}[\pL'’.-]*| \p{Ll}{2,3}){0,3} \p{Lu}[\pL'’-]+(?: \(.*|, .*)?)$"
_TITLED = r" (?:of|the) |^\S+ [IVX]+\b"  # "Anne of Cleves" and "Louis XIV" have no surname
# Latin endings tell "Quercus robur" from "Red fox".
_BINOMIAL = r"^([A-Z])[a-z]+(?:[aeosx]|um|on|er)( [a-z]{2,}(?:[aeisx]|um|[eou]r|on)(?: [a-z.]+)*)$"
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    key: keys[max(at - 1, 0) : at] + keys[at + 1 : at + 2]
    for keys in _KEYBOARD
    for at, key in enumerate(keys)
}
_GAPS = ("", "", "", "-", "?", "NA", "n/a", "unknown")
_DATE_SPELLINGS = (
    "{day} {name} {year}",
    "{name} {day}, {year}",
    "{day:02}/{month:02}/{year}",
    "{month}/{day}/{year}",
    "{day:02}.{month:02}.{year}",
    "{year}-{month:02}-{day:02}",
    "{name} {year}",
    "{year}",
)


class CellNoise:
    def __init__(self, index: Index, rates: Noise, random: Generator) -> None:
        self._index, self._rates, self._random = index, rates, random
        self._dice = Random(int(random.integers(2**62)))  # much quicker for one draw at a time

    def rename(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Write entities as people would, who do not know the graph's labels."""
        index, named = self._index, cells["entity"].to_numpy() >= 0
        at = self._chosen("aliases", named)
        cells = _rewritten(cells, "aliases", at, self._aliases(cells["entity"].to_numpy()[at]))
        labelled = named & (cells["noise"] == "").to_numpy()
        at = self._chosen("qualifiers", labelled)
        cells = _rewritten(cells, "qualifiers", at, split_qualifier(cells["text"].gather(at))[0])
        untitled = ~cells["text"].str.contains(_TITLED).to_numpy()
        for kind, able, pattern in (
            ("initials", untitled & names_one_of(index, cells, PEOPLE), _PERSON),
            ("genera", names_one_of(index, cells, SPECIES), _BINOMIAL),
        ):
            at = self._chosen(kind, labelled & able)
            cells = _rewritten(cells, kind, at, cells["text"].gather(at).str.replace(pattern, "${1}.${2}"))
        return cells

    def spoil(self, cells: pl.DataFrame) -> pl.DataFrame:
        kind = cells["kind"].to_numpy()
        changes: list[tuple[str, Bools, str, Callable[[Any], str | None]]] = [
            ("typos", cells["entity"].to_numpy() >= 0, "text", self._typo),
            ("numbers", kind == ValueKind.NUMBER, "value", self._drifted_number),
            ("dates", kind == ValueKind.DATE, "value", self._drifted_date),
        ]
        for name, able, source, change in changes:
            at = self._chosen(name, able)
            texts = pl.Series(map(change, cells[source].gather(at)), dtype=pl.String)
            cells = _rewritten(cells, name, at, texts)
        return self._with_gaps(cells)

    def _chosen(self, kind: str, able: Bools) -> Ints:
        return np.flatnonzero(able & (self._random.random(len(able)) < getattr(self._rates, kind)))

    def _aliases(self, entities: Ints) -> pl.Series:
        """One for each entity, or null. An index keeps them without capitals, accents or punctuation."""
        names = self._index.entities.names
        owner, place = names.of(entities)
        is_alias = names.form[place] == Form.ALIAS
        owner, place = owner[is_alias], place[is_alias]
        drawn = top(owner, self._random.random(len(owner)), 1)
        name = np.full(len(entities), -1)
        name[owner[drawn]] = names.name[place[drawn]]
        return self._index.names.key.take(name).str.to_titlecase()

    def _typo(self, text: str) -> str | None:
        places = [match.start() for match in re.finditer(r"[^\W\d_](?=[^\W\d_])", text)]
        if len(places) < 3:
            return None
        at = self._dice.choice(places)
        first, second = text[at], text[at + 1]
        beside = self._dice.choice(_NEIGHBOURS.get(second, first))
        slips = [first, second + first, first + beside, first + second + beside, first + second * 2]
        return text[:at] + self._dice.choice(slips) + text[at + 2 :]

    def _drifted_number(self, value: float) -> str:
        if self._dice.random() < 0.5:
            drifted = float(f"{value:.{self._dice.choice((2, 3))}g}")
        else:
            drifted = float(f"{value * self._dice.uniform(0.98, 1.02):.6g}")
        return str(round(drifted)) if value.is_integer() else np.format_float_positional(drifted, trim="-")

    def _drifted_date(self, value: float) -> str | None:
        year, month, day = int(value) // 10_000, int(value) // 100 % 100, int(value) % 100
        if not (1000 < year < 9999 and 1 <= month <= 12 and day):
            return None
        moved = date(year, month, 1) + timedelta(day - 1 + self._dice.choice((0, 0, 0, 0, -2, -1, 1, 2)))
        return self._dice.choice(_DATE_SPELLINGS).format(
            year=moved.year, month=moved.month, day=moved.day, name=calendar.month_name[moved.month]
        )

    def _with_gaps(self, cells: pl.DataFrame) -> pl.DataFrame:
        at = self._chosen("missing", ~cells["is_subject"].to_numpy())
        gap = pl.int_range(pl.len()).is_in(pl.Series(at).implode())
        marks = pl.Series(_GAPS).gather(self._random.integers(len(_GAPS), size=len(at)))
        return cells.with_columns(
            cells["text"].clone().scatter(at, marks),
            tagged("missing", gap),
            pl.when(~gap).then(pl.col("entity", "property")).otherwise(-1).name.keep(),
            value=pl.when(~gap).then("value").otherwise(np.nan),
        )


def blame_subjects(cells: pl.DataFrame) -> pl.DataFrame:
    """Values and gaps are no targets: their noise bears on the subject, which they help to identify."""
    for kind in ("numbers", "dates", "missing"):
        in_row = pl.col("noise").str.contains(kind, literal=True).any().over(ROW)
        cells = cells.with_columns(tagged(kind, in_row & pl.col("is_subject") & ~pl.col("is_nil")))
    return cells


def _rewritten(cells: pl.DataFrame, kind: str, at: Ints, texts: pl.Series) -> pl.DataFrame:
    """Put in the texts that are real changes, and note the kind on their cells."""
    changed = (
        (texts != cells["text"].gather(at)) & ~pl.select(is_formula(pl.lit(texts))).to_series()
    ).fill_null(False)
    at = at[changed.to_numpy()]
    return cells.with_columns(
        cells["text"].clone().scatter(at, texts.filter(changed)),
        cells["noise"].clone().scatter(at, cells["noise"].gather(at) + f"{kind} "),
    )
