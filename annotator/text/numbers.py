"""Numbers as people write them, read both with a decimal point and with a decimal comma."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.text.units import MAGNITUDES, UNITS

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\.?)"
_NUMBER = (
    r"^(?:[~≈<>≤≥#'] ?|(?:ca?\.|approx\.?|about|over) ?)?"
    rf"(?<before>[-−–+(]? ?(?:{_CURRENCY} ?[-−(]?)?)"
    r"(?<digits>[0-9]+(?:[.,'’][0-9]+| [0-9]{3})*|[.,][0-9]+)"
    r"(?:(?:[eE]| ?[×x] ?10\^)(?<exponent>[-+−]?[0-9]{1,3}))?"
    r"(?<after>[^0-9(]*[23]?(?:/s)?)(?: ?\(.*\)\.?)?$"
)
_MAGNITUDE = rf"^(?i-u:{'|'.join(MAGNITUDES)})(?-u:\b)"
# What may follow a number besides a unit. A capitalised word may not: "2177 Oliver" is a name.
_REMARK = rf"^(?:[-%‰+).]?|°[CF]?|st|nd|rd|th|{_CURRENCY}\)?|[a-z/]{{3,}}[²³2]?)$"
_POINT = r"^(?:[0-9]*|[1-9][0-9]{0,2}(?:(?:,[0-9]{2,3})*,[0-9]{3}|(?:[ '’][0-9]{3})+))(?:\.[0-9]+)?$"
_COMMA = r"^(?:[0-9]*|[1-9][0-9]{0,2}(?:(?:\.[0-9]{3})+|(?:[ '’][0-9]{3})+))(?:,[0-9]+)?$"
_FEET_AND_INCHES = r"""^([0-9]) ?(?:'|′|’|ft\.?) ?([0-9]{1,2}) ?(?:"|″|”|''|in\.?)?(?: \(.*\))?$"""


class Numbers(NamedTuple):
    """`value` and `step` have two rows, for a decimal point and a decimal comma; NaN where that cannot be."""

    value: NDArray[np.float64]
    step: NDArray[np.float64]
    unit_factor: NDArray[np.float64]  # NaN where no unit is named


def read_numbers(texts: pl.Series) -> Numbers:
    size = len(texts)
    numbers = Numbers(np.full((2, size), np.nan), np.full((2, size), np.nan), np.full(size, np.nan))
    bare = texts.str.contains(r"^-?(?:[0-9]{1,30}|[0-9]{1,30}\.(?:[0-9]{1,2}|[0-9]{4,30}))$").to_numpy()
    # Most numbers are bare and have one reading, which spares them the slow pattern.
    if len(at := np.flatnonzero(bare)):
        written = texts.gather(at)
        decimals = written.to_frame("digits").select(_decimals(".")).to_series().to_numpy()
        possible = np.stack([np.ones(len(at)), np.where(decimals, np.nan, 1)])
        numbers.value[:, at] = written.cast(pl.Float64).to_numpy() * possible
        numbers.step[:, at] = 10.0**-decimals * possible
    if len(at := np.flatnonzero(~bare & texts.str.contains(r"^[^0-9]{0,8}[0-9]").to_numpy())):
        parts = _parts(texts.gather(at))
        for reading, mark in enumerate(".,"):
            numbers.value[reading, at] = parts[f"value{mark}"].to_numpy()
            numbers.step[reading, at] = parts[f"step{mark}"].to_numpy()
        numbers.unit_factor[at] = parts["unit"].to_numpy()
    return numbers


def _decimals(mark: str) -> pl.Expr:
    digits = pl.col("digits").str
    return (digits.len_bytes() - digits.find(mark, literal=True) - 1).fill_null(0).cast(pl.Int64)


def _parts(texts: pl.Series) -> pl.DataFrame:
    if len(tall := texts.str.contains(_FEET_AND_INCHES).arg_true()):
        feet, inches = texts.gather(tall).str.extract_groups(_FEET_AND_INCHES).struct.unnest().cast(pl.Int64)
        texts = texts.clone().scatter(tall, (feet * 12 + inches).cast(pl.String) + " in")
    before, after, magnitude = pl.col("before"), pl.col("after"), pl.col("magnitude")
    # "5m" is a length, but "$5m" and "5M" are millions.
    millions = (after == "M") | ((after == "m") & before.str.contains(_CURRENCY))
    exponent = pl.col("exponent").str.replace("−", "-", literal=True).cast(pl.Int64).fill_null(0)
    negative = before.str.contains("[-−–]") | (before.str.contains(r"\(") & after.str.ends_with(")"))
    return (
        texts.str.extract_groups(_NUMBER)
        .struct.unnest()
        .lazy()
        .with_columns(after=after.str.strip_chars())
        .with_columns(after=pl.when(millions).then(pl.lit("million")).otherwise(after))
        .with_columns(
            magnitude=after.str.extract(_MAGNITUDE, 0).str.to_lowercase(),
            after=after.str.replace(_MAGNITUDE + r"\.? ?", ""),
        )
        .with_columns(
            unit=after.str.to_lowercase()
            .str.replace_all(".", "", literal=True)
            .replace_strict(UNITS, default=None, return_dtype=pl.Float64),
            power=exponent + magnitude.replace_strict(MAGNITUDES, default=0, return_dtype=pl.Int64),
            sign=pl.when(negative | (after == "-")).then(-1.0).otherwise(1.0),
        )
        .select("unit", *_reading(".", _POINT), *_reading(",", _COMMA))
        .collect(engine="in-memory")
    )


def _reading(mark: str, pattern: str) -> list[pl.Expr]:
    digits = pl.col("digits").str
    valid = digits.contains(pattern) & (pl.col("unit").is_not_null() | pl.col("after").str.contains(_REMARK))
    power = pl.col("power") - _decimals(mark)
    # Parsing the whole number at once gives exactly 1.9e6, which a product of floats would not.
    value = (digits.replace_all("[^0-9]", "") + "e" + power.cast(pl.String)).cast(pl.Float64, strict=False)
    return [
        pl.when(valid & value.is_finite()).then(value * pl.col("sign")).alias(f"value{mark}"),
        pl.when(valid).then(pl.lit(10.0).pow(power)).alias(f"step{mark}"),
    ]
