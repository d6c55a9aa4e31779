"""The routes by which the page adds references and corrects how they are read."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from annotator.errors import AnnotatorError
from annotator.runs.wording import counted
from annotator.server.limits import MAX_COLUMNS, ReadingChoices, Text
from annotator.server.review_routes import Reviews
from annotator.server.service import Service
from annotator.server.wording import for_page

router = APIRouter(prefix="/api/references", include_in_schema=False)

_SAMPLE_ROWS, _SHOWN_LETTERS = 3, 80


class Columns(BaseModel):
    id: Text | None
    name: list[Text] = Field(min_length=1, max_length=MAX_COLUMNS)
    aliases: list[Text] = Field(max_length=MAX_COLUMNS)


@router.post("")
def add(reviews: Reviews, file: UploadFile, choices: Annotated[ReadingChoices, Query()]) -> Response:
    reading = choices.model_dump(exclude_defaults=True)
    return JSONResponse({"id": reviews.references.add(file.file.read(), file.filename or "", reading).id})


@router.get("/description")
def describe(reviews: Reviews, id: Text = "") -> Response:
    settings = reviews.references.find(id).settings if id else {}
    return JSONResponse({**_described(reviews.references.service(id)), "reading": settings})


@router.post("/{id}/columns")
def set_columns(reviews: Reviews, id: str, columns: Columns) -> Response:
    # What is not given would be found again, so the name stands in for aliases that the list lacks.
    roles = {
        "id_column": columns.id or "",
        "name_columns": columns.name,
        "alias_columns": columns.aliases or columns.name[:1],
    }
    kept = reviews.references.find(id)
    reviews.references.change(kept, kept.settings | roles)
    return JSONResponse({})


@router.post("/{id}/reading")
def read_again(reviews: Reviews, id: str, choices: ReadingChoices) -> Response:
    reviews.references.change(reviews.references.find(id), choices.model_dump())
    return JSONResponse({})


@router.delete("/{id}")
def remove(reviews: Reviews, id: str) -> Response:
    kept = reviews.references.find(id)
    if users := [each for each in reviews.sources.uploads() if each.reference == id]:
        raise AnnotatorError(
            f"{kept.name}: is the reference of {counted(len(users), 'upload')}; delete those first"
        )
    reviews.references.remove(kept)
    return JSONResponse({})


def _described(service: Service) -> dict[str, Any]:
    index = service.graph.whole
    about = {"name": service.name, "entities": None if index is None else len(index)}
    if len(service.lists) != 1 or service.spec.overlays:
        given = () if index is None else index.notes
        notes = [for_page(note.replace(str(service.spec.name), service.name)) for note in given]
        return about | {"notes": notes, "columns": []}
    (listed,) = service.lists
    layout = listed.layout
    roles = (
        dict.fromkeys(layout.aliases, "aliases")
        | {layout.id or "": "id"}
        | dict.fromkeys(layout.name, "name")
    )
    columns = [
        {
            "header": column.name,
            "role": roles.get(column.name, ""),
            "examples": column.drop_nulls().head(_SAMPLE_ROWS).str.head(_SHOWN_LETTERS).to_list(),
        }
        for column in listed.rows
    ]
    return about | {"notes": list(map(for_page, listed.remarks)), "columns": columns}
