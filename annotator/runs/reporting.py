"""A run's report, from its checkpoints."""

import json

import polars as pl

from annotator.files import REPORT
from annotator.pipeline.annotation import CELLS, COLUMNS, RELATIONS
from annotator.results.html_report import Marked, render_report
from annotator.results.summary import summarize
from annotator.runs.checkpoints import opened
from annotator.runs.finished import Run

_READ = {
    "cells": (CELLS, ["text", "entity", "confidence"]),
    "columns": (COLUMNS, ["type"]),
    "relations": (RELATIONS, []),
}


def table_summaries(run: Run) -> pl.DataFrame:
    parts = [
        summarize([], *(pl.DataFrame(schema={**schema, "table": pl.Int64}) for schema, _ in _READ.values()))
    ]
    # A checkpoint may still hold tables that a resumed run has done again.
    current: dict[str, list[str]] = {}
    for entry in run.entries:
        current.setdefault(entry.checkpoint, []).extend(entry.tables)
    for checkpoint, tables in current.items():
        with opened(run.folder, checkpoint) as archive:
            names = [name for name, *_ in json.loads(archive.read("tables"))]
            frames = [
                pl.read_ipc_stream(archive.read(name), columns=[*read, "table"])
                for name, (_, read) in _READ.items()
            ]
        parts.append(summarize(names, *frames).filter(pl.col("table").is_in(tables)))
    return pl.concat(parts).sort("table")


def write_report(run: Run, marked: Marked | None = None) -> None:
    page = render_report(table_summaries(run), [*run.problems, *run.record.warnings], marked)
    run.folder.write(REPORT, page.encode(errors="backslashreplace"))
