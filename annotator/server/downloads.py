"""An annotation as a file to save."""

from typing import Literal
from urllib.parse import quote

from fastapi import Response

from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.results.formats import SUFFIXES, render
from annotator.results.submissions import submissions
from annotator.semtab.formats import Format

Form = Literal["csv", "xlsx", "jsonl", "rdf", "cea", "cta", "cpa"]


def download(
    annotation: Annotation, form: Form, graph: Graph, format: Format, one_class: bool = False
) -> Response:
    if form in SUFFIXES:
        name = f"{annotation.table.name}.annotated{SUFFIXES[form]}"
        return attachment(render(form, annotation, graph.vocabulary, graph=graph), name)
    return attachment(submissions([annotation], format, one_class=one_class)[form].text, f"{form}.csv")


def attachment(content: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"
    return Response(
        content, headers={"Content-Disposition": disposition}, media_type="application/octet-stream"
    )
