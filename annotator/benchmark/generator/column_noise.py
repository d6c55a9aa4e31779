"""Noise in a table's layout: dropped, merged and split columns, and hidden headers."""

import polars as pl
from numpy.random import Generator

from annotator.benchmark.generator.cells import COLUMN, PEOPLE, ROW, SPECIES, names_one_of, renumbered, tagged
from annotator.benchmark.generator.settings import Bounds, Noise
from annotator.graph.index import Index, ValueKind

_WIDTH = pl.col("column").n_unique().over("table")
_CHOSEN, _SUBJECT, _TEXT = pl.col("chosen"), pl.col("is_subject"), pl.col("text")
_REAL = ~pl.col("is_nil")  # invented cells count under "nil" alone


def with_column_noise(
    cells: pl.DataFrame, index: Index, rates: Noise, bounds: Bounds, random: Generator
) -> pl.DataFrame:
    """Tables stay within the bounds on their width, and come back renumbered."""
    spare = ~_SUBJECT & (bounds.min_columns < _WIDTH)
    cells = _dropped(_choose(cells, spare, rates.dropped, random))
    cells = cells.with_columns(
        person=names_one_of(index, cells, PEOPLE), species=names_one_of(index, cells, SPECIES)
    )
    two_words = (pl.col("person") | pl.col("species")) & _TEXT.str.contains(r"^\S+ \pL")
    has_parts = (two_words | _is_full_date()).mean().over(COLUMN) > 0.5
    cells = _split(_choose(cells, has_parts & (bounds.max_columns > _WIDTH), rates.split, random))
    unsplit = ~pl.col("noise").str.contains("split").any().over(COLUMN)
    cells = renumbered(_merged(_choose(cells, spare & unsplit, rates.merged, random)))
    cells = _choose(cells, _SUBJECT, rates.headers, random)
    hidden = _CHOSEN.any().over("table")
    header = pl.when(hidden).then(pl.format("col{}", "column")).otherwise("header")
    return cells.with_columns(tagged("headers", hidden & _REAL), header=header).drop("chosen")


def _choose(cells: pl.DataFrame, able: pl.Expr, rate: float, random: Generator) -> pl.DataFrame:
    """Mark as `chosen` one able column in each of a share of the tables."""
    columns = cells.filter(able).select(COLUMN).unique().sort(COLUMN)
    one_each = columns[random.permutation(columns.height)].unique("table", keep="first").sort("table")
    chosen = one_each.filter(random.random(one_each.height) < rate).with_columns(chosen=True)
    marked = cells.drop("chosen", strict=False).join(chosen, on=COLUMN, how="left", maintain_order="left")
    return marked.with_columns(_CHOSEN.fill_null(False))


def _dropped(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.with_columns(tagged("dropped", _CHOSEN.any().over("table") & _SUBJECT & _REAL)).filter(
        ~_CHOSEN
    )


def _merged(cells: pl.DataFrame) -> pl.DataFrame:
    """The subject takes the chosen cell as an aside, and is still what the cell names."""
    present = ~pl.col("noise").str.contains("missing")
    asides = cells.filter(_CHOSEN, present).select(*ROW, aside="text")
    cells = cells.filter(~_CHOSEN).join(asides, on=ROW, how="left", maintain_order="left")
    joined = _SUBJECT & pl.col("aside").is_not_null()
    bracketed, listed = (pl.format(layout, "text", "aside") for layout in ("{} ({})", "{}, {}"))
    text = pl.when(~joined).then(_TEXT).when(pl.col("table") % 2 == 0).then(bracketed).otherwise(listed)
    return cells.with_columns(tagged("merged", joined & _REAL), text=text).drop("aside")


def _is_full_date() -> pl.Expr:
    value = pl.col("value").fill_nan(0)
    return (pl.col("kind") == ValueKind.DATE) & (value > 0) & (value % 100 > 0)


def _split(cells: pl.DataFrame) -> pl.DataFrame:
    """A first name, a genus or a day and month moves to a new column. The rest keeps the answers."""
    is_date, date = pl.col("kind") == ValueKind.DATE, pl.col("value").fill_nan(0).cast(pl.Int64, strict=False)
    words = _TEXT.str.extract_groups(r"^(\S+) (\pL.*)$").struct
    day_and_month = pl.format("{}/{}", date % 100, date // 100 % 100)
    left = pl.when(_is_full_date()).then(day_and_month).when(~is_date).then(words[0])
    right = pl.when(_is_full_date()).then((date // 10_000).cast(pl.String)).when(~is_date).then(words[1])
    of_people = pl.col("person").any().over(COLUMN)
    header = pl.when(is_date).then(pl.lit("day")).when(of_people).then(pl.lit("first name"))
    cells = cells.with_columns(tagged("split", _CHOSEN & _REAL), column=2 * pl.col("column") + 1)
    added = cells.filter(_CHOSEN).with_columns(
        pl.col("column") - 1,
        text=left.fill_null(""),
        header=header.otherwise(pl.lit("genus")),
        entity=-1,
        property=-1,
        is_subject=False,
        is_nil=False,
    )
    kept = cells.with_columns(text=pl.when(_CHOSEN).then(right).fill_null(_TEXT))
    return pl.concat([kept, added], how="vertical_relaxed").drop("person", "species")
