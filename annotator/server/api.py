"""The JSON API for programs. It stores nothing."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Constraints, Task
from annotator.semtab.conventions import default_format
from annotator.server.cards import Card, cards
from annotator.server.downloads import Form, download
from annotator.server.limits import Number, ReadingChoices, Text, check_size
from annotator.server.service import Served, Service
from annotator.server.uploaded import read_upload
from annotator.tables.limits import MAX_CELL_LENGTH
from annotator.tables.reading import Reading
from annotator.tables.table import from_rows

router = APIRouter(prefix="/api", tags=["JSON API"])

Value = Annotated[str, Field(max_length=MAX_CELL_LENGTH)] | StrictBool | int | float | None


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["json", Form] = Field("json", description="any but `json` gives a file")
    min_confidence: float | None = Field(None, ge=0, le=1)
    rivals: int = Field(0, ge=0, le=8, description="how many candidates to explain for each cell")


class FileSettings(Settings, ReadingChoices):
    sheet: Text | None = Field(None, description="which table, if the file holds several")


class Cell(BaseModel):
    row: Number = Field(description="the header is row 0")
    column: Number
    entity: Text | None = Field(description="an IRI or a master list's id, or null for no match")


class TableRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Text = "table"
    header: list[Text] = Field([], examples=[["City", "Country"]])
    rows: list[list[Value]] = Field(min_length=1, examples=[[["Paris", "USA"], ["London", "Canada"]]])
    cells: list[Cell] = Field([], description="settled cells; the others are ranked around them")
    types: dict[Number, Text] = Field({}, description="settled classes, by column")
    link: list[Number] | None = Field(None, description="the columns to link, if not for the engine to find")


class Answer(BaseModel):
    label: str | None
    confidence: float


class LinkedCell(Cell, Answer):
    text: str


class Rival(Cell, Answer):
    rank: int
    description: str
    evidence: list[str]


class Column(Answer):
    column: int
    header: str
    kind: str = Field(description="`entity` for a linked column")
    is_subject: bool
    type: str | None
    types: list[str]


class Relation(Answer):
    subject: int
    object: int
    property: str


class TableReply(BaseModel):
    cells: list[LinkedCell]
    columns: list[Column]
    relations: list[Relation]
    rivals: list[Rival]
    listed: list[LinkedCell] = Field(description="the links of cells that list several entities")
    broader: list[LinkedCell] = Field(description="broader terms for unlinked cells; these are no links")
    notes: list[str] = Field(description="what was guessed or left out in reading the table")


@router.post("/annotate", summary="Annotate a table given as rows", response_model=TableReply)
def annotate_rows(service: Served, given: TableRequest, settings: Annotated[Settings, Query()]) -> Response:
    width = max(len(given.header), *map(len, given.rows))
    if not width:
        raise AnnotatorError(f"{given.name}: is empty")
    check_size(given.name, len(given.rows), width)
    table = from_rows(
        given.name, given.header, (["" if v is None else str(v) for v in row] for row in given.rows)
    )
    constraints = Constraints(
        {(cell.row, cell.column): cell.entity for cell in given.cells},
        {column: service.term("classes", name) or name for column, name in given.types.items()},
        link=None if given.link is None else tuple(given.link),
    )
    return _reply(service, Task(table, constraints=constraints), settings)


@router.post("/annotate/file", summary="Annotate a CSV, Excel or other file", response_model=TableReply)
def annotate_file(service: Served, file: UploadFile, settings: Annotated[FileSettings, Query()]) -> Response:
    reading = Reading(**settings.model_dump(include=set(ReadingChoices.model_fields)))
    tables = read_upload(file.file.read(), file.filename or "table", reading)
    chosen = [table for table in tables if len(tables) == 1 or table.name.endswith(f"#{settings.sheet}")]
    if not chosen:
        sheets = ", ".join(table.name.rpartition("#")[2] for table in tables)
        raise AnnotatorError(f"{file.filename}: holds several tables; choose the sheet among {sheets}")
    return _reply(service, Task(chosen[0]), settings)


@router.get("/entities", summary="Search entities by name or IRI")
def search_entities(
    service: Served, text: Text, limit: Annotated[int, Query(ge=1, le=100)] = 10
) -> list[Card]:
    index, found = service.search(text)
    return cards(index, found[:limit])


def _reply(service: Service, task: Task, settings: Settings) -> Response:
    options = replace(service.options, min_confidence=settings.min_confidence, rivals=settings.rivals)
    (annotation,) = service.annotate_and_judge([task], options)
    if settings.format == "json":
        return JSONResponse(_as_json(annotation))
    return download([annotation], settings.format, service.graph, default_format(service.graph.vocabulary))


def _as_json(annotation: Annotation) -> dict[str, Any]:
    frames = [name for name in TableReply.model_fields if name != "notes"]
    return {name: getattr(annotation, name).to_dicts() for name in frames} | {"notes": annotation.table.notes}
