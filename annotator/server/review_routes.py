"""The routes behind the review page. They change with the page, so they are no part of the API."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Query, Request, Response, UploadFile
from fastapi.responses import JSONResponse

from annotator.errors import AnnotatorError
from annotator.results.crosswalk import crosswalk, to_csv
from annotator.results.facts import check_properties
from annotator.results.sssom import to_sssom
from annotator.review import to_json
from annotator.server import lookups, views
from annotator.server.corrections import Correction, OfSureLinks
from annotator.server.downloads import Form, attachment, download
from annotator.server.limits import MAX_BODY, Number, ReadingChoices, Text
from annotator.server.marks import Filter, listing, marked
from annotator.server.open_reviews import OpenReviews
from annotator.server.review import Review
from annotator.server.service import Kind
from annotator.server.settings import Settings, choose_settings
from annotator.tables.reading import Reading

router = APIRouter(prefix="/api", include_in_schema=False)


async def _reviews(request: Request) -> OpenReviews:
    return request.app.state.reviews


Reviews = Annotated[OpenReviews, Depends(_reviews)]


def _review(reviews: Reviews, source: Text, table: Text) -> Review:
    return reviews.review(source, table)


Open = Annotated[Review, Depends(_review)]


@router.get("/sources")
def list_sources(reviews: Reviews) -> Response:
    served, kept = reviews.references.served, reviews.references.all()
    names = {each.id: each.name for each in kept}
    return JSONResponse(
        {
            "served": served and served.name,
            "references": [{"id": each.id, "name": each.name, "written": each.written} for each in kept],
            "maxBytes": MAX_BODY,
            "sources": [
                {
                    "id": each.id,
                    "name": each.name,
                    "isRun": each.is_run,
                    "written": each.written,
                    "reference": each.reference,
                    "linkedTo": names.get(each.reference) or (each.graph and Path(each.graph.name).name),
                }
                for each in reviews.sources.all()
            ],
        }
    )


class UploadChoices(ReadingChoices):
    reference: Text = ""


@router.post("/sources")
def upload(reviews: Reviews, file: UploadFile, choices: Annotated[UploadChoices, Query()]) -> Response:
    reading = Reading(**choices.model_dump(exclude={"reference"}))
    return JSONResponse(
        {"id": reviews.add(file.file.read(), file.filename or "", reading, choices.reference).id}
    )


@router.get("/sources/{id}/progress")
async def progress(reviews: Reviews, id: str) -> Response:
    return JSONResponse(reviews.progress.get(id))


@router.post("/sources/{id}/settings")
def set_settings(reviews: Reviews, id: str, settings: Settings) -> Response:
    source = reviews.sources.find(id)
    check_properties(reviews.references.service_for(source).graph, settings.add)
    choose_settings(source, settings.model_dump(exclude_unset=True))
    return JSONResponse({})


@router.get("/sources/{id}")
def list_tables(reviews: Reviews, id: str) -> Response:
    source = reviews.sources.find(id)
    about = {"name": source.name, "isRun": source.is_run, "seeksDuplicates": source.seeks_duplicates}
    return JSONResponse(about | reviews.contents(source))


@router.delete("/sources/{id}")
def remove(reviews: Reviews, id: str) -> Response:
    reviews.remove(id)
    return JSONResponse({})


@router.post("/sources/{id}/reading")
def read_again(reviews: Reviews, id: str, choices: ReadingChoices, table: Text | None = None) -> Response:
    reviews.read_again(reviews.sources.find(id), Reading(**choices.model_dump()), table)
    return JSONResponse({})


@router.post("/sources/{id}/update")
def update_run(reviews: Reviews, id: str) -> Response:
    return JSONResponse(reviews.update(reviews.sources.find(id)))


@router.get("/review")
def overview(review: Open, tab: Text = "") -> Response:
    return JSONResponse(views.overview(review, tab))


@router.get("/review/revision")
def revision(review: Open) -> Response:
    return JSONResponse(review.revision())


@router.get("/review/list")
def list_cells(review: Open, filter: Filter) -> Response:
    return JSONResponse(listing(review, marked(review, review.state), filter).rows())


@router.get("/review/acceptable")
def count_acceptable(review: Open, confidence: float) -> Response:
    return JSONResponse(OfSureLinks(about="accepting", confidence=confidence).count(review))


@router.get("/review/rows")
def rows(review: Open, place: Annotated[list[Number], Query(max_length=500)] = []) -> Response:  # noqa: B006
    return JSONResponse(views.rows(review, place))


@router.get("/review/cell")
def cell(review: Open, place: Number, column: Number, only_doubtful: bool = False) -> Response:
    return JSONResponse(views.cell(review, place, column, only_doubtful))


@router.get("/review/find")
def find(review: Open, text: Annotated[Text, Query(min_length=1)]) -> Response:
    return JSONResponse(lookups.find(review, text))


@router.get("/review/addable")
def addable(review: Open) -> Response:
    return JSONResponse(lookups.addable(review))


@router.get("/review/thresholds")
def thresholds(review: Open) -> Response:
    return JSONResponse(lookups.thresholds(review))


@router.get("/review/entities")
def entities(review: Open, text: Text) -> Response:
    service = review.service
    index, found = service.search(text)
    return JSONResponse(
        list(views.entity_cards(service, index.entities.iri.take(found[:8]).to_list()).values())
    )


@router.get("/review/choices")
def choices(review: Open, kind: Kind, column: Number, text: Text = "") -> Response:
    return JSONResponse(lookups.choices(review, kind, column, text))


@router.post("/review/decide")
def decide(
    review: Open, correction: Annotated[Correction, Body()], tab: Text = "", seen: int | None = None
) -> Response:
    review.decide(correction.apply, tab, seen)
    return JSONResponse({})


@router.post("/review/undo")
def undo(review: Open, tab: Text = "") -> Response:
    undone = review.undo(tab)
    return JSONResponse({"what": undone.what, "spot": undone.spot})


@router.get("/review/download")
def save(reviews: Reviews, review: Open, form: Literal["decisions", "crosswalk", "sssom", Form]) -> Response:
    if form == "decisions":
        if not (decisions := review.decisions()[0]):
            raise AnnotatorError("nothing has been decided yet")
        return attachment(to_json(decisions), review.source.decisions_file.name)
    state, start, name = review.catch_up(exactly=True)[1], review.start, review.table.name
    if form == "crosswalk":
        return attachment(to_csv(crosswalk([(state.annotation, state.constraints)])), f"{name}.crosswalk.csv")
    if form == "sssom":
        return attachment(to_sssom(crosswalk([(state.annotation, state.constraints)])), f"{name}.sssom.tsv")
    if form == "xlsx":
        annotations = [each.catch_up(exactly=True)[1].annotation for each in reviews.sheets_with(review)]
    else:
        annotations = [(review.explained() if form == "jsonl" else state).annotation]
    return download(
        annotations, form, review.service.graph, start.format, start.one_class, views.added(review)
    )
