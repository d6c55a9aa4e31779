"""The routes behind the page of an upload's duplicates."""

from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, Response
from fastapi.responses import JSONResponse

from annotator.learning.clustering import Clusters
from annotator.results.clusters import clustered_csv, clustered_workbook
from annotator.server import duplicates
from annotator.server.downloads import attachment, sheets_beside
from annotator.server.limits import Number, Text
from annotator.server.review_routes import Reviews
from annotator.server.sources import ReviewSource
from annotator.server.views import how_it_is_read
from annotator.tables.table import Table

router = APIRouter(prefix="/api/duplicates", include_in_schema=False)

_CARDS, _ROWS, _SHOWN_LETTERS = 25, 200, 200


def _open(reviews: Reviews, source: Text, table: Text) -> tuple[ReviewSource, Table]:
    return (found := reviews.sources.find(source)), duplicates.find_table(found, table)


Open = Annotated[tuple[ReviewSource, Table], Depends(_open)]


@router.get("")
def list_cards(
    opened: Open, filter: Literal["doubtful", "decided", "all"] = "all", start: Number = 0
) -> Response:
    source, table = opened
    rows = duplicates.clusters(source, table)
    cards = duplicates.cards(rows).filter(filter == "all" or filter)
    return JSONResponse(
        {
            "source": source.name,
            "hasSiblings": len(source.uploaded_tables()) > 1,
            "header": table.header,
            "reading": how_it_is_read(source, table),
            "counts": duplicates.counts(rows),
            "cards": [_card(table, rows, card) for card in cards["card"].slice(start, _CARDS)],
        }
    )


@router.post("/decide")
def decide(opened: Open, verdict: duplicates.Verdict) -> Response:
    duplicates.decide(*opened, verdict)
    rows = duplicates.clusters(*opened)
    return JSONResponse({"counts": duplicates.counts(rows), "card": _card(opened[1], rows, verdict.card)})


@router.get("/download")
def save(opened: Open, form: Literal["csv", "xlsx"]) -> Response:
    source, table = opened

    def clusters(of: Table) -> Clusters:
        rows = duplicates.clusters(source, of)
        return Clusters(rows["cluster"].to_numpy(), rows["confidence"].to_numpy())

    if form == "csv":
        return attachment(clustered_csv(table, clusters(table)), f"{table.name}.clusters.csv")
    sheets = [(each, clusters(each)) for each in sheets_beside(table, source.uploaded_tables())]
    name = table.origin.file if table.origin else table.name
    return attachment(clustered_workbook(sheets), f"{name}.clusters.xlsx")


def _card(table: Table, rows: pl.DataFrame, card: int) -> dict[str, Any]:
    own = rows.filter(card=card)
    shown = own.sort("cluster", "place").head(_ROWS)
    columns = (table.column(at).gather(shown["place"]).str.head(_SHOWN_LETTERS) for at in range(table.width))
    return {
        "card": card,
        "size": len(own),
        "groups": own["cluster"].n_unique(),
        "confidence": own["confidence"].min(),
        "decided": own["decided"].all(),
        "rows": [
            {"row": row, "cluster": cluster, "texts": texts}
            for row, cluster, *texts in zip(shown["row"], shown["cluster"], *columns, strict=True)
        ],
    }
