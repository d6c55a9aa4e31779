"""A run's report, from its checkpoints."""

import json
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from annotator.files import REPORT
from annotator.pipeline.annotation import CELLS, COLUMNS, RELATIONS
from annotator.results.html_report import GoldComparison, Listing, render_report, text_rows
from annotator.results.summary import summarize
from annotator.runs.checkpoints import opened
from annotator.runs.finished import Run
from annotator.semtab.formats import KEYS

_LINK = ["row", "column", "text", "label", "entity", "confidence"]
_SCHEMAS = {"cells": CELLS, "columns": COLUMNS, "relations": RELATIONS, "listed": CELLS, "broader": CELLS}


def table_summaries(run: Run) -> pl.DataFrame:
    links = ["row", "column", "text", "entity", "confidence"]
    wanted = {"cells": links, "listed": links, "columns": ["type"], "relations": []}
    parts = (
        summarize(names, _with_lists(cells, listed), *others).filter(pl.col("table").is_in(current))
        for names, current, (cells, listed, *others) in _checkpoints(run, wanted)
    )
    return pl.concat(parts).sort("table")


def _with_lists(cells: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """A cell that lists several entities counts as linked, and is as sure as the least sure of them."""
    if listed.is_empty():
        return cells
    items = listed.drop_nulls("entity").group_by(KEYS["cea"])
    return cells.update(items.agg(pl.col("entity").first(), pl.col("confidence").min()), on=KEYS["cea"])


def stacked(run: Run, name: str, columns: Sequence[str]) -> pl.DataFrame:
    """One of the frames of all the run's annotations, with each table's name."""
    parts = (
        frame.select(pl.Series("table", names, pl.String).gather(frame["table"]), *columns).filter(
            pl.col("table").is_in(current)
        )
        for names, current, (frame,) in _checkpoints(run, {name: columns})
    )
    return pl.concat(parts).sort("table", maintain_order=True)


def _checkpoints(
    run: Run, wanted: Mapping[str, Sequence[str]]
) -> Iterator[tuple[list[str], list[str], list[pl.DataFrame]]]:
    """Each one's tables, those of them that a resumed run has not done again, and the wanted frames."""
    empty = {
        name: pl.DataFrame(schema={**_SCHEMAS[name], "table": pl.Int64}).select(*columns, "table")
        for name, columns in wanted.items()
    }
    yield [], [], list(empty.values())
    current: dict[str, list[str]] = {}
    for entry in run.entries:
        current.setdefault(entry.checkpoint, []).extend(entry.tables)
    for checkpoint, tables in current.items():
        with opened(run.folder, checkpoint) as archive:
            names = [name for name, *_ in json.loads(archive.read("tables"))]
            frames = [
                pl.read_ipc_stream(archive.read(name), columns=frame.columns).select(frame.columns)
                if name in archive.namelist()  # format 1 has fewer
                else frame
                for name, frame in empty.items()
            ]
        yield names, tables, frames


def write_report(run: Run, gold: GoldComparison | None = None) -> str:
    """Returns the file's name in the run's folder."""
    page = render_report(table_summaries(run), [*run.problems, *run.record.warnings], _listings(run), gold)
    return run.write(REPORT, page.encode(errors="backslashreplace"))


def _listings(run: Run) -> list[Listing]:
    columns = stacked(run, "columns", ["column", "header", "kind", "label", "type", "confidence"])
    classes = columns.drop_nulls("type").rename({"label": "class", "type": "identifier"})
    is_linked = pl.col("kind") == "entity"
    return [
        Listing(
            "How the files were read",
            text_rows(["table", "note"], (note for entry in run.entries for note in entry.notes)),
            "These were guesses. If one is wrong, annotate again with the option that settles it.",
        ),
        Listing("Classes of linked columns", classes.filter(is_linked).drop("kind")),
        Listing(
            "Classes of other columns",
            classes.filter(~is_linked),
            "No cell of these is linked: the class comes from the header, the values or the other columns.",
        ),
        Listing(
            "Cells that list several entities",
            stacked(run, "listed", _LINK),
            "Each item of such a cell has a link of its own.",
        ),
        Listing(
            "Broader terms",
            stacked(run, "broader", _LINK),
            "The graph has no term for these cells, only a broader one. They are not linked.",
        ),
    ]
