"""Annotating from Python."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.graph.interface import Graph
from annotator.graph.opening import open_graph
from annotator.graph.spec import GraphSpec
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.features.feature import CandidateGenerator, Feature
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.results.explanation import RIVALS_SHOWN, explain
from annotator.results.facts import check_properties, find_facts
from annotator.results.formats import SUFFIXES, render
from annotator.runs.constraints import (
    Column,
    ColumnConstraints,
    engine_options,
    find_class,
    require_column,
    targets_within,
)
from annotator.runs.decisions import open_decisions
from annotator.runs.finished import Run
from annotator.runs.job import Job
from annotator.runs.runner import run_job
from annotator.semtab.conventions import find_conventions
from annotator.semtab.formats import Format
from annotator.semtab.targets import read_targets
from annotator.tables.read import from_frame, read_tables
from annotator.tables.reading import Reading
from annotator.tables.table import Table, Targets

if TYPE_CHECKING:
    import pandas as pd


def annotate(
    table: "pd.DataFrame | pl.DataFrame | str | Path",
    graph: Graph | str | Path,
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
    cells: Mapping[tuple[int, Column], str | None] | None = None,
    decisions: str | Path | None = None,
    targets: str | Path | None = None,
    format: str | None = None,
    model: str | Path | None = None,
    encoder: str | Path | None = None,
    features: Sequence[Feature] = (),
    generators: Sequence[CandidateGenerator] = (),
) -> "Result":
    """Annotate one table. Rows and columns count from 0, and a DataFrame's header is row 0.

    A column is given by its header or number. `types` sets columns' classes, by IRI or label; `link` names
    the only columns to link; `cells` settles the entity at (row, column), or that there is none.
    `encoding` is that of a text file that is not UTF-8; `header=False` says that a file's first row is data.
    """
    options = engine_options(min_confidence, model=model, encoder=encoder)
    options = dataclasses.replace(options, features=tuple(features), generators=tuple(generators))
    read = _one_table(
        table, sheet, Reading(targets is not None, encoding, header, header_row, separator, hidden_sheets)
    )
    graph = open_graph(graph) if isinstance(graph, str | Path) else graph
    decided = _fitted(decisions, read, graph) if decisions else Constraints()
    settled = {(row, require_column(read, column)): iri for (row, column), iri in (cells or {}).items()}
    column_constraints = ColumnConstraints(
        {require_column(read, column): find_class(graph, name) for column, name in (types or {}).items()},
        _columns(read, link),
        _columns(read, require),
    )
    decided = column_constraints.within_linked(read, decided)
    decided = dataclasses.replace(decided, cells={**decided.cells, **settled})
    constraints = column_constraints.apply(read, decided)
    asked = None
    if targets:
        files = {read.name: table} if isinstance(table, str | Path) else {}
        conventions = find_conventions(Path(targets), files, graph.vocabulary, format)
        asked = _targets(read, Path(targets), conventions.format)
    return Result(
        Task(read, asked, constraints),
        graph,
        options,
        Path(table).expanduser() if isinstance(table, str | Path) else None,
    )


def annotate_files(
    sources: str | Path | Sequence[str | Path], graph: GraphSpec | str | Path, out: str | Path, **options: Any
) -> Run:
    """What `annotator annotate` does, on all cores. The options are the other fields of `Job`."""
    options |= {name: Path(options[name]) for name in ("targets", "decisions") if options.get(name)}
    options |= {
        name: [one]
        for name in ("write", "add", "link", "require")
        if isinstance(one := options.get(name), str | int)
    }
    if not isinstance(graph, GraphSpec | str | Path):
        raise TypeError("annotate_files takes the graph's path or name, since each worker opens it")
    spec = graph if isinstance(graph, GraphSpec) else GraphSpec(graph)
    return run_job(Job([sources] if isinstance(sources, str | Path) else sources, spec, out, **options))


def _fitted(path: str | Path, table: Table, graph: Graph) -> Constraints:
    decisions = open_decisions(path)
    fitted = decisions.fit(table, graph)
    for line in decisions.unfit(fitted.outcomes):
        warnings.warn(line, stacklevel=3)
    return fitted.constraints


def _columns(table: Table, given: Sequence[Column] | Column) -> list[int]:
    several = [given] if isinstance(given, int | str | np.integer) else given
    return [require_column(table, column) for column in several]


def _one_table(
    source: "pd.DataFrame | pl.DataFrame | str | Path", sheet: str | None, reading: Reading
) -> Table:
    if not isinstance(source, str | Path):
        if not hasattr(source, "shape") or not hasattr(source, "columns"):
            raise TypeError(f"a table is a DataFrame or a path, not {type(source).__name__}")
        return from_frame(source)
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


class Explanation(str):
    """Text that a notebook or a prompt shows as it is, without quotes and escapes."""

    def __repr__(self) -> str:
        return str(self)


class Result:
    """What was found in one table."""

    def __init__(self, task: Task, graph: Graph, options: Options, source: Path | None = None) -> None:
        self._task, self._graph, self._options, self._source = task, graph, options, source
        (self.annotation,) = annotate_tasks([task], graph, options)

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """Row, column, text, entity, label and confidence of each cell in a linked column."""
        return self.annotation.cells.to_pandas()

    @cached_property
    def columns(self) -> "pd.DataFrame":
        """Header, kind, type and confidence of each column."""
        return self.annotation.columns.to_pandas()

    @cached_property
    def relations(self) -> "pd.DataFrame":
        """Subject column, object column, property and confidence of each related pair."""
        return self.annotation.relations.to_pandas()

    @cached_property
    def rivals(self) -> "pd.DataFrame":
        """The best candidates of each cell, with the evidence for each."""
        return self._explained.rivals.to_pandas()

    @cached_property
    def _explained(self) -> Annotation:
        """Evidence in words costs more than the answers do, so it is gathered when first asked for."""
        options = dataclasses.replace(self._options, rivals=RIVALS_SHOWN)
        return annotate_tasks([self._task], self._graph, options)[0]

    def explain(self, row: int, column: Column) -> str:
        """Why the cell got its answer: its rivals, and the evidence for each."""
        return Explanation(explain(self._explained, row, require_column(self.annotation.table, column)))

    def write(self, path: str | Path, add: Sequence[str] | str = ()) -> None:
        """Write the table as .csv, .xlsx, .jsonl or .ttl. The first two show the properties in `add`."""
        path, forms = Path(path).expanduser(), {suffix: form for form, suffix in SUFFIXES.items()}
        if (form := forms.get(path.suffix.lower())) is None:
            raise AnnotatorError(f"{path}: the name must end in one of {', '.join(forms)}")
        if self._source and self._source.exists() and path.exists() and path.samefile(self._source):
            raise AnnotatorError(f"{path}: is the input; choose another name")
        add = [add] if isinstance(add, str) else add
        check_properties(self._graph, add)
        annotation = self._explained if form == "jsonl" else self.annotation
        content = render(form, annotation, self._graph.vocabulary, find_facts([annotation], self._graph, add))
        with whole(path) as scratch:
            scratch.write_bytes(content)

    def __repr__(self) -> str:
        found = self.annotation
        return (
            f"<Result {found.table.name!r}: {found.cells['entity'].count():,} of {found.cells.height:,} "
            f"cells linked; types: {found.columns['type'].count()}; relations: {found.relations.height}>"
        )
