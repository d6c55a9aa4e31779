"""The values in a master list's column: several in a cell, and numbers and dates as RDF writes them."""

import numpy as np
import polars as pl
from polars import col

from annotator.graph.triples import XSD
from annotator.text.dates import read_dates
from annotator.text.numbers import read_numbers
from annotator.text.values import is_missing

_PLAIN_NUMBER = r"^[+-]?(?:[0-9]{1,15}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"
_GROUPED_NUMBER = r"^[-−$€£]{0,2} ?[0-9][0-9.,'’\s]{0,22}€?$"
_ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}.*)?$"
_OTHER_DATE = r"^(?:[0-9]{1,4}[-./ ]+(?:[0-9]{1,2}|\pL{3,10})[-./ ]+|\pL{3,10}\.? [0-9]{1,2},? )[0-9]{1,4}$"


def separator_of(cells: pl.Series, lists_names: bool) -> str | None:
    """Bars divide any values. A name may hold a comma, so that divides only where cells plainly are lists."""
    for separator in ("|", ";", "\n") if lists_names else ("|",):
        if cells.str.contains(separator, literal=True).any():
            return separator
    return "," if lists_names and cells.str.contains(r",\pL|,.*,").sum() > len(cells) / 5 else None


def typed(values: pl.Series) -> pl.DataFrame:
    """The `value` and `tag` of each text. Most decide, but one code such as 007 makes a column text.

    Among numbers or dates, a mark such as "n/a" is no value.
    """
    if not values.str.contains(r"^(?:0[0-9]+|[0-9]{16,})$").any():
        for read, datatype in ((_dates, "date"), (_numbers, "double")):
            if (found := read(values)).count() > len(values) / 2:
                others = values.set(pl.Series(is_missing(values)), None) if found.has_nulls() else values
                tag = pl.when(col("value").is_null()).then(pl.lit("")).otherwise(pl.lit(XSD + datatype))
                return found.to_frame("value").select(col("value").fill_null(others), tag=tag)
    return values.to_frame("value").with_columns(tag=pl.lit(""))


def _numbers(values: pl.Series) -> pl.Series:
    if 2 * values.str.contains(r"\pN").sum() <= len(values):
        return values.clear(len(values))
    values = values.str.normalize("NFKC")  # for full-width digits and non-breaking spaces
    plain = values.str.contains(_PLAIN_NUMBER)
    possible = plain if plain.all() else plain | values.str.contains(_GROUPED_NUMBER)
    if possible.equals(plain):
        return values.set(~plain, None)
    readings = read_numbers(values.set(~possible, "")).value
    best = readings[np.argmax(np.isfinite(readings).sum(axis=1))]  # by the decimal mark that fits most
    return pl.Series(best, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")


def _dates(values: pl.Series) -> pl.Series:
    iso = values.str.contains(_ISO_DATE)
    other = ~iso & values.str.contains(_OTHER_DATE)
    if (iso | other).sum() <= len(values) / 2 or not other.any():
        return values.set(~iso, None)
    day_first, month_first = read_dates(values.set(~other, "")).value
    lead = (
        np.count_nonzero(day_first) - np.count_nonzero(month_first)
        or values.str.contains(".", literal=True).sum()
    )
    # Where nothing tells days from months, a date that could be either stays text.
    best = (
        day_first
        if lead > 0
        else month_first
        if lead < 0
        else np.where(day_first == month_first, day_first, 0)
    )
    written = pl.Series(best).cast(pl.String).str.to_date("%Y%m%d", strict=False).cast(pl.String)
    return values.zip_with(iso, written)
