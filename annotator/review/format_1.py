"""Decisions by row and column number, as format 1 holds them and as a run records what it applied."""

from typing import Any

from annotator.pipeline.task import Constraints


def as_json(constraints: Constraints) -> dict[str, Any]:
    """Equal constraints give equal JSON."""
    return {
        "cells": [
            {"row": r, "column": c, "entity": iri} for (r, c), iri in sorted(constraints.cells.items())
        ],
        "types": [{"column": column, "type": iri} for column, iri in sorted(constraints.types.items())],
        "properties": [
            {"subject": s, "object": o, "property": iri}
            for (s, o), iri in sorted(constraints.properties.items())
        ],
        "link": None if constraints.link is None else list(constraints.link),
    }


def as_constraints(**table: Any) -> Constraints:
    if unknown := table.keys() - as_json(Constraints()).keys():
        raise ValueError(f"unknown key {min(unknown)!r}")
    cells, types, properties = (table.get(key, ()) for key in ("cells", "types", "properties"))
    return Constraints(
        {
            (read_number(each["row"]), read_number(each["column"])): read_answer(each["entity"])
            for each in cells
        },
        {read_number(each["column"]): read_id(each["type"]) for each in types},
        {
            (read_number(each["subject"]), read_number(each["object"])): read_answer(each["property"])
            for each in properties
        },
        None if table.get("link") is None else tuple(map(read_number, table["link"])),
    )


def read_number(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise ValueError(f"{value!r} is no row or column number")
    return value


def read_id(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"{value!r} is no IRI or id")
    return value


def read_answer(value: Any) -> str | None:
    return None if value is None else read_id(value)
