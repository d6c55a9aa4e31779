"""Cells as RDF terms, in the syntax of N-Triples. What a datatype would change or cut short stays text.

Terms are strings, since making a library's object for each triple would take most of the time.
"""

import math
import re
from collections.abc import Sequence
from urllib.parse import quote

import numpy as np
from pyoxigraph import NamedNode

from annotator.tables.profile import ColumnKind, Profile
from annotator.tables.table import Table
from annotator.text.units import MAGNITUDES

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE, LABEL = f"<{RDF}type>", f"<{RDFS}label>"
PLAIN_IDS = "urn:annotator:id:"  # for a master list's ids, which are no IRIs

_SPECIAL = re.compile('\r\n|["\\\\\x00-\x08\n-\x1f\ud800-\udfff\ufffe\uffff]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r\n": "\\n"}  # XML cannot hold the others
_XSD_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_WRITTEN_NUMBER = re.compile(r"[-−+]?(?!0[0-9])([0-9.,'’\s]*[0-9])(?: ([a-z]+))?")
_EXACT_DIGITS = 15
_TIMESTAMP = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)?)"
)
_DATE_FILLERS = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b| (?:of|de) |[-\s,./年月日]")
_FLAGS = {"yes": "true", "true": "true", "no": "false", "false": "false"}


def plain_literal(text: str) -> str:
    return '"' + _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], " "), text) + '"'


def iri_term(id: str) -> str | None:
    """None if it is a plain id. Real dumps hold IRIs with characters that the standard forbids."""
    for iri in (id, quote(id, safe=":/?&=@!$'()*+,;")):
        try:
            return str(NamedNode(iri))
        except ValueError:
            continue
    return None


def id_term(id: str) -> str:
    return iri_term(id) or f"<{PLAIN_IDS}{quote(id, safe='')}>"


def datatype_of(literal: str) -> str:
    return literal.rpartition("^^")[2] if literal.endswith(">") else f"<{XSD}string>"


def column_texts(table: Table, values: Profile, column: int) -> list[str]:
    """As written, and "" where the value is missing. `<LOD>` only looks like an empty tag."""
    cleaned = values.text.slice(column * table.height, table.height).to_list()
    written = table.column(column).to_list()
    return [
        text.strip() if clean or "<" in text else "" for text, clean in zip(written, cleaned, strict=True)
    ]


def column_literals(table: Table, values: Profile, column: int) -> Sequence[str | None]:
    """One literal for each cell of a table that was profiled alone; None where the value is missing."""
    texts, kind = column_texts(table, values, column), values.kinds[column]
    span = slice(column * table.height, (column + 1) * table.height)
    typed: Sequence[str | None] | None = None
    if kind in (ColumnKind.NUMBER, ColumnKind.COUNTER):
        typed = _numbers(texts, values, span)
    elif kind is ColumnKind.DATE:
        certain = np.where(values.other_date[span], 0, values.date[span]).tolist()
        dates = {
            text: _date(date, text)
            for text, date in dict(zip(texts, certain, strict=True)).items()
            if date > 0
        }
        typed = list(map(dates.get, texts))
    elif {text.lower() for text in texts} <= {"", *_FLAGS}:
        typed = [text and _typed(_FLAGS[text.lower()], "boolean") for text in texts]
    return [
        (literal or plain_literal(text)) if text else None
        for literal, text in zip(typed or [None] * len(texts), texts, strict=True)
    ]


def _typed(value: str, datatype: str) -> str:
    return f'"{value}"^^<{XSD}{datatype}>'


def _numbers(texts: list[str], values: Profile, span: slice) -> list[str] | None:
    """None unless every cell is plainly a number: beside `<0.05` or `5 km`, `1.20` may be anything."""
    if not np.isnan(values.other_number[span]).all():
        return None
    digits = []
    for text, number, step in zip(
        texts, values.number[span].tolist(), values.step[span].tolist(), strict=True
    ):
        if (plain := text and _digits(text, number, step)) is None:
            return None
        digits.append(plain)
    marks = set("".join(digits).lower())
    datatype = "double" if "e" in marks else "decimal" if "." in marks else "integer"
    return [_typed(each, datatype) for each in digits]


def _digits(text: str, number: float, step: float) -> str | None:
    """The number as XML Schema writes it, with the decimals that the cell has."""
    if _XSD_NUMBER.fullmatch(text) and math.isclose(float(text), number):
        return text
    if not (parts := _WRITTEN_NUMBER.fullmatch(text)) or not abs(number) < 10**_EXACT_DIGITS:
        return None
    if sum(map(str.isdigit, parts[1])) > _EXACT_DIGITS or (parts[2] and parts[2] not in MAGNITUDES):
        return None
    return f"{number:.{max(0, round(-math.log10(step)))}f}"


def _date(date: int, text: str) -> str | None:
    if timestamp := _TIMESTAMP.fullmatch(text):
        return _typed("T".join(timestamp.groups()), "dateTime")
    parts = [f"{date // 10_000:04}", *(f"{part:02}" for part in (date // 100 % 100, date % 100) if part)]
    if text not in ("-".join(parts), "".join(parts)):
        words = _DATE_FILLERS.sub(" ", text.removesuffix(".0")).split()
        # More or other words are a range, a time or a remark such as "before".
        is_plain = all(word.isdecimal() or (word.isalpha() and len(parts) > 1) for word in words)
        if len(words) != len(parts) or not is_plain:
            return None
    return _typed("-".join(parts), ("gYear", "gYearMonth", "date")[len(parts) - 1])
