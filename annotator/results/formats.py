"""The forms in which an annotated table can be written."""

from typing import TYPE_CHECKING

from annotator.files import CROSSWALKS

if TYPE_CHECKING:  # the command line lists the forms, and must start at once
    from annotator.graph.interface import Graph
    from annotator.pipeline.annotation import Annotation
    from annotator.results.facts import Facts

SUFFIXES = {"csv": ".csv", "xlsx": ".xlsx", "jsonl": ".jsonl", "rdf": ".ttl"}
LIKE_INPUT = "table"  # xlsx for a workbook, else csv
CSVW = "csvw"  # csv, with its metadata beside it
FORMS = (LIKE_INPUT, *SUFFIXES, CSVW, *CROSSWALKS)


def render(
    form: str,
    annotation: "Annotation",
    vocabulary: str,
    facts: "Facts | None" = None,
    graph: "Graph | None" = None,
) -> bytes:
    """The file for one of `SUFFIXES`. Only csv and xlsx show `facts`, and only rdf consults the graph."""
    if form == "rdf":
        from annotator.results.rdf import to_rdf

        return to_rdf(annotation, vocabulary, graph)
    if form == "jsonl":
        from annotator.results.json_lines import to_jsonl

        return to_jsonl(annotation)
    from annotator.results.sheets import to_csv
    from annotator.results.workbook import to_xlsx

    return {"csv": to_csv, "xlsx": to_xlsx}[form](annotation, facts)
