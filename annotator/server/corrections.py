"""What the page can decide. Each correction checks itself, and turns a table's constraints into new ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field

from annotator.errors import AnnotatorError
from annotator.pipeline.task import Constraints
from annotator.server.limits import Number, Text
from annotator.server.review import Review
from annotator.server.service import Kind
from annotator.server.views import cell_text, same_text

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class OfCell(BaseModel):
    about: Literal["cell"]
    row: Number
    column: Number
    entity: Text | None = None  # None is "no match"
    reopen: bool = False  # withdraw the decision instead
    everywhere: bool = False  # also where the column repeats the text, unless decided there

    def apply(self, review: Review, constraints: Constraints) -> Constraints:
        table = review.table
        cell_text(table, self.row, self.column)
        if self.entity is not None and review.service.locate([self.entity])[1][0] < 0:
            raise AnnotatorError(f"the graph has no entity {self.entity}")
        rows = same_text(table, self.row, self.column).tolist() if self.everywhere else [self.row]
        own = constraints.cells.get((self.row, self.column), ...)
        cells = [(row, self.column) for row in rows if constraints.cells.get((row, self.column), own) == own]
        if self.reopen:
            return replace(constraints, cells=_without(constraints.cells, *cells))
        return replace(constraints, cells={**constraints.cells, **dict.fromkeys(cells, self.entity)})


class OfType(BaseModel):
    about: Literal["type"]
    column: Number
    type: Text | None  # None leaves it to the engine again

    def apply(self, review: Review, constraints: Constraints) -> Constraints:
        _check_columns(review, self.column)
        if self.type is None:
            return replace(constraints, types=_without(constraints.types, self.column))
        return replace(
            constraints, types={**constraints.types, self.column: _iri(review, "classes", self.type)}
        )


class OfProperty(BaseModel):
    about: Literal["property"]
    subject: Number
    object: Number
    property: Text | None = None  # None is "no relation"
    reopen: bool = False

    def apply(self, review: Review, constraints: Constraints) -> Constraints:
        pair = self.subject, self.object
        _check_columns(review, *pair)
        if self.subject == self.object:
            raise AnnotatorError("a relation needs two columns")
        if self.reopen:
            return replace(constraints, properties=_without(constraints.properties, pair))
        iri = None if self.property is None else _iri(review, "properties", self.property)
        return replace(constraints, properties={**constraints.properties, pair: iri})


class OfLinking(BaseModel):
    about: Literal["linking"]
    column: Number
    linked: bool

    def apply(self, review: Review, constraints: Constraints) -> Constraints:
        _check_columns(review, self.column)
        linked = review.state.linked if constraints.link is None else constraints.link
        if self.linked:
            return replace(constraints, link=tuple(sorted({*linked, self.column})))
        # A decided cell or type would make the engine link the column after all.
        return Constraints(
            {at: iri for at, iri in constraints.cells.items() if at[1] != self.column},
            _without(constraints.types, self.column),
            {pair: iri for pair, iri in constraints.properties.items() if pair[0] != self.column},
            tuple(column for column in linked if column != self.column),
        )


Correction = Annotated[OfCell | OfType | OfProperty | OfLinking, Field(discriminator="about")]


def _without(decided: Mapping[_Key, _Value], *keys: _Key) -> dict[_Key, _Value]:
    gone = set(keys)
    return {key: value for key, value in decided.items() if key not in gone}


def _check_columns(review: Review, *columns: int) -> None:
    if max(columns) >= review.table.width:
        raise AnnotatorError(f"{review.table.name}: there is no column {max(columns)}")


def _iri(review: Review, kind: Kind, name: str) -> str:
    if not (iri := review.service.term(kind, name)):
        raise AnnotatorError(f"{name} is not among the graph's {kind}")
    return iri
