"""A run from its plan to its end."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from annotator.errors import AnnotatorError, ServiceError
from annotator.files import CROSSWALKS
from annotator.graph.interface import Graph, has_integer_ids
from annotator.graph.lists import is_list
from annotator.pipeline.judge.polling import poller_for
from annotator.runs.batch import FAULTS, Item, Setup
from annotator.runs.checkpoints import Entry
from annotator.runs.closing import close_run
from annotator.runs.decisions import adopt_decisions
from annotator.runs.finished import Record, Run, open_run
from annotator.runs.folder import absolute
from annotator.runs.job import Job
from annotator.runs.preparing import list_items, set_up
from annotator.runs.refitting import still_valid
from annotator.runs.resuming import list_checkpoints, resume
from annotator.runs.scheduling import Plan, run_batches
from annotator.runs.summary import why_nothing_is_linked
from annotator.runs.workers import Workers
from annotator.tables.find import Source, is_url
from annotator.tables.profile import ColumnKind, profile
from annotator.tables.read import load
from annotator.tables.table import Table

_NOT_RECORDED = ("graph", "out", "decisions", "jobs", "scheduler")


def carry_out(job: Job, sources: Sequence[Source], plan: Plan, workers: Workers) -> Run:
    poller, failures = poller_for(job.llm, job.llm_url, job.llm_limit, job.graph.cache), list[str]()
    setup, graph = set_up(job, sources)
    with setup.folder.reserved():
        checkpoints, earlier = list_checkpoints(setup.folder), _earlier_run(job)
        items, warnings = list_items(job, setup, sources)
        if job.method != "lookup":
            decisions = adopt_decisions(setup.folder, job.decisions, graph, partial(_table, items))
            setup = replace(setup, decisions=decisions)
        entries = {} if poller else still_valid(resume(setup.folder, checkpoints, items), setup, graph)
        resumed = _count_tables(entries)
        if graph.whole is None:
            graph.forecast(
                name for file, item in items.items() if file not in entries for name in _names(item)
            )
        try:
            if poller:
                from annotator.runs.judging import run_judged

                entries, failures = run_judged(setup, items, plan, workers, poller)
            else:
                run_batches(setup, items, plan, workers, entries)
        except ServiceError as error:
            kept = f"finished tables are kept: {_count_tables(entries):,}"
            raise ServiceError(f"{error} ({kept}; run the same command again to go on)") from None
        ordered = [entries[name] for name in items]
        done = [entry for entry in ordered if entry.checkpoint]
        warnings += filter(None, [why_nothing_is_linked(done)])
        warnings += unfit_warnings(setup, ordered)
        problems = _problems(setup, ordered) + failures
        run = Run(setup.folder, _record(job, setup, graph, problems, warnings), done, resumed)
        if done or not checkpoints:
            close_run(run, earlier, crosswalks(run, job.forms))
    return run


def unfit_warnings(setup: Setup, entries: Sequence[Entry]) -> list[str]:
    return setup.decisions.unfit([tuple(each) for entry in entries for each in entry.outcomes])


def _table(items: Mapping[str, Item], name: str, _: object) -> Table | None:
    for file in items.keys() & {name, name.rpartition("#")[0]}:
        with suppress(*FAULTS):  # its batch will report it
            tables = items[file].parse(load(items[file].source.location))
            return next((table for table in tables if table.name == name), None)
    return None


def _earlier_run(job: Job) -> Run | None:
    try:
        return open_run(job.out)
    except AnnotatorError:
        return None


def crosswalks(run: Run, forms: Sequence[str]) -> dict[str, bytes]:
    if not (wanted := [form for form in forms if form in CROSSWALKS]):
        return {}
    from annotator.results.crosswalk import crosswalk, to_csv
    from annotator.results.sssom import to_sssom

    pairs = crosswalk((annotation, run.decisions(annotation.table.name)) for annotation in run)
    return {CROSSWALKS[form]: {"crosswalk": to_csv, "sssom": to_sssom}[form](pairs) for form in wanted}


def _names(item: Item) -> Iterator[str]:
    """About what a remote graph will be asked for."""
    with suppress(*FAULTS):  # its batch will report it
        for table in item.parse(load(item.source.location)):
            values = profile([table])
            for column, kind in enumerate(values.kinds):
                if kind is ColumnKind.NAME:
                    yield from filter(None, values.text.slice(column * table.height, table.height))


def _count_tables(entries: Mapping[str, Entry]) -> int:
    return sum(len(entry.tables) for entry in entries.values())


def _problems(setup: Setup, entries: Sequence[Entry]) -> list[str]:
    found = {column for entry in entries for column in entry.overruled}
    return [
        *(problem for entry in entries for problem in entry.problems),
        *(
            f"no table has a column {name!r}"
            for name in dict.fromkeys(setup.column_constraints.columns)
            if name not in found
        ),
    ]


def _record(job: Job, setup: Setup, graph: Graph, problems: list[str], warnings: list[str]) -> Record:
    model, encoder = str(setup.options.model) if setup.options.model else None, setup.options.encoder
    options: dict[str, Any] = {name: value for name, value in vars(job).items() if name not in _NOT_RECORDED}
    options |= {"model": model, "encoder": encoder, "targets": job.targets and absolute(job.targets)}
    # A URL may hold a password or a signature, and run folders get passed on.
    options["sources"] = [_without_secrets(absolute(source)) for source in job.sources]
    if not job.graph.is_remote:  # so that the review page can open it again
        options["graph"] = job.graph.as_json()
    return Record(
        graph.identity,
        graph.vocabulary,
        setup.format,
        problems,
        warnings,
        job.min_confidence,
        list(setup.column_constraints.types.items()),
        setup.one_class,
        list(job.require),
        model,
        encoder,
        options,
        has_integer_ids(graph),
        graph.whole is not None and is_list(graph.whole),
    )


def _without_secrets(location: str) -> str:
    return re.sub(r"(?<=://)[^/@]*:[^/]*@|\?.*", "", location) if is_url(location) else location
