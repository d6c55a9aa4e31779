"""What the command says of a finished run, beyond its counts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from annotator.encoder import DEFAULT_ENCODER
from annotator.runs.checkpoints import Entry
from annotator.runs.finished import Run
from annotator.runs.wording import counted, examples

_NOTES_SHOWN = 5
_MANY_UNLINKED, _MANY_UNLINKED_SHARE = 10, 0.25


def why_nothing_is_linked(entries: Sequence[Entry], min_confidence: float | None) -> str | None:
    if not entries or any(map(_has_answers, entries)):
        return None
    if any(entry.unlinked for entry in entries):
        least = "the least confidence" if min_confidence is None else f"a confidence of {min_confidence:g}"
        cause = f"no candidate reaches {least}; `annotator explain` shows those of a cell"
    elif names := list(dict.fromkeys(name for entry in entries for name in entry.name_columns)):
        cause = (
            f"the graph has too few of the names in the columns {examples([repr(name) for name in names])}; "
            "check the graph and its --language, or name a column with --link"
        )
    else:
        cause = "no column holds names; check how the file was read, or name a column with --link"
    return f"nothing is linked, as {cause}"


def _has_answers(entry: Entry) -> bool:
    """Where no cell is to be linked, as with a vocabulary alone, classes and properties are the answers."""
    return bool(entry.linked if entry.unlinked else entry.linked or entry.terms)


def remarks(run: Run) -> Iterator[str]:
    if run.changes:
        yield run.changes
    yield from _reading_notes(run)
    if guarded := sum(entry.guarded for entry in run.entries):
        yield f"An apostrophe keeps a spreadsheet from running {counted(guarded, 'cell')} of the CSV output."
    linked, unlinked = (sum(getattr(entry, name) for entry in run.entries) for name in ("linked", "unlinked"))
    if linked and (bare := [entry.name for entry in run.entries if not _has_answers(entry)]):
        yield f"Nothing is linked in {counted(len(bare), 'file')}: {examples(bare)}."
    if broader := sum(entry.broader for entry in run.entries):
        yield f"The graph has only a broader term for {counted(broader, 'cell')}. These are not links."
    is_plain = not (
        run.record.encoder or run.record.model or (run.record.job or {}).get("method") == "lookup"
    )
    if is_plain and unlinked >= max(_MANY_UNLINKED, _MANY_UNLINKED_SHARE * (linked + unlinked)):
        yield (
            f"{unlinked:,} cells have no link. If the graph may name them in other words, "
            f"try --encoder {DEFAULT_ENCODER}, which also matches by meaning."
        )


def _reading_notes(run: Run) -> Iterator[str]:
    tables = defaultdict(list)
    for entry in run.entries:
        for table, note in entry.notes:
            tables[note].append(table)
    for note in list(tables)[:_NOTES_SHOWN]:
        yield f"{examples(tables[note])}: {note}"
    if len(tables) > _NOTES_SHOWN:
        yield f"The report has {counted(len(tables) - _NOTES_SHOWN, 'more note')} on how files were read."
