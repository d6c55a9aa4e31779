"""One batch from input files to output files: all that a worker does, local or on a cluster."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from polars.exceptions import PanicException

from annotator.errors import AnnotatorError, ServiceError
from annotator.graph.interface import Graph
from annotator.graph.opening import open_spec
from annotator.graph.spec import GraphSpec
from annotator.pipeline import baseline
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.chunks import Spread
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.results.facts import find_facts
from annotator.results.submissions import stack, submissions
from annotator.review import Decisions, as_json
from annotator.runs.checkpoints import Entry, digest, read_annotations, write_entries, write_results
from annotator.runs.constraints import ColumnConstraints, find_column, targets_within
from annotator.runs.folder import Folder
from annotator.runs.outputs import checksum, put
from annotator.runs.writing import renderers
from annotator.semtab.formats import Format
from annotator.tables.find import Source
from annotator.tables.read import load, parse
from annotator.tables.reading import Reading
from annotator.tables.table import Table, Targets

FAULTS = (Exception, PanicException)  # whatever goes wrong with one table, the others go on


@dataclass(frozen=True)
class Setup:
    """What all batches of a run share."""

    graph: GraphSpec
    identity: str
    folder: Folder
    options: Options
    format: Format
    nil: bool
    forms: tuple[str, ...]
    add: tuple[str, ...]
    column_constraints: ColumnConstraints
    method: str
    one_class: bool
    decisions: Decisions = field(default_factory=Decisions)


@dataclass(frozen=True, slots=True)
class Item:
    """One input file. Its targets go by table name, since a workbook holds several tables."""

    source: Source
    settings: str
    reading: Reading
    targets: Mapping[str, Targets] | None = None
    copy: Entry | None = None  # of a finished run, whose checkpoint then stands in for the file

    def parse(self, content: bytes) -> list[Table]:
        return parse(content, self.source.location, self.source.name, self.reading)


class Finished(NamedTuple):
    entry: Entry
    task: Task
    annotation: Annotation


def run_batch(
    setup: Setup, items: Sequence[Item], spread_for: Callable[[Entry], Spread] | None = None
) -> list[Entry]:
    """Annotate the files and write their outputs. A fault of one file is noted in its entry.

    `spread_for` is for a batch of one large file, whose chunks other workers may take.
    """
    entries, finished = annotate_items(setup, items, spread_for)
    if finished:
        save(setup, shared_graph(setup.graph, setup.identity), *zip(*finished, strict=True))
    return entries


def annotate_items(
    setup: Setup, items: Sequence[Item], spread_for: Callable[[Entry], Spread] | None = None
) -> tuple[list[Entry], list[Finished]]:
    graph = shared_graph(setup.graph, setup.identity)
    entries = [Entry(item.source.name, item.settings) for item in items]
    owners, tasks, copies = [], [], cache(partial(read_annotations, setup.folder))
    for item, entry in zip(items, entries, strict=True):
        for task in _tasks(setup, graph, item, entry, copies):
            owners.append(entry)
            tasks.append(task)
    finished, outcomes = [], _annotate(tasks, graph, setup, spread_for(entries[0]) if spread_for else None)
    for entry, task, outcome in zip(owners, tasks, outcomes, strict=True):
        if isinstance(outcome, Annotation):
            finished.append(Finished(entry, task, outcome))
        else:
            entry.problems.append(outcome)
    return entries, finished


_OPEN: dict[tuple[GraphSpec, str], Graph] = {}


def shared_graph(spec: GraphSpec, identity: str | None = None) -> Graph:
    """Open the graph; or, given its identity, reuse it for as long as a worker is sent the same one."""
    if identity is None or (graph := _OPEN.get((spec, identity))) is None:
        graph = open_spec(replace(spec, recheck=identity is None), quiet=identity is not None)
        if identity not in (None, graph.identity):
            raise AnnotatorError(f"{spec.name}: a worker finds another graph there than the run began with")
        _OPEN.clear()
        _OPEN[spec, graph.identity] = graph
    return graph


def _tasks(
    setup: Setup, graph: Graph, item: Item, entry: Entry, copies: Callable[[str], Mapping[str, Annotation]]
) -> list[Task]:
    try:
        if item.copy:
            stored = copies(item.copy.checkpoint)
            entry.content, tables = item.copy.content, [stored[name].table for name in item.copy.tables]
        else:
            content = load(item.source.location)
            entry.content, tables = checksum(content), item.parse(content)
    except FAULTS as error:
        entry.problems.append(_problem(item.source.location, error))
        return []
    for name in sorted(set(item.targets or ()) - {table.name for table in tables}):
        entry.problems.append(f"{entry.name}: holds no table {name!r}, but for example {tables[0].name!r}")
    tasks = []
    for table in tables:
        if item.targets is None or table.name in item.targets:
            try:
                opinions = stored[table.name].judged if item.copy else None
                tasks.append(replace(_task(setup, graph, table, item, entry), opinions=opinions))
            except ServiceError:
                raise
            except FAULTS as error:
                entry.problems.append(_problem(table.name, error))
    return tasks


def _task(setup: Setup, graph: Graph, table: Table, item: Item, entry: Entry) -> Task:
    by_options = setup.column_constraints
    entry.overruled += [column for column in by_options.columns if find_column(table, column) is not None]
    fitted = setup.decisions.fit(table, graph)
    entry.outcomes += fitted.outcomes
    decided = by_options.within_linked(table, fitted.constraints)
    if decided != Constraints():
        entry.decisions[table.name] = as_json(decided)
    targets = None
    if item.targets is not None:
        targets, problem = targets_within(table, item.targets[table.name])
        if problem:
            entry.problems.append(f"{table.name}: {problem}")
    return Task(table, targets, by_options.apply(table, decided))


def _annotate(
    tasks: Sequence[Task], graph: Graph, setup: Setup, spread: Spread | None
) -> Sequence[Annotation | str]:
    """Each task's annotation, or a line on why it has none. A failing batch is halved to find the cause."""
    try:
        if setup.method == "lookup":
            return baseline.annotate_tasks(tasks, graph, setup.options)
        return annotate_tasks(tasks, graph, setup.options, None, spread) if tasks else []
    except ServiceError:
        raise
    except FAULTS as error:
        if len(tasks) == 1:
            return [_problem(tasks[0].table.name, error)]
    half = len(tasks) // 2
    return [*_annotate(tasks[:half], graph, setup, spread), *_annotate(tasks[half:], graph, setup, spread)]


def _problem(name: str, error: BaseException) -> str:
    if isinstance(error, AnnotatorError):
        return f"{name}: {str(error).removeprefix(f'{name}: ')}"
    cause = str(error).partition("\n")[0]
    return f"{name}: could not be annotated ({type(error).__name__}: {cause})"


def save(
    setup: Setup,
    graph: Graph,
    owners: Sequence[Entry],
    tasks: Sequence[Task],
    annotations: Sequence[Annotation],
) -> None:
    entries = list({entry.name: entry for entry in owners}.values())
    checkpoint = digest([(entry.name, entry.settings, entry.content, entry.decisions) for entry in entries])
    targets = [task.targets for task in tasks if task.targets is not None] or None
    lines = submissions(annotations, setup.format, targets, nil=setup.nil, one_class=setup.one_class)
    facts = find_facts(annotations, graph, setup.add)
    by_file: dict[str, list[Annotation]] = {}
    for at, (entry, annotation) in enumerate(zip(owners, annotations, strict=True)):
        entry.checkpoint = checkpoint
        entry.tables.append(annotation.table.name)
        entry.notes += [[annotation.table.name, note] for note in annotation.table.notes]
        for task, (_, offsets) in lines.items():
            entry.spans.setdefault(task, [offsets[at], 0])[1] = offsets[at + 1]
        by_file.setdefault(entry.name, []).append(annotation)
    _count(owners, annotations)
    files: dict[str, tuple[bytes, str]] = {}
    for entry in entries:
        for table, render in renderers(setup.forms, entry, by_file[entry.name], graph, facts):
            try:
                for name, content in render().items():
                    entry.files[name] = checksum(content)
                    files[name] = content, entry.files[name]
            except FAULTS as error:
                entry.problems.append(_problem(table, error))
    write_entries(setup.folder, entries)
    while files:
        name, file = files.popitem()
        put(setup.folder, name, *file)
    write_results(setup.folder, checkpoint, annotations, {task: each.text for task, each in lines.items()})


def _count(owners: Sequence[Entry], annotations: Sequence[Annotation]) -> None:
    """For the batch at once, since a call to Polars costs more than a small table's cells do."""

    def per_table(frame: pl.DataFrame, condition: pl.Expr) -> list[int]:
        tables = frame.select(pl.col("table").filter(condition)).to_series().to_numpy()
        return np.bincount(tables, minlength=len(annotations)).tolist()

    cells, columns = (
        stack([each.cells for each in annotations]),
        stack([each.columns for each in annotations]),
    )
    linked = per_table(cells, pl.col("entity").is_not_null())
    unlinked = per_table(cells, pl.col("entity").is_null() & (pl.col("text") != ""))
    links = cells.drop_nulls("entity")
    right = np.bincount(links["table"].to_numpy(), links["confidence"].to_numpy(), len(annotations)).tolist()
    types = per_table(columns, pl.col("type").is_not_null())
    for at, (entry, each) in enumerate(zip(owners, annotations, strict=True)):
        lists = each.listed.n_unique(["row", "column"]) if each.listed.height else 0
        entry.cells += each.cells.height
        entry.linked += linked[at] + lists
        entry.unlinked += unlinked[at] - lists
        entry.broader += each.broader.height
        entry.terms += types[at] + each.relations.height
        entry.right += right[at]
        entry.findings.append(vars(each.findings))
