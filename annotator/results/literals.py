"""Cells as typed RDF literals. A value that is in doubt, or that a type would cut short, stays text."""

import re

import numpy as np
import polars as pl
from pyoxigraph import Literal, NamedNode

from annotator.tables.profile import ColumnKind, Profile

XSD = "http://www.w3.org/2001/XMLSchema#"

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_TIMESTAMP = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)?)"
)
_FLAGS = {"yes": True, "true": True, "no": False, "false": False}
_LARGEST_EXACT = 2**53


def plain_literal(text: str) -> Literal:
    return Literal(_NOT_IN_XML.sub(" ", text.replace("\r\n", "\n")))


def column_literals(
    written: pl.Series, values: Profile, span: slice, kind: ColumnKind
) -> list[Literal | None]:
    """One literal for each cell of the column at `span`; None where the value is missing."""
    texts = values.text[span].to_list()
    typed: list[Literal | None] = [None] * len(texts)
    if kind in (ColumnKind.NUMBER, ColumnKind.COUNTER):
        typed = _numbers(values, span)
    elif kind is ColumnKind.DATE:
        certain = np.where(values.other_date[span], 0, values.date[span]).tolist()
        typed = [_date(date, text) if date else None for date, text in zip(certain, texts, strict=True)]
    elif {text.lower() for text in texts} <= {"", *_FLAGS}:
        typed = [Literal(_FLAGS[text.lower()]) if text else None for text in texts]
    return [
        (literal or plain_literal(cell.strip())) if text else None
        for literal, text, cell in zip(typed, texts, written, strict=True)
    ]


def _typed(value: str, datatype: str) -> Literal:
    return Literal(value, datatype=NamedNode(XSD + datatype))


def _numbers(values: Profile, span: slice) -> list[Literal | None]:
    numbers = values.number[span]
    certain = (np.abs(numbers) < _LARGEST_EXACT) & np.isnan(values.other_number[span])
    if len(np.unique(values.unit_factor[span][certain])) > 1:  # bare numbers would not be comparable
        certain[:] = False
    datatype = "decimal" if (numbers[certain] % 1).any() else "integer"
    return [
        _typed(np.format_float_positional(number, trim="-"), datatype) if known else None
        for number, known in zip(numbers, certain, strict=True)
    ]


def _date(date: int, text: str) -> Literal | None:
    if timestamp := _TIMESTAMP.fullmatch(text):
        return _typed("T".join(timestamp.groups()), "dateTime")
    parts = [f"{date // 10_000:04}", *(f"{part:02}" for part in (date // 100 % 100, date % 100) if part)]
    if len(re.findall(r"\d+", text.removesuffix(".0"))) > len(parts):  # a range, a time or a remark
        return None
    return _typed("-".join(parts), ("gYear", "gYearMonth", "date")[len(parts) - 1])
