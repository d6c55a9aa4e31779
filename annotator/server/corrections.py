"""What the page can decide. Each correction checks itself, and says which decisions go and come."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from annotator.errors import AnnotatorError
from annotator.review.fitting import Fitted, Placed, Subject
from annotator.review.kinds import (
    Decision,
    LinkDecision,
    NumberedDecisions,
    PropertyDecision,
    TextRule,
    TypeDecision,
)
from annotator.server.limits import Number, Text
from annotator.server.marks import frame_of, is_among, marked
from annotator.server.review import Edit, Review
from annotator.server.service import Kind

_HEAD = -1


class OfCell(BaseModel):
    about: Literal["cell"]
    row: Number
    column: Number
    entity: Text | None = None  # None is "no match"
    reopen: bool = False  # withdraw the cell's own decision instead, or else the rule for its text
    everywhere: bool = False  # make it the rule for this text
    only_here: bool = False  # withdraw the rule for this text, and keep the answer for this cell

    def apply(self, review: Review) -> Edit:
        table, column = review.table, self.column
        place = int(np.searchsorted(table.rows, self.row))
        if place >= table.height or table.rows[place] != self.row or column >= table.width:
            raise AnnotatorError(f"{table.name}: there is no cell in row {self.row} of column {column}")
        if self.entity is not None and review.service.locate([self.entity])[1][0] < 0:
            raise AnnotatorError(f"the graph has no entity {self.entity}")
        rules = [each for each in _placed(review, "text", column) if place in each.places]
        if self.reopen:
            removed, added, _ = _of_cells(review, column, {}, withdrawn=place)
            removed = removed or frozenset(each.decision for each in rules)
        elif self.everywhere:
            removed, added, _ = _of_cells(review, column, {}, withdrawn=place)
            removed |= _own(review, rules)
            added += (
                TextRule(review.content.layout, column, review.content.column(column)[place], self.entity),
            )
        else:
            removed, added, _ = _of_cells(review, column, {place: self.entity})
            removed |= {each.decision for each in rules if self.only_here}
        return Edit(removed, added, (place, column))


class OfSureLinks(BaseModel):
    """Each is accepted for its own row. A rule would also hold for namesakes in later files."""

    about: Literal["accepting"]
    confidence: float = Field(ge=0, le=1)

    def links(self, review: Review) -> pl.DataFrame:
        cells = marked(review, review.state)
        cells = cells.filter(~is_among(cells, frame_of(review.fitted().constraints.cells)))
        return cells.filter(pl.col("entity").is_not_null(), pl.col("confidence") >= self.confidence)

    def apply(self, review: Review) -> Edit:
        edits = [
            _of_cells(review, own["column"][0], dict(own["place", "entity"].iter_rows()))
            for own in self.links(review).partition_by("column")
        ]
        removed = frozenset(each for edit in edits for each in edit.removed)
        return Edit(removed, tuple(each for edit in edits for each in edit.added))


class OfType(BaseModel):
    about: Literal["type"]
    column: Number
    type: Text | None  # None leaves it to the engine again

    def apply(self, review: Review) -> Edit:
        _check_columns(review, self.column)
        new = self.type and TypeDecision(
            review.content.layout, self.column, _iri(review, "classes", self.type)
        )
        return _replacing(review, _placed(review, "type", self.column), new or None, self.column)


class OfProperty(BaseModel):
    about: Literal["property"]
    subject: Number
    object: Number
    property: Text | None = None  # None is "no relation"
    reopen: bool = False

    def apply(self, review: Review) -> Edit:
        pair = self.subject, self.object
        _check_columns(review, *pair)
        if self.subject == self.object:
            raise AnnotatorError("a relation needs two columns")
        iri = None if self.property is None else _iri(review, "properties", self.property)
        new = None if self.reopen else PropertyDecision(review.content.layout, *pair, iri)
        return _replacing(review, _placed(review, "property", *pair), new, self.object)


class OfLinking(BaseModel):
    about: Literal["linking"]
    column: Number
    linked: bool

    def apply(self, review: Review) -> Edit:
        _check_columns(review, self.column)
        fitted = review.fitted()
        linked = {*(review.state.linked if (link := fitted.constraints.link) is None else link)}
        linked = linked | {self.column} if self.linked else linked - {self.column}
        old = [each for each in fitted.placed if each.about == "link"]
        return _replacing(
            review, old, LinkDecision(review.content.layout, tuple(sorted(linked))), self.column
        )


class OfUnfit(BaseModel):
    about: Literal["forgetting"]

    def apply(self, review: Review) -> Edit:
        """Those of other tables may still fit there."""
        return Edit(frozenset(each for each in review.unfit() if each.layout.name == review.table.name))


Correction = Annotated[
    OfCell | OfSureLinks | OfType | OfProperty | OfLinking | OfUnfit, Field(discriminator="about")
]


def _placed(review: Review, about: Subject, *columns: int) -> list[Placed]:
    return [each for each in review.fitted().placed if each.about == about and each.columns == columns]


def _own(review: Review, placed: list[Placed]) -> frozenset[Decision]:
    """What was decided in another table is outranked here, and stays as it is there."""
    return frozenset(each.decision for each in placed if each.decision.layout.name == review.table.name)


def _replacing(review: Review, old: list[Placed], new: Decision | None, column: int) -> Edit:
    if new is None:
        return _keeping_the_rest(
            review, Edit(frozenset(each.decision for each in old), (), (_HEAD, column)), old
        )
    return _keeping_the_rest(review, Edit(_own(review, old), (new,), (_HEAD, column)), old)


def _of_cells(review: Review, column: int, answers: Mapping[int, str | None], withdrawn: int = -1) -> Edit:
    """One decision covers all like rows that share its answer, so theirs are stated anew together."""
    content, places = review.content, [*answers, *[withdrawn] * (withdrawn >= 0)]
    copies = content.copies(
        column, content.column(column).gather(pl.Series(places, dtype=pl.Int64)).to_list()
    )
    alike = {place for row in set(content.rows(places)) for place in copies[row]}
    old = [each for each in _placed(review, "cell", column) if not alike.isdisjoint(each.places)]
    merged = {place: each.answer for each in old for place in each.places}
    if not answers and withdrawn not in merged:
        return Edit(frozenset())
    merged.pop(withdrawn, None)
    removed = _own(review, old) if answers else frozenset(each.decision for each in old)
    return _keeping_the_rest(
        review, Edit(removed, tuple(content.cell_decisions(column, {**merged, **answers}))), old
    )


def _keeping_the_rest(review: Review, edit: Edit, replaced: list[Placed]) -> Edit:
    """Format 1 holds a table's decisions as one. Those that are not replaced are restated by content."""
    numbered = {each for each in edit.removed if isinstance(each, NumberedDecisions)}
    if not numbered:
        return edit
    rest = [each for each in review.fitted().placed if each.decision in numbered and each not in replaced]
    restated = review.content.decisions(Fitted(review.content, rest).constraints)
    return edit._replace(added=(*restated, *edit.added))


def _check_columns(review: Review, *columns: int) -> None:
    if max(columns) >= review.table.width:
        raise AnnotatorError(f"{review.table.name}: there is no column {max(columns)}")


def _iri(review: Review, kind: Kind, name: str) -> str:
    if not (iri := review.service.term(kind, name)):
        raise AnnotatorError(f"{name} is not among the graph's {kind}")
    return iri
