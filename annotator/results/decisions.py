"""The file in which a user's decisions are kept, table by table."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole
from annotator.pipeline.task import Constraints

FORMAT = 1


def load_decisions(path: Path) -> dict[str, Constraints]:
    """The constraints for each table, by its name."""
    try:
        content = json.loads(path.expanduser().read_bytes())
        refuse_newer(path, content["format"], FORMAT)
        return {name: as_constraints(**table) for name, table in content["tables"].items()}
    except OSError as error:
        raise AnnotatorError(f"{path}: {error.strerror}") from None
    except KeyError as error:
        raise AnnotatorError(f"{path}: not a decisions file (the key {error} is missing)") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise AnnotatorError(f"{path}: not a decisions file ({error})") from None


def save_decisions(decisions: Mapping[str, Constraints], path: Path) -> None:
    tables = {name: as_json(decisions[name]) for name in sorted(decisions)}
    with whole(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT, "tables": tables}, indent=1) + "\n")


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
        {(_number(each["row"]), _number(each["column"])): _answer(each["entity"]) for each in cells},
        {_number(each["column"]): _iri(each["type"]) for each in types},
        {
            (_number(each["subject"]), _number(each["object"])): _answer(each["property"])
            for each in properties
        },
        None if table.get("link") is None else tuple(map(_number, table["link"])),
    )


def _number(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise ValueError(f"{value!r} is no row or column number")
    return value


def _iri(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"{value!r} is no IRI")
    return value


def _answer(value: Any) -> str | None:
    return None if value is None else _iri(value)
