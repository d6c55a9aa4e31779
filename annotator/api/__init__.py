"""Annotating from Python."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl

from annotator.api.result import Result, RunResult
from annotator.errors import AnnotatorError
from annotator.graph.interface import Graph
from annotator.graph.opening import as_spec, open_graph
from annotator.graph.spec import GraphSpec
from annotator.pipeline.features.feature import CandidateGenerator, Feature
from annotator.pipeline.judge.polling import poller_for
from annotator.pipeline.task import Constraints, Task
from annotator.runs import finished
from annotator.runs.constraints import (
    Column,
    ColumnConstraints,
    engine_options,
    find_class,
    require_column,
    targets_within,
)
from annotator.runs.decisions import decisions_for
from annotator.runs.job import Job
from annotator.runs.runner import run_job
from annotator.semtab.conventions import find_conventions
from annotator.semtab.formats import Format
from annotator.semtab.targets import read_targets
from annotator.tables.read import from_frame, read_tables
from annotator.tables.reading import READING_OPTIONS, Reading
from annotator.tables.table import Table, Targets

if TYPE_CHECKING:
    import pandas as pd

    from annotator.graph.opening import GraphSources

TableLike: TypeAlias = "pd.DataFrame | pl.DataFrame | pd.Series | pl.Series | Sequence[Any] | str | Path"
GraphLike: TypeAlias = "Graph | GraphSources"

_NAMES_HEADER = "name"  # of a list, or a Series that has none


def annotate(
    table: TableLike,
    graph: GraphLike,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    header_row: int | None = None,
    separator: str | None = None,
    hidden_sheets: bool = False,
    min_confidence: float | None = None,
    types: Mapping[Column, str] | None = None,
    link: Sequence[Column] | Column = (),
    require: Sequence[Column] | Column = (),
    cells: Mapping[tuple[int, Column], str | int | None] | None = None,
    decisions: str | Path | Sequence[str | Path] | None = None,
    targets: str | Path | None = None,
    format: str | None = None,
    model: str | Path | None = None,
    encoder: str | Path | None = None,
    llm: str | None = None,
    llm_url: str | None = None,
    llm_limit: int | None = None,
    features: Sequence[Feature] = (),
    generators: Sequence[CandidateGenerator] = (),
) -> "Result":
    """Annotate one table: a DataFrame, a Series or list of names, or a file.

    It runs in this process. `graph` is an open graph, or what `open_graph` takes. Rows and columns count
    from 0, and a DataFrame's header is row 0. A column is given by its header or number.

        link=["City"]              links only these columns
        require=["State"]          links a row only to an entity that agrees with these columns
        types={"City": "city"}     sets columns' classes, by IRI or label
        cells={(1, "City"): iri}   settles a cell's entity; None means that it has none
        decisions=path             applies one file or several, and warns of decisions that do not fit
        sheet="2024"               chooses among the sheets of a workbook
        header=False               reads every row of a file as data
        features=, generators=     add your own evidence and sources of candidates

    `min_confidence`, `model`, `encoder`, `llm`, `llm_url`, `llm_limit`, `encoding`, `header_row`,
    `separator`, `hidden_sheets`, `targets` and `format` are the options that `annotator annotate --help`
    describes. If nothing is linked, a warning gives the cause.

    >>> annotate(["Paris", "Rome"], "data/sample/graph.ttl").cells
    """
    options = engine_options(min_confidence, model=model, encoder=encoder)
    options = dataclasses.replace(options, features=tuple(features), generators=tuple(generators))
    reading = Reading(targets is not None, encoding, header, header_row, separator, hidden_sheets)
    if isinstance(table, str | Path):
        source: Any = Path(table).expanduser()
        read = _one_table(table, sheet, reading)
    else:
        source = _as_frame(table)
        read = from_frame(source)
        if read.width == 1 and not hasattr(table, "columns"):  # names alone are given to be linked
            link = 0
    for_lists = _reading_options(vars(reading))
    opened: Graph = graph if hasattr(graph, "index_for") else open_graph(graph, **for_lists)  # type: ignore[assignment]
    poller = poller_for(llm, llm_url, llm_limit, opened.cache)
    by_options = ColumnConstraints(
        {require_column(read, column): find_class(opened, name) for column, name in (types or {}).items()},
        _columns(read, link),
        _columns(read, require),
    )
    decided = by_options.within_linked(read, _fitted(decisions, read, opened) if decisions else Constraints())
    settled = {
        (row, require_column(read, column)): None if id is None else str(id)
        for (row, column), id in (cells or {}).items()
    }
    decided = dataclasses.replace(decided, cells={**decided.cells, **settled})
    asked = None
    if targets:
        files = {read.name: table} if isinstance(table, str | Path) else {}
        conventions = find_conventions(Path(targets), files, opened.vocabulary, format)
        asked = _targets(read, Path(targets), conventions.format)
    return Result(Task(read, asked, by_options.apply(read, decided)), opened, options, source, poller)


def annotate_frame(
    table: TableLike, graph: GraphLike, *, add: Sequence[str] | str = (), **options: Any
) -> "pd.DataFrame":
    """A copy of your frame, with links and the properties in `add` beside each linked column.

    The options are those of `annotate`.

    >>> annotate_frame(cities, "countries.csv", link="Country", add="currency")
    """
    return annotate(table, graph, **options).to_frame(add)


def annotate_files(
    sources: str | Path | Sequence[str | Path],
    graph: "GraphSpec | GraphSources",
    out: str | Path,
    **options: Any,
) -> "RunResult":
    """What `annotator annotate` does, on all cores. It returns the run, as `open_run` does.

    `graph` is what `open_graph` takes, since each worker opens it. The options are the command's: `write`,
    `add`, `nil`, `one_class`, `method`, `jobs` and `scheduler`, and those of `annotate` except for cells,
    sheet, features and generators. A bad table raises nothing, but adds a line to the run's `problems`.
    """
    options |= {"targets": Path(options["targets"])} if options.get("targets") else {}
    options |= {"decisions": _paths(options.get("decisions") or ())}
    lists = ("write", "add", "link", "require")
    options |= {name: [one] for name in lists if isinstance(one := options.get(name), str | int)}
    several = [sources] if isinstance(sources, str | Path) else sources
    return RunResult(run_job(Job(several, as_spec(graph, **_reading_options(options)), out, **options)))


def open_run(out: str | Path) -> "RunResult":
    """The finished run in an output folder. It needs neither the input files nor the graph.

        tables                      the tables' names
        annotation(name)            a table's frames, `notes` and `to_frame()`, as in `Result`; `rivals` is
                                    filled only if the run wrote jsonl
        summary                     a frame that counts each table's cells, links and doubts
        problems, warnings, notes   the lines that the command prints
        changes                     from `annotate_files`, how the links differ from the last run's

    Iterating over a run gives each table's annotation.
    """
    return RunResult(finished.open_run(out))


def _reading_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in READING_OPTIONS if name in options}


def _as_frame(table: Any) -> "pd.DataFrame | pl.DataFrame":
    if isinstance(table, pl.DataFrame):
        return table
    if isinstance(table, pl.Series):
        return table.to_frame(table.name or _NAMES_HEADER)
    import pandas as pd

    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, bytes | Mapping) or not all(
        hasattr(table, name) for name in ("__getitem__", "__len__")
    ):
        raise TypeError(f"a table is a DataFrame, a Series, a list or a path, not {type(table).__name__}")
    frame = pd.DataFrame(table)
    return frame.set_axis([_NAMES_HEADER], axis=1) if list(frame.columns) == [0] else frame


def _paths(given: str | Path | Sequence[str | Path]) -> list[Path]:
    return list(map(Path, [given] if isinstance(given, str | Path) else given))


def _fitted(paths: str | Path | Sequence[str | Path], table: Table, graph: Graph) -> Constraints:
    decisions = decisions_for(table, graph, _paths(paths))
    fitted = decisions.fit(table, graph)
    for line in decisions.unfit(fitted.outcomes):
        warnings.warn(line, stacklevel=3)
    return fitted.constraints


def _columns(table: Table, given: Sequence[Column] | Column) -> list[int]:
    several = [given] if isinstance(given, int | str | np.integer) else given
    return [require_column(table, column) for column in several]


def _one_table(source: str | Path, sheet: str | None, reading: Reading) -> Table:
    if Path(source).is_dir():
        raise AnnotatorError(f"{source}: is a folder, and one table is needed here; see annotate_files")
    tables = read_tables(source, **vars(reading))
    if len(tables) == 1:
        return tables[0]
    for table in tables:
        if table.name.casefold().endswith(f"#{sheet}".casefold()):
            return table
    sheets = ", ".join(table.name.rpartition("#")[2] for table in tables)
    raise AnnotatorError(f"{source}: holds several tables; choose the sheet among {sheets}")


def _targets(table: Table, folder: Path, format: Format) -> Targets:
    if (targets := read_targets(folder, format).get(table.name)) is None:
        raise AnnotatorError(f"{folder}: has no target in the table {table.name!r}")
    if problem := targets_within(table, targets)[1]:
        raise AnnotatorError(f"{table.name}: {problem}")
    return targets
