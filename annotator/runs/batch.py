"""One batch from input files to output files: all that a worker does, local or on a cluster."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from polars.exceptions import PanicException

from annotator.errors import AnnotatorError, ServiceError
from annotator.files import ANNOTATED
from annotator.graph.interface import Graph
from annotator.graph.opening import open_spec
from annotator.graph.spec import GraphSpec
from annotator.pipeline import baseline
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Constraints, Options, Task
from annotator.results.decisions import as_json
from annotator.results.facts import Facts, find_facts
from annotator.results.formats import SUFFIXES, render
from annotator.results.submissions import submissions
from annotator.runs.checkpoints import Entry, content_digest, digest, write_entries, write_results
from annotator.runs.constraints import ColumnConstraints, find_column, targets_within
from annotator.runs.folder import Folder
from annotator.semtab.formats import Format
from annotator.tables.find import Source
from annotator.tables.read import read_tables
from annotator.tables.reading import Reading
from annotator.tables.table import Table, Targets

FAULTS = (Exception, PanicException)  # whatever goes wrong with one table, the others go on
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_LONGEST_STEM = 240  # bytes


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


@dataclass(frozen=True, slots=True)
class Item:
    """One input file. Its targets and constraints go by table name, since a workbook holds several tables."""

    source: Source
    settings: str
    reading: Reading
    targets: Mapping[str, Targets] | None = None
    constraints: Mapping[str, Constraints] = field(default_factory=dict)

    def read(self) -> list[Table]:
        return read_tables(self.source.location, self.source.name, **vars(self.reading))


def run_batch(setup: Setup, items: Sequence[Item]) -> list[Entry]:
    """Annotate the files and write their outputs. A fault of one file is noted in its entry."""
    graph = shared_graph(setup.graph, setup.identity)
    entries = [Entry(item.source.name, item.settings) for item in items]
    owners, tasks = [], []
    for item, entry in zip(items, entries, strict=True):
        for task in _tasks(setup, item, entry):
            owners.append(entry)
            tasks.append(task)
    finished = []
    for entry, task, outcome in zip(owners, tasks, _annotate(tasks, graph, setup), strict=True):
        if isinstance(outcome, Annotation):
            finished.append((entry, task, outcome))
        else:
            entry.problems.append(outcome)
    if finished:
        _save(setup, graph, *zip(*finished, strict=True))
    return entries


_OPEN: dict[tuple[GraphSpec, str], Graph] = {}


def shared_graph(spec: GraphSpec, identity: str | None = None) -> Graph:
    """Open the graph; or, given its identity, reuse it for as long as a worker is sent the same one."""
    if identity is None or (graph := _OPEN.get((spec, identity))) is None:
        graph = open_spec(spec)
        if identity not in (None, graph.identity):
            raise AnnotatorError(f"{spec.name}: a worker finds another graph there than the run began with")
        _OPEN.clear()
        _OPEN[spec, graph.identity] = graph
    return graph


def _tasks(setup: Setup, item: Item, entry: Entry) -> list[Task]:
    try:
        tables = item.read()
        entry.content = content_digest(tables)
    except FAULTS as error:
        entry.problems.append(_problem(item.source.location, error))
        return []
    for name in sorted({*(item.targets or ()), *item.constraints} - {table.name for table in tables}):
        entry.problems.append(f"{entry.name}: holds no table {name!r}, but for example {tables[0].name!r}")
    tasks = []
    for table in tables:
        if item.targets is None or table.name in item.targets:
            try:
                tasks.append(_task(setup.column_constraints, table, item, entry))
            except AnnotatorError as error:
                entry.problems.append(str(error))
    return tasks


def _task(column_constraints: ColumnConstraints, table: Table, item: Item, entry: Entry) -> Task:
    entry.overruled += [
        column for column in column_constraints.columns if find_column(table, column) is not None
    ]
    if table.name in item.constraints:
        entry.decisions[table.name] = as_json(item.constraints[table.name])
    targets = None
    if item.targets is not None:
        targets, problem = targets_within(table, item.targets[table.name])
        if problem:
            entry.problems.append(f"{table.name}: {problem}")
    return Task(
        table, targets, column_constraints.apply(table, item.constraints.get(table.name, Constraints()))
    )


def _annotate(tasks: Sequence[Task], graph: Graph, setup: Setup) -> Sequence[Annotation | str]:
    """Each task's annotation, or a line on why it has none. A failing batch is halved to find the cause."""
    engine = baseline.annotate_tasks if setup.method == "lookup" else annotate_tasks
    try:
        return engine(tasks, graph, setup.options) if tasks else []
    except ServiceError:
        raise
    except FAULTS as error:
        if len(tasks) == 1:
            return [_problem(tasks[0].table.name, error)]
    half = len(tasks) // 2
    return [*_annotate(tasks[:half], graph, setup), *_annotate(tasks[half:], graph, setup)]


def _problem(name: str, error: BaseException) -> str:
    if isinstance(error, AnnotatorError):
        return f"{name}: {str(error).removeprefix(f'{name}: ')}"
    cause = str(error).partition("\n")[0]
    return f"{name}: could not be annotated ({type(error).__name__}: {cause})"


def _save(
    setup: Setup,
    graph: Graph,
    owners: Sequence[Entry],
    tasks: Sequence[Task],
    annotations: Sequence[Annotation],
) -> None:
    entries = list({entry.name: entry for entry in owners}.values())
    checkpoint = digest([(entry.name, entry.settings, entry.content) for entry in entries])
    targets = [task.targets for task in tasks if task.targets is not None] or None
    lines = submissions(annotations, setup.format, targets, nil=setup.nil, one_class=setup.one_class)
    facts = find_facts(annotations, graph, setup.add)
    files: dict[str, bytes] = {}
    for at, (entry, annotation) in enumerate(zip(owners, annotations, strict=True)):
        entry.checkpoint = checkpoint
        entry.tables.append(annotation.table.name)
        entry.cells += annotation.cells.height
        entry.linked += annotation.cells["entity"].count()
        for task, (_, offsets) in lines.items():
            entry.spans.setdefault(task, [offsets[at], 0])[1] = offsets[at + 1]
        files |= _render(setup.forms, annotation, graph.vocabulary, facts, entry)
    write_entries(setup.folder, entries)
    while files:
        name, content = files.popitem()
        setup.folder.write(f"{ANNOTATED}/{name}", content)
    write_results(setup.folder, checkpoint, annotations, {task: each.text for task, each in lines.items()})


def _render(
    forms: Sequence[str], annotation: Annotation, vocabulary: str, facts: Facts, entry: Entry
) -> dict[str, bytes]:
    files = {}
    for form in forms:
        try:
            files[_stem(entry.name, annotation.table.name) + SUFFIXES[form]] = render(
                form, annotation, vocabulary, facts
            )
        except FAULTS as error:
            entry.problems.append(_problem(annotation.table.name, error))
    entry.files += files
    return files


def _stem(source: str, table: str) -> str:
    """The table's name, with a hash if no file can have that name, or another input's sheet might."""
    safe = _NOT_IN_FILE_NAMES.sub("_", table)
    if safe == table and "#" not in source and len(table.encode()) <= _LONGEST_STEM:
        return table
    return f"{safe.encode()[: _LONGEST_STEM - 9].decode(errors='ignore')}~{digest(source, table)[:8]}"
