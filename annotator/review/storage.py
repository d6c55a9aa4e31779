"""The file of decisions. `docs/reviewing.md` describes it. Older formats are converted as they are read."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole
from annotator.review.collection import Decisions
from annotator.review.content import tidy
from annotator.review.fingerprints import fingerprint
from annotator.review.format_1 import as_constraints, as_json, read_answer, read_id, read_number
from annotator.review.kinds import (
    ACCEPTED,
    Acceptance,
    CellDecision,
    Decision,
    Layout,
    LinkDecision,
    Portrait,
    PropertyDecision,
    Reference,
    Reopening,
    TextRule,
    TypeDecision,
)

FORMAT = 3
_KEYS: dict[type, str] = {
    TextRule: "texts",
    CellDecision: "cells",
    Acceptance: "accepted",
    Reopening: "reopened",
    TypeDecision: "types",
    PropertyDecision: "properties",
    LinkDecision: "link",
}
_FIELDS = {  # with their usual values, and with what is only bookkeeping last
    kind: [
        (each.name, each.default)
        for each in sorted(fields(kind), key=lambda each: bool(each.kw_only))
        if each.name not in ("layout", "cells")
    ]
    for kind in _KEYS
}
_dump = json.JSONEncoder(ensure_ascii=False).encode


def read_decisions(content: bytes, location: object) -> Decisions:
    """Those of format 1 are `unconverted`, as that takes their tables."""
    try:
        stored = json.loads(content)
        refuse_newer(location, stored["format"], FORMAT)
        if stored["format"] == 1:
            return Decisions(unconverted=_checked(stored["tables"]))
        unconverted, tables = stored.get("unconverted", {}), stored["tables"]
        for table in tables:
            for each in table.pop("numbered", ()):  # format 2 kept them so
                unconverted[table["name"]] = json.loads(each["json"])
        tidied = _tidier(tables)
        found = [each for table in tables for each in _read_table(stored["format"], tidied, **table)]
        return Decisions(
            tuple(sorted(found, key=Decision.precedence)),
            frozenset(map(read_number, stored.get("withdrawn", ()))),
            tuple((name, line) for name, line in map(_texts, stored.get("notes", ()))),
            _checked(unconverted),
        )
    except KeyError as error:
        raise AnnotatorError(f"{location}: not a decisions file (the key {error} is missing)") from None
    except (ValueError, TypeError, AttributeError, RecursionError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise AnnotatorError(f"{location}: not a decisions file ({cause})") from None


def save_decisions(decisions: Decisions, path: Path) -> None:
    with whole(path) as scratch, scratch.open("wb") as file:
        file.writelines(_parts(decisions))


def to_json(decisions: Decisions) -> bytes:
    return b"".join(_parts(decisions))


def _parts(decisions: Decisions) -> Iterator[bytes]:
    """One decision a line, so that the file reads and compares well."""
    tables: dict[Layout, dict[str, list[Decision]]] = {}
    for decision in decisions.all:
        lists = tables.pop(decision.layout, None) or defaultdict(list)
        tables[decision.layout] = lists  # the table that was reviewed last comes last, and so wins
        lists[_KEYS[type(decision)]].append(decision)
    others = {
        "withdrawn": sorted(decisions.withdrawn),
        "notes": decisions.notes,
        "unconverted": decisions.unconverted,
    }
    yield _encoded(f'{{"format": {FORMAT}, {_members({k: v for k, v in others.items() if v})}"tables": [')
    for number, (layout, lists) in enumerate(tables.items()):
        about = {
            each.name: value
            for each in fields(layout)
            if (value := getattr(layout, each.name)) != each.default
        }
        yield _encoded(f"{',' * bool(number)}\n {{{_members(about)}")
        for at, (key, own) in enumerate(lists.items()):
            yield f'{"," * bool(at)}\n  "{key}": ['.encode()
            for place, decision in enumerate(own):
                yield b",\n   " if place else b"\n   "
                yield from _written(decision)
            yield b"]"
        yield b"}"
    yield b"]}\n"


def _written(decision: Decision) -> Iterator[bytes]:
    values = {
        name: value for name, usual in _FIELDS[type(decision)] if (value := getattr(decision, name)) != usual
    }
    if isinstance(decision, Acceptance):
        yield from (_encoded(f'{{{_members(values)}"cells": '), _accepted_cells(decision), b"}")
    else:
        yield _encoded(_dump(values))


@lru_cache(16)
def _accepted_cells(accepted: Acceptance) -> bytes:
    """They never change, and each later decision saves them again."""
    cells = accepted.cells
    return cells.select(each.name for each in cells if each.count()).write_json().encode()


def _members(values: dict[str, Any]) -> str:
    return "".join(f'"{name}": {_dump(value)}, ' for name, value in values.items())


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _checked(tables: dict[str, Any]) -> dict[str, Any]:
    return {name: as_json(as_constraints(**decided)) for name, decided in tables.items()}


def _tidier(tables: list[dict[str, Any]]) -> Callable[[str], str]:
    """For all texts at once, since a call to Polars costs more than a table's decisions do."""
    texts: list[str] = []
    for table in tables:
        for each in (each for key in ("texts", "cells", "reopened") for each in table.get(key, ())):
            texts += _texts(each["row"] if "row" in each else [each["text"]])
    return dict(zip(texts, tidy(pl.Series(texts, dtype=pl.String)), strict=True)).__getitem__


def _read_table(
    format: int,
    tidied: Callable[[str], str],
    /,
    name: str,
    header: Any = (),
    examples: Any = (),
    witnesses: Any = (),
    key: Any = None,
    rows: Any = (),
    reference: Any = ("", ()),
    **lists: Any,
) -> Iterator[Decision]:
    if unknown := lists.keys() - _KEYS.values():
        raise ValueError(f"unknown key {min(unknown)!r}")

    def column(value: Any) -> int:
        if (position := header.index(value) if value in header else read_number(value)) >= len(header):
            raise ValueError(f"the header of {name!r} has no column {value}")
        return position

    layout = Layout(
        _texts([name])[0],
        _texts(header),
        tuple(tuple(map(fingerprint, _texts(each))) if format == 2 else _texts(each) for each in examples),
        tuple(map(column, witnesses)),
        None if key is None else tuple(map(column, key)),
        tuple((text, other) for text, other in map(_texts, rows)),
        Reference(_texts(reference[:1])[0], tuple(f"{int(each, 16):08x}" for each in _texts(reference[1]))),
    )
    if len(layout.examples) not in (0, len(header)):
        raise ValueError(f"{name!r} needs examples for each of its columns, or for none")
    if not set(layout.key or ()) <= set(layout.witnesses) or (layout.rows and not layout.witnesses):
        raise ValueError(f"the key or the rows of {name!r} need witnesses")

    @cache
    def about(*columns: int) -> Layout:
        return layout.about(columns)

    @cache
    def with_whole_rows(decided: int) -> Layout:
        return replace(
            layout, witnesses=tuple(c for c in range(len(header)) if c != decided), key=None, rows=()
        )

    def entries(key: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        for each in lists.get(key, ()):
            yield each, {"made": read_number(each.get("made", 0)), "given": bool(each.get("given"))}

    def cell(kind: type[CellDecision], each: dict[str, Any], common: dict[str, Any]) -> CellDecision:
        at, own = column(each["column"]), layout
        if "row" in each:  # as format 2 has it, and as people write it
            if len(row := list(map(tidied, each["row"]))) != len(header):
                raise ValueError(f"the row {row} does not fit the header of {name!r}")
            own, text, prints = with_whole_rows(at), row.pop(at), tuple(map(fingerprint, row))
        else:
            text, prints = tidied(each["text"]), _texts(each["fingerprints"])
        copies, only = read_number(each.get("copies", 1)), tuple(map(read_number, each.get("only", ())))
        if len(prints) != len(own.witnesses) or max(only, default=0) >= copies:
            raise ValueError(f"the cell {text!r} does not fit the witnesses of {name!r}, or its own copies")
        line = read_number(each.get("line", 0))
        return kind(
            own, at, text, prints, read_answer(each["entity"]), copies, only, line, _portrait(each), **common
        )

    for each, common in entries("texts"):
        at = None if each.get("column") is None else column(each["column"])
        curie = read_id(each["curie"]) if "curie" in each else ""
        own = about() if at is None else about(at)
        yield TextRule(
            own, at, tidied(each["text"]), read_answer(each["entity"]), curie, _portrait(each), **common
        )
    for kind in (CellDecision, Reopening):
        yield from (cell(kind, *entry) for entry in entries(_KEYS[kind]))
    for each, common in entries("accepted"):
        cells = pl.DataFrame(each["cells"], ACCEPTED)
        gaps = cells["fingerprints"].str.count_matches(" ") != max(len(layout.witnesses) - 1, 0)
        if gaps.any() or any(cells[name].has_nulls() for name in ("text", "fingerprints", "copies")):
            raise ValueError(f"the accepted links of {name!r} are incomplete")
        yield Acceptance(layout, column(each["column"]), cells, str(each.get("text", "")), **common)
    for each, common in entries("types"):
        yield TypeDecision(about(at := column(each["column"])), at, read_id(each["type"]), **common)
    for each, common in entries("properties"):
        pair = column(each["subject"]), column(each["object"])
        yield PropertyDecision(about(*pair), *pair, read_answer(each["property"]), **common)
    for each, common in entries("link"):
        linked = tuple(map(column, each["columns"]))
        yield LinkDecision(about(*linked), linked, **common)


def _portrait(entry: dict[str, Any]) -> Portrait | None:
    if "portrait" not in entry:
        return None
    name, facts, has_namesakes = entry["portrait"]
    return Portrait(_texts([name])[0], tuple(map(int, facts)), bool(has_namesakes))


def _texts(values: Any) -> tuple[str, ...]:
    if isinstance(values, str) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"{values!r} is no list of texts")
    return tuple(values)
