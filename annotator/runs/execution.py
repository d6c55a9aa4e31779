"""A run from its plan to its end."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeAlias

from annotator.errors import ServiceError
from annotator.runs.batch import FAULTS, Item, Setup, run_batch
from annotator.runs.checkpoints import Entry
from annotator.runs.finished import Record, Run, close_run
from annotator.runs.job import Job
from annotator.runs.preparing import list_items, set_up
from annotator.runs.reporting import write_report
from annotator.runs.resuming import remove_partial_files, resume
from annotator.runs.workers import Executor
from annotator.tables.find import Source
from annotator.tables.profile import ColumnKind, profile

Plan: TypeAlias = Sequence[Mapping[str, int]]  # for each batch, the weight of each file, by name


def carry_out(job: Job, sources: Sequence[Source], plan: Plan, execute: Executor) -> Run:
    setup, graph = set_up(job, sources)
    items, warnings = list_items(job, setup, sources)
    with setup.folder.reserved():
        entries = resume(setup.folder, items)
        resumed = _count_tables(entries)
        if graph.whole is None:
            graph.forecast(
                name for file, item in items.items() if file not in entries for name in _names(item)
            )
        _run_batches(setup, items, plan, execute, entries)
        remove_partial_files(setup.folder)  # of a cluster's lost workers
        ordered = [entries[name] for name in items]
        record = Record(
            graph.identity,
            graph.vocabulary,
            setup.format,
            _problems(setup, ordered),
            warnings,
            setup.options.min_confidence,
            list(setup.column_constraints.types.items()),
            setup.one_class,
        )
        run = Run(setup.folder, record, [entry for entry in ordered if entry.checkpoint], resumed)
        write_report(run)
        close_run(run)
    return run


def _names(item: Item) -> Iterator[str]:
    """About what a remote graph will be asked for."""
    with suppress(*FAULTS):  # its batch will report it
        for table in item.read():
            values = profile([table])
            for column, kind in enumerate(values.kinds):
                if kind is ColumnKind.NAME:
                    yield from filter(None, values.text.slice(column * table.height, table.height))


def _run_batches(
    setup: Setup, items: Mapping[str, Item], plan: Plan, execute: Executor, entries: dict[str, Entry]
) -> None:
    """Add the entries that are missing."""
    left = {name: batch[name] for batch in plan for name in batch if name in items and name not in entries}
    batches = filter(None, ([items[name] for name in batch if name in left] for batch in plan))
    with _progress(sum(left.values()), len(items)) as show:

        def done(batch: list[Entry]) -> None:
            entries.update((entry.name, entry) for entry in batch)
            show(sum(left[entry.name] for entry in batch), len(entries))

        try:
            execute([partial(run_batch, setup, batch) for batch in batches], done)
        except ServiceError as error:
            kept = f"finished tables are kept: {_count_tables(entries):,}"
            raise ServiceError(f"{error} ({kept}; run the same command again to go on)") from None


def _count_tables(entries: Mapping[str, Entry]) -> int:
    return sum(len(entry.tables) for entry in entries.values())


def _problems(setup: Setup, entries: Sequence[Entry]) -> list[str]:
    found = {column for entry in entries for column in entry.overruled}
    return [
        *(problem for entry in entries for problem in entry.problems),
        *(
            f"no table has a column {name!r}"
            for name in setup.column_constraints.columns
            if name not in found
        ),
    ]


@contextmanager
def _progress(weight: int, files: int) -> Iterator[Callable[[int, int], None]]:
    """A bar, on a terminal only. It moves by the files' sizes, so that the time left is about right."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from tqdm import tqdm

    layout = "Annotating {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=weight, bar_format=layout, leave=False) as bar:

        def show(step: int, finished: int) -> None:
            bar.set_postfix_str(f"{finished:,} of {files:,} files", refresh=False)
            bar.update(step)

        yield show
