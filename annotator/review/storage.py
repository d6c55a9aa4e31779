"""The file of decisions. `docs/decisions.md` describes it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import polars as pl

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole
from annotator.review.collection import Decisions
from annotator.review.content import tidy
from annotator.review.format_1 import as_constraints, as_json, read_answer, read_id, read_number
from annotator.review.kinds import (
    CellDecision,
    Decision,
    Layout,
    LinkDecision,
    NumberedDecisions,
    PropertyDecision,
    TextRule,
    TypeDecision,
)

FORMAT = 2
_KEYS: dict[type, str] = {
    TextRule: "texts",
    CellDecision: "cells",
    TypeDecision: "types",
    PropertyDecision: "properties",
    LinkDecision: "link",
    NumberedDecisions: "numbered",
}
_FIELDS = {kind: [(each.name, each.default) for each in fields(kind)[1:]] for kind in _KEYS}
_dump = json.JSONEncoder(ensure_ascii=False).encode


def read_decisions(content: bytes, location: object) -> Decisions:
    """Format 1 gives one `NumberedDecisions` for each table."""
    try:
        stored = json.loads(content)
        refuse_newer(location, stored["format"], FORMAT)
        if stored["format"] == 1:
            return Decisions(tuple(numbered(name, each) for name, each in stored["tables"].items()))
        return Decisions(tuple(each for table in stored["tables"] for each in _read_table(**table)))
    except KeyError as error:
        raise AnnotatorError(f"{location}: not a decisions file (the key {error} is missing)") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise AnnotatorError(f"{location}: not a decisions file ({error})") from None


def numbered(table: str, decided: dict[str, Any], given: bool = False) -> NumberedDecisions:
    return NumberedDecisions(Layout(table, ()), json.dumps(as_json(as_constraints(**decided))), given=given)


def save_decisions(decisions: Decisions, path: Path) -> None:
    with whole(path) as scratch:
        scratch.write_bytes(to_json(decisions))


def to_json(decisions: Decisions) -> bytes:
    """One decision a line, so that the file reads and compares well."""
    tables: dict[Layout, dict[str, list[str]]] = {}
    for decision in decisions.all:
        lines = tables.pop(decision.layout, None) or defaultdict(list)
        tables[decision.layout] = lines  # the table that was reviewed last comes last, and so wins
        values = {
            name: value
            for name, usual in _FIELDS[type(decision)]
            if (value := getattr(decision, name)) != usual
        }
        lines[_KEYS[type(decision)]].append(_dump(values))
    parts = []
    for layout, lines in tables.items():
        about = [f'"{name}": {_dump(value)}' for name, value in vars(layout).items()]
        lists = [f'"{key}": [\n   ' + ",\n   ".join(each) + "]" for key, each in lines.items()]
        parts.append("\n {" + ",\n  ".join([*about, *lists]) + "}")
    return f'{{"format": {FORMAT}, "tables": [{",".join(parts)}]}}\n'.encode(errors="backslashreplace")


def _read_table(name: str, header: Any = (), examples: Any = (), **lists: Any) -> Iterator[Decision]:
    if unknown := lists.keys() - _KEYS.values():
        raise ValueError(f"unknown key {min(unknown)!r}")
    layout = Layout(_texts([name])[0], _texts(header), tuple(map(_texts, examples)))
    if len(layout.examples) not in (0, len(header)):
        raise ValueError(f"{name!r} needs examples for each of its columns, or for none")

    def column(value: Any) -> int:
        if (position := header.index(value) if value in header else read_number(value)) >= len(header):
            raise ValueError(f"the header of {name!r} has no column {value}")
        return position

    def entries(key: str) -> Iterator[tuple[dict[str, Any], bool]]:
        return ((each, bool(each.get("given"))) for each in lists.get(key, ()))

    texts = _tidied([each["text"] for each, _ in entries("texts")])
    for each, given in entries("texts"):
        at = None if each.get("column") is None else column(each["column"])
        curie = read_id(each["curie"]) if "curie" in each else ""
        yield TextRule(layout, at, next(texts), read_answer(each["entity"]), curie, given=given)
    texts = _tidied([text for each, _ in entries("cells") for text in _texts(each["row"])])
    for each, given in entries("cells"):
        row = tuple(next(texts) for _ in each["row"])
        copies, only = read_number(each.get("copies", 1)), tuple(map(read_number, each.get("only", ())))
        if len(row) != len(header) or max(only, default=0) >= copies:
            raise ValueError(f"the row {list(row)} does not fit the header of {name!r}, or its own copies")
        entity = read_answer(each["entity"])
        yield CellDecision(layout, column(each["column"]), row, entity, copies, only, given=given)
    for each, given in entries("types"):
        yield TypeDecision(layout, column(each["column"]), read_id(each["type"]), given=given)
    for each, given in entries("properties"):
        pair = column(each["subject"]), column(each["object"])
        yield PropertyDecision(layout, *pair, read_answer(each["property"]), given=given)
    for each, given in entries("link"):
        yield LinkDecision(layout, tuple(map(column, each["columns"])), given=given)
    for each, given in entries("numbered"):
        yield numbered(name, json.loads(each["json"]), given)


def _texts(values: Any) -> tuple[str, ...]:
    if isinstance(values, str) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"{values!r} is no list of texts")
    return tuple(values)


def _tidied(texts: list[str]) -> Iterator[str]:
    return iter(tidy(pl.Series(_texts(texts), dtype=pl.String)).to_list())
