"""An annotation as a file to save."""

from collections.abc import Iterable, Sequence
from typing import Literal
from urllib.parse import quote

from fastapi import Response

from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.results.facts import find_facts
from annotator.results.formats import SUFFIXES, render
from annotator.results.submissions import submissions
from annotator.results.workbook import to_workbook
from annotator.semtab.formats import Format
from annotator.tables.table import Table

Form = Literal["csv", "xlsx", "jsonl", "rdf", "cea", "cta", "cpa"]


def download(
    annotations: Sequence[Annotation],
    form: Form,
    graph: Graph,
    format: Format,
    one_class: bool = False,
    add: Sequence[str] = (),
) -> Response:
    """Only a workbook has several annotations, one for each sheet."""
    table = annotations[0].table
    if form not in SUFFIXES:
        return attachment(submissions(annotations, format, one_class=one_class)[form].text, f"{form}.csv")
    facts = find_facts(annotations, graph, add)
    if form == "xlsx":
        name = table.origin.file if table.origin else table.name
        return attachment(to_workbook(annotations, facts).content, f"{name}.annotated.xlsx")
    content = render(form, annotations[0], graph.vocabulary, facts, graph)
    return attachment(content, f"{table.name}.annotated{SUFFIXES[form]}")


def sheets_beside(table: Table, tables: Iterable[Table]) -> list[Table]:
    """Those of its workbook, or else just itself."""
    if (origin := table.origin) is None or origin.sheet is None:
        return [table]
    return [each for each in tables if each.origin and each.origin.file == origin.file]


def attachment(content: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"
    return Response(
        content, headers={"Content-Disposition": disposition}, media_type="application/octet-stream"
    )
