"""A column of text as the numbers of a spreadsheet, if all of it is numbers."""

from typing import NamedTuple

import polars as pl

from annotator.text.values import is_missing

_DIGITS = 15  # that a spreadsheet keeps


class Number(NamedTuple):
    value: float
    code: str  # the number format that shows it as it was written


def as_numbers(cells: pl.Series) -> list[Number | str] | None:
    """None if a cell is a code such as 007, or if the decimal mark is unsure. Gaps stay as they are."""
    texts = cells.str.strip_chars().set(pl.Series(is_missing(cells)), None)
    readings = [found for marks in (".,", ",.") if (found := _plain(texts, *marks)) is not None]
    if not texts.count() or not readings or not readings[0].equals(readings[-1]):
        return None
    plain = readings[0]
    if (plain.str.extract(r"([0-9]+)").str.len_bytes() > _DIGITS).any():
        return None
    return [
        cell
        if number is None
        else Number(float(number), _code(number, is_grouped=len(cell.strip()) > len(number)))
        for cell, number in zip(cells, plain, strict=True)
    ]


def _plain(texts: pl.Series, decimal: str, group: str) -> pl.Series | None:
    whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{group}\xa0\u202f'][0-9]{{3}})+"
    if not texts.str.contains(rf"^-?(?:{whole})(?:[{decimal}][0-9]+)?(?:e-[0-9]+)?$").all():
        return None
    return texts.str.replace_all(rf"[{group}\xa0\u202f']", "").str.replace(",", ".", literal=True)


def _code(number: str, is_grouped: bool) -> str:
    decimals = number.partition(".")[2]
    if "e" in number or not (is_grouped or decimals.endswith("0") or len(number) > 11):
        return ""
    return f"{'#,##' * is_grouped}0.{'0' * min(len(decimals), _DIGITS)}".rstrip(".")
