"""The end of a run that has succeeded: its results take the place of the earlier run's."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from annotator.files import ANNOTATED, CHANGES, EARLIER, REPORT, STATE
from annotator.runs.changes import as_csv, changed_links, in_words
from annotator.runs.checkpoints import CHUNKS, UNKNOWN, Entry, opened
from annotator.runs.finished import Run, save_record
from annotator.runs.folder import Folder
from annotator.runs.outputs import STAGED, Ledger, stage
from annotator.runs.reporting import write_report
from annotator.runs.resuming import list_checkpoints
from annotator.runs.wording import counted, examples
from annotator.runs.writing import file_stem
from annotator.semtab.formats import KEYS

_SUBMISSIONS = {task: f"{task}.csv" for task in KEYS}
_PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial")
_CHECKPOINT = re.compile(r"[0-9a-f]{32}\.(?:json|zip)")


def close_run(run: Run, earlier: Run | None, extras: dict[str, bytes]) -> None:
    """`extras` are further files for the whole run, by name."""
    folder = run.folder
    if earlier and (changes := changed_links(earlier, run)) is not None:
        run.changes = in_words(changes)
        extras = extras | ({CHANGES: as_csv(changes)} if changes.height else {})
    files = {name: expected for entry in run.entries for name, expected in entry.files.items()}
    files |= {name: stage(folder, name, _lines(run, task)) for task, name in _SUBMISSIONS.items()}
    files |= {name: stage(folder, name, [content]) for name, content in extras.items()}
    ledger = Ledger(folder)
    known = [entry for entries in list_checkpoints(folder).values() for entry in entries]
    for entry in known:
        ledger.add(entry.files)
    if earlier and earlier.record.job is None:
        ledger.add(dict.fromkeys([REPORT, *_SUBMISSIONS.values()], UNKNOWN))
    elif earlier:
        _keep_other_tables(run, earlier, ledger)
    _withdraw_stale_files(run, ledger, known, ledger.names - {*files, REPORT})
    for name, place in ledger.publish(files).items():
        run.problems.append(_not_replaced(folder, name, place))
    if ledger.set_aside:
        run.warnings.append(
            f"the earlier run did not record what it wrote, so its files are moved to {folder.location}/"
            f"{EARLIER}, in case you have edited them"
        )
    if (place := write_report(run) or REPORT) != REPORT:
        run.problems.append(_not_replaced(folder, REPORT, place))
    save_record(run)
    _remove_leftovers(run)


def _lines(run: Run, task: str) -> Iterator[bytes]:
    """The batches' submissions, in the order of the tables' names."""
    of_batch = lru_cache(2)(partial(_submission, run.folder, task))
    for entry in run.entries:
        start, stop = entry.spans[task]
        yield of_batch(entry.checkpoint)[start:stop]


def _submission(folder: Folder, task: str, checkpoint: str) -> bytes:
    with opened(folder, checkpoint) as archive:
        return archive.read(task)


def _keep_other_tables(run: Run, earlier: Run, ledger: Ledger) -> None:
    """February's run replaces nothing of January's, also if the file has the same name in another folder."""
    sources = [set((each.record.job or {}).get("sources", ())) for each in (run, earlier)]
    contents = {entry.name: entry.content for entry in run.entries}
    others = [
        entry
        for entry in earlier.entries
        if entry.name not in contents
        or (sources[0].isdisjoint(sources[1]) and contents[entry.name] != entry.content)
    ]
    leaving = {name for entry in others if entry.name in contents for name in entry.files}
    if others and len(others) == len(earlier.entries):
        leaving |= {name for name in ledger.names if not name.startswith(ANNOTATED)}
    if leaving:
        place = ledger.put_aside(sorted(leaving), file_stem("", others[0].name))
        run.warnings.append(
            f"the earlier run was of other tables, so its {examples(sorted(leaving))} "
            f"are moved to {run.folder.location}/{place}"
        )


def _withdraw_stale_files(run: Run, ledger: Ledger, known: Sequence[Entry], stale: set[str]) -> None:
    """A table's files go only when it has new ones, since they may be the only good results there are."""
    redone = {entry.name for entry in run.entries if entry.files and not entry.problems}
    outdated = {name for entry in known if entry.name in redone for name in entry.files}
    kept = {name for name in stale - outdated if name.startswith(ANNOTATED) and run.folder.exists(name)}
    if kept and run.problems:
        run.warnings.append(
            f"this run had problems, and keeps {counted(len(kept), 'file')} of an earlier one: "
            + examples(sorted(kept))
        )
    if changed := ledger.withdraw(stale - kept):
        run.warnings.append(f"not of this run, but kept because of changes by hand: {examples(changed)}")


def _not_replaced(folder: Folder, name: str, place: str) -> str:
    return (
        f"{folder.location}/{name}: was changed or cut short, or no run wrote it, so it is left as it is; "
        f"this run's is {place}"
    )


def _remove_leftovers(run: Run) -> None:
    """Checkpoints that are of no more use, and what killed processes were writing."""
    folder, used = run.folder, set(run.checkpoints.values())
    for subfolder in (STAGED, CHUNKS):
        for name in folder.names(subfolder):
            folder.remove(f"{subfolder}/{name}")
        folder.prune(subfolder)
    for subfolder in (STATE, ANNOTATED, ""):
        for name in folder.names(subfolder):
            is_unused = subfolder == STATE and _CHECKPOINT.fullmatch(name) and name[:32] not in used
            if is_unused or _PARTIAL.fullmatch(name):
                with suppress(OSError):  # a folder of that name is no run's
                    folder.remove(f"{subfolder}/{name}".lstrip("/"))
