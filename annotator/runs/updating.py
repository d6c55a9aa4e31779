"""Writing a finished run's files again with its latest decisions, from the run's own copies of the tables."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.graph.spec import GraphSpec
from annotator.runs.batch import run_batch
from annotator.runs.checkpoints import Entry
from annotator.runs.closing import close_run
from annotator.runs.decisions import adopt_decisions
from annotator.runs.execution import crosswalks, unfit_warnings
from annotator.runs.finished import Run, open_run
from annotator.runs.job import Job
from annotator.runs.preparing import list_items, set_up
from annotator.runs.refitting import still_valid
from annotator.tables.find import Source


def update_run(
    out: Path, spec: GraphSpec, changed: dict[str, Any], progress: Callable[[int, int], None]
) -> Run:
    """`changed` are fields of `Job` to overrule. `progress` takes the number of files done, and of all."""
    if (stored := (earlier := open_run(out)).record.job) is None:
        raise AnnotatorError("this run did not record its options, so it must be made again")
    paths: dict[str, Any] = {name: Path(stored[name]) for name in ("targets", "model") if stored[name]}
    fixed: dict[str, Any] = {"graph": spec, "out": out, "format": earlier.format, "method": "full"}
    job = Job(**stored | paths | changed | fixed)
    sources = [Source(entry.name, entry.name) for entry in earlier.entries]
    setup, graph = set_up(replace(job, sources=(), one_class=earlier.record.one_class), [])
    with setup.folder.reserved():
        items, _ = list_items(job, setup, sources)
        setup = replace(setup, decisions=adopt_decisions(setup.folder, (), graph, lambda *_: None))
        current = {each.name: replace(each) for each in earlier.entries}
        if unasked := current.keys() - items.keys():
            raise AnnotatorError(f"{job.targets}: no longer has targets for {min(unasked)}")
        is_alike = all(stored[name] == value for name, value in changed.items())
        entries = still_valid(current, setup, graph) if is_alike else {}
        batches = defaultdict(list)
        for name in sorted(current.keys() - entries.keys()):
            batches[current[name].checkpoint].append(replace(items[name], copy=current[name]))
        for batch in batches.values():
            progress(len(entries), len(current))
            entries |= {each.name: each for each in _whole(run_batch(setup, batch), current)}
        ordered = [entries[name] for name in current]
        record = replace(
            earlier.record,
            warnings=unfit_warnings(setup, ordered),
            min_confidence=job.min_confidence,
            job=stored | changed,
        )
        close_run(run := Run(setup.folder, record, ordered), earlier, crosswalks(run, job.forms))
    return run


def _whole(entries: Sequence[Entry], before: dict[str, Entry]) -> Sequence[Entry]:
    """No result is given up for one that failed."""
    for entry in entries:
        if entry.tables != before[entry.name].tables:
            raise AnnotatorError(entry.problems[0])
    return entries
