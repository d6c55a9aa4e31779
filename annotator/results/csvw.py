"""An annotated CSV file's mapping as CSV on the Web (CSVW) metadata, for other tools to use.

It says what the RDF says: a guessed relation is left out.
"""

import csv
import io
import json
import re
from codecs import BOM_UTF8
from itertools import islice
from typing import Any
from urllib.parse import quote

import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.results.added_columns import added_columns
from annotator.results.literals import RDF, RDFS, iri_term
from annotator.tables import delimited

_Column = dict[str, Any]

_ROW = "#row-{_row}"
_DATATYPES = {
    "integer": r"0|-?[1-9][0-9]*",
    "decimal": r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?",
    "boolean": r"true|false",
}


def to_csvw(annotation: Annotation, written: bytes, url: str) -> bytes:
    """`written` is the annotated CSV file, and `url` its name."""
    table, origin = annotation.table, annotation.table.origin
    separator = origin.separator if origin and origin.separator != delimited.ONE_COLUMN else ","
    has_header = table.header_row is not None or origin is None
    first_row = int(table.rows[:1].sum()) if table.header_row is None else table.header_row
    skipped = first_row if origin else 0
    skipped += bool(delimited.declaration(written.removeprefix(BOM_UTF8)))
    lines = csv.reader(io.StringIO(written.decode("utf-8-sig"), newline=""), delimiter=separator)
    records = list(islice(lines, skipped, None))
    columns = _columns(annotation, records[0] if has_header and records else [], records[has_header:])
    metadata = {
        "@context": "http://www.w3.org/ns/csvw",
        "url": quote(url),
        "dialect": {
            "delimiter": separator,
            "encoding": "utf-8",
            "header": has_header,
            "skipRows": skipped,
            "skipBlankRows": True,
            "commentPrefix": None,
        },
        "tableSchema": {"columns": columns},
    }
    return json.dumps(metadata, indent=2, ensure_ascii=False).encode() + b"\n"


def _columns(annotation: Annotation, titles: list[str], rows: list[list[str]]) -> list[_Column]:
    """A row's things are named by their place in the table, and are the same as their linked entities."""
    width = max([len(titles), *map(len, rows)])
    columns: list[_Column] = [{"name": f"column{place}", "suppressOutput": True} for place in range(width)]
    for column, title in zip(columns, titles, strict=False):
        column |= {"titles": title} if title.strip() else {}
    added, place = added_columns(annotation), {}
    for own in range(annotation.table.width):
        place[own] = own + sum(len(each.names) for before, each in added.items() if before < own)
    types = {own: iri for own, id in annotation.columns.select("column", "type").rows() if (iri := _iri(id))}
    relations = annotation.relations.filter(~pl.col("guessed")).select("subject", "object", "property").rows()
    relations = [(subject, own, iri) for subject, own, id in relations if (iri := _iri(id))]
    subjects = annotation.columns.filter("is_subject")["column"]
    things = {*added, *(subject for subject, _, _ in relations), *(own for own in subjects if own in types)}

    def state(column: _Column, about: str, property: str, **more: str) -> None:
        column.pop("suppressOutput")
        column |= {"aboutUrl": about, "propertyUrl": property, **more}

    def state_value(own: int, about: str, property: str) -> None:
        if place[own] < width and "propertyUrl" not in columns[place[own]]:
            cells = {row[place[own]] for row in rows if place[own] < len(row)} - {""}
            state(columns[place[own]], about, property, datatype=_datatype(cells))

    for own, id in annotation.columns.select("column", "type").drop_nulls().rows():
        if place[own] < width:
            columns[place[own]]["dc:subject"] = id
    virtual = []
    for own in sorted(things):
        state(columns[place[own]], _thing(own), f"{RDFS}label")
        if own in added:
            _state_links(annotation, own, _thing(own), columns[place[own] + 1])
        elif own in types:  # the graph has the classes of linked things, and they need not be the column's
            virtual.append({"aboutUrl": _thing(own), "propertyUrl": f"{RDF}type", "valueUrl": types[own]})
    for subject, own, property in relations:
        if own in things:
            virtual.append({"aboutUrl": _thing(subject), "propertyUrl": property, "valueUrl": _thing(own)})
        else:
            state_value(own, _thing(subject), property)
    for own in () if things else types:  # a glossary's term relates the row to the cell
        state_value(own, _ROW, types[own])
    return columns + [
        {"name": f"virtual{number}", "virtual": True, **each} for number, each in enumerate(virtual)
    ]


def _state_links(annotation: Annotation, own: int, about: str, column: _Column) -> None:
    ids = annotation.cells.filter(column=own)["entity"].drop_nulls().unique()
    column.pop("suppressOutput")
    column["aboutUrl"] = about
    is_single = annotation.listed.filter(column=own).is_empty()
    if is_single and all(map(_iri, ids)):
        column |= {
            "propertyUrl": "http://www.w3.org/2002/07/owl#sameAs",
            "valueUrl": f"{{+{column['name']}}}",
        }
    else:
        column["propertyUrl"] = "http://purl.org/dc/terms/identifier"
        column |= {"datatype": "anyURI"} if is_single and all(map(iri_term, ids)) else {}


def _thing(column: int) -> str:
    return f"{_ROW}-column-{column}"


def _iri(id: str | None) -> str | None:
    """None also beyond ASCII: CSVW's templates percent-encode such letters, which makes another IRI."""
    term = iri_term(id) if id else None
    return term[1:-1] if term and term.isascii() else None


def _datatype(cells: set[str]) -> str:
    """Only what every cell is as written, so that no value is changed and none is invalid."""
    fitting = (
        name
        for name, pattern in _DATATYPES.items()
        if cells and all(map(re.compile(pattern).fullmatch, cells))
    )
    return next(fitting, "string")
