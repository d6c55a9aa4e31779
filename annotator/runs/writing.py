"""The files under annotated/ that one input file gives."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from annotator.files import ANNOTATED
from annotator.pipeline.annotation import Annotation
from annotator.results.facts import Facts
from annotator.results.formats import LIKE_INPUT, SUFFIXES, render
from annotator.results.sheets import guarded_csv
from annotator.runs.checkpoints import Entry, digest

_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_LONGEST_STEM = 230  # bytes


def renderers(
    forms: Sequence[str], entry: Entry, annotations: Sequence[Annotation], vocabulary: str, facts: Facts
) -> Iterator[tuple[str, Callable[[], dict[str, bytes]]]]:
    """For each form of each table, the table's name and what makes its files, so that each can fail alone."""

    def files(form: str, annotation: Annotation) -> dict[str, bytes]:
        name = f"{ANNOTATED}/{_stem(entry.name, annotation.table.name)}{SUFFIXES[form]}"
        if form != "csv":
            return {name: render(form, annotation, vocabulary, facts)}
        content, guarded = guarded_csv(annotation, facts)
        entry.guarded += guarded
        return {name: content}

    for annotation in annotations:
        origin = annotation.table.origin
        own = "xlsx" if origin and origin.sheet is not None else "csv"
        for form in sorted({own if form == LIKE_INPUT else form for form in forms}):
            yield annotation.table.name, partial(files, form, annotation)


def _stem(source: str, table: str) -> str:
    """The table's name, with a hash if no file can have that name, or another input's sheet might."""
    safe = _NOT_IN_FILE_NAMES.sub("_", table)
    if safe == table and "#" not in source and len(table.encode()) <= _LONGEST_STEM:
        return table
    return f"{safe.encode()[: _LONGEST_STEM - 9].decode(errors='ignore')}~{digest(source, table)[:8]}"
