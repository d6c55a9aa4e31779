"""From a job to what its batches are sent. All that can be refused beforehand is refused here."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from annotator.encoder import load_encoder
from annotator.errors import AnnotatorError
from annotator.files import ANNOTATED, CROSSWALKS, NEW, OUTPUTS, STATE
from annotator.graph.interface import Graph
from annotator.pipeline.ranking.model_file import load_model
from annotator.results.explanation import RIVALS_SHOWN
from annotator.results.facts import check_properties
from annotator.results.formats import CSVW, FORMS, LIKE_INPUT
from annotator.runs.batch import Item, Setup, shared_graph
from annotator.runs.checkpoints import digest
from annotator.runs.constraints import ColumnConstraints, engine_options, find_class
from annotator.runs.folder import Folder, absolute, open_folder
from annotator.runs.job import METHODS, Job
from annotator.runs.resuming import engine_digest, options_digest
from annotator.semtab.conventions import find_conventions
from annotator.semtab.formats import Format
from annotator.semtab.targets import read_targets
from annotator.tables.find import Source, is_url
from annotator.tables.reading import READING_OPTIONS, Reading

_Value = TypeVar("_Value")


def set_up(job: Job, sources: Sequence[Source]) -> tuple[Setup, Graph]:
    if unknown := set(job.forms) - set(FORMS):
        raise AnnotatorError(f"cannot write {min(unknown)!r}; choose among {', '.join(FORMS)}")
    if job.add and CSVW in job.forms:
        raise AnnotatorError("csvw does not describe the columns of --add; leave out one of the two")
    if job.add and not {LIKE_INPUT, "csv", "xlsx"}.intersection(job.forms):
        raise AnnotatorError("--add makes new columns, so --write must name csv or xlsx")
    if job.method not in METHODS:
        raise AnnotatorError(f"unknown method {job.method!r}; choose among {', '.join(METHODS)}")
    if job.method == "lookup" and any(
        (job.types, job.link, job.require, job.decisions, job.model, job.encoder, job.llm)
    ):
        raise AnnotatorError(
            "--method lookup goes by names alone, so it takes no --type, --link, --require, --decisions, "
            "--model, --encoder or --llm"
        )
    rivals = RIVALS_SHOWN if "jsonl" in job.forms else 0
    options = engine_options(job.min_confidence, rivals, job.model, job.encoder)
    if options.model:
        load_model(options.model)
    if options.encoder and options.encoder != "none":
        load_encoder(options.encoder)  # downloads it once, not in each worker
    folder = open_folder(job.out)
    _protect_inputs(job, sources, folder)
    spec = job.graph.absolute() if job.scheduler else job.graph
    graph = shared_graph(spec)
    check_properties(graph, job.add)
    column_constraints = ColumnConstraints(
        {column: find_class(graph, name) for column, name in job.types.items()}, job.link, job.require
    )
    locations = {source.name: source.location for source in sources}
    format, one_class = find_conventions(job.targets, locations, graph.vocabulary, job.format)
    setup = Setup(
        spec,
        graph.identity,
        folder,
        options,
        format,
        job.nil,
        tuple(form for form in job.forms if form not in CROSSWALKS),
        (*job.add,),
        column_constraints,
        job.method,
        job.one_class or (one_class and format is Format.semtab2019),
    )
    return setup, graph


def _protect_inputs(job: Job, sources: Sequence[Source], folder: Folder) -> None:
    def real(location: str | Path) -> str:
        location = absolute(location)
        return location.rstrip("/") if is_url(location) else os.path.realpath(location)

    out = real(folder.location)
    if not is_url(out) and Path(out).exists() and not Path(out).is_dir():
        raise AnnotatorError(f"{job.out}: is a file, and --out needs a folder")
    if not (present := folder.names("")):
        return
    taken = {out, *(os.path.join(out, name) for name in OUTPUTS)}  # noqa: PTH118
    inside = tuple(os.path.join(real(f"{out}/{name}"), "") for name in (ANNOTATED, NEW))  # noqa: PTH118
    # Decisions are not among them: a run copies them before it writes anything.
    inputs = [*job.sources, job.targets, job.model, *([] if job.graph.is_remote else job.graph.names)]
    if job.targets:
        inputs.append(job.targets / "targets")
    if present & OUTPUTS:
        inputs += [source.location for source in sources]
    for location in filter(None, inputs):
        if (path := real(location)) in taken or f"{path}/".startswith(inside):
            raise AnnotatorError(
                f"{location}: is an input, and the output would go there; choose another --out"
            )
    if STATE not in present and (foreign := present & OUTPUTS):
        raise AnnotatorError(f"{job.out}: holds {min(foreign)}, which no run wrote; choose another --out")


def list_items(job: Job, setup: Setup, sources: Sequence[Source]) -> tuple[dict[str, Item], list[str]]:
    """The files to annotate, by name, and warnings. With targets, a file that has none is left out."""
    reading = Reading(bool(job.targets), **{name: getattr(job, name) for name in READING_OPTIONS})
    warnings: list[str] = []
    targets = None
    if job.targets:
        targets = _by_file(read_targets(job.targets, setup.format), sources, job.targets, warnings)
    if targets is not None and not targets:
        raise AnnotatorError(f"{job.targets}: names none of the tables, such as {sources[0].name!r}")
    shared = digest(
        engine_digest(),
        [
            setup.identity,
            setup.graph.languages,
            options_digest(setup.options),
            job.llm,
            vars(setup.column_constraints),
        ],
        [setup.format, setup.nil, setup.forms, setup.add, setup.method, setup.one_class, vars(reading)],
    )
    items = {}
    for source in sources:
        if targets is None or source.name in targets:
            asked = targets and targets[source.name]
            settings = digest(shared, asked and {name: vars(each) for name, each in asked.items()})
            place = Source(source.name, absolute(source.location)) if job.scheduler else source
            items[source.name] = Item(place, settings, reading, asked or None)
    return items, warnings


def _by_file(
    by_table: Mapping[str, _Value], sources: Sequence[Source], origin: Path, warnings: list[str]
) -> dict[str, dict[str, _Value]]:
    names = {source.name for source in sources}
    grouped: dict[str, dict[str, _Value]] = defaultdict(dict)
    absent = []
    for table, value in by_table.items():
        file = table
        while file and file not in names:
            file = file.rpartition("#")[0]
        if file:
            grouped[file][table] = value
        else:
            absent.append(table)
    if absent:
        others = f" and {len(absent) - 1:,} more" if len(absent) > 1 else ""
        warnings.append(f"{origin}: names the table {absent[0]!r}{others}, which the input does not hold")
    return grouped
