"""What the command says of a finished run, beyond its counts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from annotator.encoder import DEFAULT_ENCODER
from annotator.pipeline.annotation import Findings
from annotator.pipeline.settings import SETTINGS
from annotator.runs.checkpoints import Entry
from annotator.runs.finished import Run
from annotator.runs.wording import counted, examples

_NOTES_SHOWN = 5
_MANY_UNLINKED, _MANY_UNLINKED_SHARE = 10, 0.25


def why_nothing_is_linked(entries: Sequence[Entry]) -> str | None:
    if not entries or any(map(_has_answers, entries)):
        return None
    causes = Counter(found["cause"] for entry in entries for found in entry.findings if found["cause"])
    cause = f", as {causes.most_common(1)[0][0]}" if causes else ""
    return f"nothing is linked{cause}; check the graph and its --language, or name a column with --link"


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
    if (run.record.job or {}).get("method") != "lookup":
        findings = [Findings(**found) for entry in run.entries for found in entry.findings]
        yield from of_links(findings, linked, sum(entry.right for entry in run.entries))
        reworded = sum(found.reworded for found in findings)
        is_plain = not (run.record.encoder or run.record.model)
        if is_plain and reworded >= max(_MANY_UNLINKED, _MANY_UNLINKED_SHARE * (linked + unlinked)):
            yield (
                f"{unlinked:,} cells have no link. If the graph may name them in other words, "
                f"try --encoder {DEFAULT_ENCODER}, which also matches by meaning."
            )


def of_links(findings: Sequence[Findings], linked: int, right: float) -> Iterator[str]:
    """Which columns were matched, how many links are right, and what a lower threshold would add."""
    matched = Counter(tuple(map(tuple, found.matched)) for found in findings if found.matched)
    for pairs, _ in matched.most_common(1):
        shown = ", ".join(f'"{header}" with {field}' for header, field in pairs)
        yield f"Matched {shown}{' (other tables differ)' * (len(matched) > 1)}."
    near, near_right = (
        sum(getattr(each, name) for each in findings) for name in ("near_misses", "near_misses_right")
    )
    parts = [f"About {right:,.0f} of the {counted(linked, 'link')} should be right."] * bool(right)
    if near:
        parts.append(
            f"A least confidence of {SETTINGS.near_miss} would add about {near:,.0f}, "
            f"{near_right:,.0f} of them right."
        )
    yield from [" ".join(parts)] * bool(parts)


def _reading_notes(run: Run) -> Iterator[str]:
    tables = defaultdict(list)
    for entry in run.entries:
        for table, note in entry.notes:
            tables[note].append(table)
    for note in list(tables)[:_NOTES_SHOWN]:
        yield f"{examples(tables[note])}: {note}"
    if len(tables) > _NOTES_SHOWN:
        yield f"The report has {counted(len(tables) - _NOTES_SHOWN, 'more note')} on how files were read."
