"""The files under annotated/ that one input file gives."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from annotator.files import ANNOTATED
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.results.facts import Facts
from annotator.results.formats import CSVW, LIKE_INPUT, SUFFIXES, render
from annotator.results.sheets import guarded_csv
from annotator.runs.checkpoints import Entry, digest

_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_LONGEST_STEM = 230  # bytes


def renderers(
    forms: Sequence[str], entry: Entry, annotations: Sequence[Annotation], graph: Graph, facts: Facts
) -> Iterator[tuple[str, Callable[[], dict[str, bytes]]]]:
    """For each output, its table or workbook and what makes its files, so that it can fail alone."""

    def path(name: str, form: str) -> str:
        return f"{ANNOTATED}/{file_stem(entry.name, name)}{SUFFIXES[form]}"

    def of_table(form: str, annotation: Annotation) -> dict[str, bytes]:
        name = path(annotation.table.name, form)
        if form != "csv":
            return {name: render(form, annotation, graph.vocabulary, facts, graph)}
        content, guarded = guarded_csv(annotation, facts)
        entry.guarded += guarded
        if CSVW not in forms:
            return {name: content}
        from annotator.results.csvw import to_csvw

        return {name: content, f"{name}-metadata.json": to_csvw(annotation, content, name.partition("/")[2])}

    def of_workbook(name: str, sheets: Sequence[Annotation]) -> dict[str, bytes]:
        from annotator.results.workbook import to_workbook

        content, notes = to_workbook(sheets, facts)
        entry.notes += map(list, notes)
        return {path(name, "xlsx"): content}

    workbooks: dict[str, list[Annotation]] = {}
    for annotation in annotations:
        origin = annotation.table.origin
        workbook = origin.file if origin and origin.sheet is not None else None
        own = "xlsx" if workbook else "csv"
        for form in sorted({{LIKE_INPUT: own, CSVW: "csv"}.get(form, form) for form in forms}):
            if workbook and form == "xlsx":
                workbooks.setdefault(workbook, []).append(annotation)
            else:
                yield annotation.table.name, partial(of_table, form, annotation)
    for name, sheets in workbooks.items():
        yield name, partial(of_workbook, name, sheets)


def file_stem(source: str, table: str) -> str:
    """The table's name, with a hash if no file can have that name, or another input's sheet might."""
    safe = _NOT_IN_FILE_NAMES.sub("_", table)
    if safe == table and "#" not in source and len(table.encode()) <= _LONGEST_STEM:
        return table
    return f"{safe.encode()[: _LONGEST_STEM - 9].decode(errors='ignore')}~{digest(source, table)[:8]}"
