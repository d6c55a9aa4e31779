"""The routes behind the review page. They change with the page, so they are no part of the API."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Query, Request, Response, UploadFile
from fastapi.responses import JSONResponse

from annotator.errors import AnnotatorError
from annotator.server import views
from annotator.server.corrections import Correction
from annotator.server.downloads import Form, attachment, download
from annotator.server.limits import MAX_BODY, Number, Text
from annotator.server.open_reviews import OpenReviews
from annotator.server.review import Review
from annotator.server.service import Kind, Served

router = APIRouter(prefix="/api", include_in_schema=False)


async def _desk(request: Request) -> OpenReviews:
    return request.app.state.desk


AtDesk = Annotated[OpenReviews, Depends(_desk)]


def _review(desk: AtDesk, source: Text, table: Text) -> Review:
    return desk.review(source, table)


Open = Annotated[Review, Depends(_review)]


@router.get("/sources")
def list_sources(desk: AtDesk) -> Response:
    graph = desk.service.graph
    return JSONResponse(
        {
            "graph": desk.service.name,
            "entities": None if graph.whole is None else len(graph.whole),
            "maxBytes": MAX_BODY,
            "sources": [
                {"id": each.id, "name": each.name, "isRun": each.is_run, "written": each.written}
                for each in desk.sources.all()
            ],
        }
    )


@router.post("/sources")
def upload(desk: AtDesk, file: UploadFile) -> Response:
    return JSONResponse({"id": desk.sources.add(file.file.read(), file.filename or "").id})


@router.get("/sources/{id}")
def list_tables(desk: AtDesk, id: str) -> Response:
    source = desk.sources.find(id)
    return JSONResponse({"name": source.name, "isRun": source.is_run, "tables": desk.tables(source)})


@router.delete("/sources/{id}")
def remove(desk: AtDesk, id: str) -> Response:
    desk.remove(id)
    return JSONResponse({})


@router.get("/review")
def overview(review: Open) -> Response:
    return JSONResponse(views.overview(review, *review.catch_up()))


@router.get("/review/rows")
def rows(review: Open, start: Number, count: Annotated[int, Query(ge=1, le=500)]) -> Response:
    return JSONResponse(views.rows(review, start, count))


@router.get("/review/cell")
def cell(review: Open, place: Number, column: Number) -> Response:
    return JSONResponse(views.cell(review, place, column))


@router.get("/review/entities")
def entities(service: Served, text: Text) -> Response:
    index, found = service.search(text)
    return JSONResponse(
        list(views.entity_cards(service, index.entities.iri.take(found[:8]).to_list()).values())
    )


@router.get("/review/choices")
def choices(review: Open, kind: Kind, column: Number, text: Text = "") -> Response:
    return JSONResponse(views.choices(review, kind, column, text))


@router.post("/review/decide")
def decide(review: Open, correction: Annotated[Correction, Body()]) -> Response:
    review.decide(partial(correction.apply, review))
    return JSONResponse({})


@router.post("/review/undo")
def undo(review: Open) -> Response:
    review.undo()
    return JSONResponse({})


@router.get("/review/download")
def save(review: Open, form: Literal["decisions", Form]) -> Response:
    if form == "decisions":
        path = review.source.decisions_file
        if not path.exists():
            raise AnnotatorError("nothing has been decided yet")
        return attachment(path.read_bytes(), path.name)
    review.catch_up()
    annotation = review.explained() if form == "jsonl" else review.state.annotation
    origin = review.origin
    return download(annotation, form, review.service.graph.vocabulary, origin.format, origin.one_class)
