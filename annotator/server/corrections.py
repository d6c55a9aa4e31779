"""What the page can decide. Each correction checks itself, and says which decisions go and come."""

from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from annotator.errors import AnnotatorError
from annotator.review.accepting import accept, acceptable
from annotator.review.fitting import Placed, Subject
from annotator.review.kinds import (
    Acceptance,
    Decision,
    LinkDecision,
    PropertyDecision,
    Reopening,
    TextRule,
    TypeDecision,
    now,
)
from annotator.runs.wording import counted
from annotator.server.limits import Number, Text
from annotator.server.review import Edit, Review
from annotator.server.scope import scope
from annotator.server.service import Kind

_HEAD = -1
_SHOWN_LETTERS = 60


class OfCell(BaseModel):
    about: Literal["cell"]
    row: Number
    column: Number
    entity: Text | None = None  # None is "no match"
    reopen: bool = False  # withdraw the cell's own decision instead, or else the one for its text
    everywhere: bool = False  # for all cells with this text whose rows do not speak against it
    only_doubtful: bool = False  # and among those, only the doubtful ones
    only_here: bool = False  # withdraw the decision for this text, and keep the answer for this cell

    def apply(self, review: Review) -> Edit:
        table, column = review.table, self.column
        place = int(np.searchsorted(table.rows, self.row))
        if place >= table.height or table.rows[place] != self.row or column >= table.width:
            raise AnnotatorError(f"{table.name}: there is no cell in row {self.row} of column {column}")
        if self.entity is not None and review.service.locate([self.entity])[1][0] < 0:
            raise AnnotatorError(f"the reference has no entity {self.entity}")
        text = review.content.texts(column)[place]
        for_text = text_decisions(review, place, column)
        old, answers = _alike(review, place, column)
        had_own, removed = answers.pop(place, False) is not False, {each.decision for each in old}
        added: list[Decision | Placed] = []
        what = f"the decision on “{text[:_SHOWN_LETTERS]}” in row {self.row + 1:,}"
        if self.reopen:
            removed = removed if had_own else {each.decision for each in for_text}
            accepted = [each for each in _placed(review, "accepted", column) if each not in for_text]
            if any(place in each.places for each in accepted):
                added += review.content.cell_decisions(column, {place: None}, Reopening)
            answers, what = answers if had_own else {}, f"the withdrawal of {what}"
        elif self.everywhere:
            places, apart = scope(review, place, column, self.entity, self.only_doubtful)
            removed |= {each.decision for each in for_text}
            if apart and len(places) == 1:
                answers[place] = self.entity
            elif apart:  # the text means several things, so no rule can be right for it
                cells = pl.DataFrame({"place": places}).with_columns(entity=pl.lit(self.entity, pl.String))
                added.append(
                    placed := accept(review.content, column, cells, review.service.graph, now(), text)
                )
                answers |= {} if place in placed.places else {place: self.entity}
            else:
                added.append(TextRule(review.content.layout([column]), column, text, self.entity))
            what = f"the decision on “{text[:_SHOWN_LETTERS]}” in {counted(len(places), 'cell')}"
        else:
            answers[place] = self.entity
            removed |= {each.decision for each in for_text if self.only_here}
        added += review.content.cell_decisions(column, answers) if answers else ()
        return Edit(frozenset(removed), tuple(added), what, (place, column))


class OfSureLinks(BaseModel):
    """Each is accepted for its own row. A rule would also hold for namesakes in later files."""

    about: Literal["accepting"]
    confidence: float = Field(ge=0, le=1)

    def links(self, review: Review) -> dict[int, pl.DataFrame]:
        """For each column, the `place` and `entity` of its undecided ones."""
        table, found = review.table, {}
        cells = review.state.annotation.cells.select("row", "column", "entity", "confidence").drop_nulls()
        cells = cells.filter(
            pl.col("confidence") >= self.confidence, pl.col("row").ne_missing(table.header_row)
        )
        for (column,), own in cells.partition_by("column", as_dict=True).items():
            places = np.searchsorted(table.rows, own["row"].to_numpy())
            found[column] = own.with_columns(place=places).filter(~review.fitted().is_decided(column)[places])
        return {column: own for column, own in found.items() if own.height}

    def count(self, review: Review) -> int:
        return sum(len(acceptable(review.content, *each)) for each in self.links(review).items())

    def apply(self, review: Review) -> Edit:
        graph = review.service.graph
        added = tuple(accept(review.content, *each, graph, now()) for each in self.links(review).items())
        return Edit(
            frozenset(), added, f"accepting {counted(sum(len(each.places) for each in added), 'link')}"
        )


class OfAccepted(BaseModel):
    about: Literal["unaccepting"]

    def apply(self, review: Review) -> Edit:
        return Edit(_own(review, accepted_at_once(review)), (), "the withdrawal of all accepted links")


class OfType(BaseModel):
    about: Literal["type"]
    column: Number
    type: Text | None  # None leaves it to the engine again

    def apply(self, review: Review) -> Edit:
        _check_columns(review, self.column)
        layout = review.content.layout([self.column])
        new = TypeDecision(layout, self.column, _iri(review, "classes", self.type)) if self.type else None
        return _replacing(review, _placed(review, "type", self.column), new, self.column, "the class of")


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
        new = None if self.reopen else PropertyDecision(review.content.layout(pair), *pair, iri)
        return _replacing(review, _placed(review, "property", *pair), new, self.object, "the relation to")


class OfLinking(BaseModel):
    about: Literal["linking"]
    column: Number
    linked: bool

    def apply(self, review: Review) -> Edit:
        _check_columns(review, self.column)
        fitted = review.fitted()
        linked = {*(review.state.linked if fitted.link is None else fitted.link)}
        columns = tuple(sorted(linked | {self.column} if self.linked else linked - {self.column}))
        old = [each for each in fitted.placed if each.about == "link"]
        return _replacing(
            review, old, LinkDecision(review.content.layout(columns), columns), self.column, "linking"
        )


class OfUnfit(BaseModel):
    about: Literal["forgetting"]

    def apply(self, review: Review) -> Edit:
        """Those of other tables may still fit there, and accepted links fit in part."""
        placed = {each.decision for each in review.fitted().placed}
        own = (
            each for each in review.unfit() if each.layout.name == review.table.name and each not in placed
        )
        return Edit(frozenset(own), (), "forgetting the decisions that did not fit", forgets=True)


Correction = Annotated[
    OfCell | OfSureLinks | OfAccepted | OfType | OfProperty | OfLinking | OfUnfit,
    Field(discriminator="about"),
]


def text_decisions(review: Review, place: int, column: int) -> list[Placed]:
    """What was decided for all cells like this one."""
    several = [
        e
        for e in _placed(review, "accepted", column)
        if isinstance(e.decision, Acceptance) and e.decision.text
    ]
    return [each for each in (*several, *_placed(review, "text", column)) if place in each.places]


def accepted_at_once(review: Review) -> list[Placed]:
    return [e for e in review.fitted().placed if isinstance(e.decision, Acceptance) and not e.decision.text]


def _placed(review: Review, about: Subject, *columns: int) -> list[Placed]:
    return [each for each in review.fitted().placed if each.about == about and each.columns == columns]


def _own(review: Review, placed: list[Placed]) -> frozenset[Decision]:
    """What was decided in another table is outranked here, and stays as it is there."""
    return frozenset(each.decision for each in placed if each.decision.layout.name == review.table.name)


def _replacing(review: Review, old: list[Placed], new: Decision | None, column: int, what: str) -> Edit:
    title = f"“{review.table.header[column][:_SHOWN_LETTERS]}”" if review.table.header[column] else "a column"
    removed = _own(review, old) if new else frozenset(each.decision for each in old)
    return Edit(removed, (new,) if new else (), f"the decision on {what} {title}", (_HEAD, column))


def _alike(review: Review, place: int, column: int) -> tuple[list[Placed], dict[int, str | None]]:
    """One decision covers all like rows that share its answer, so theirs are stated anew together."""
    alike = set(review.content.copies(column, place))
    old = [each for each in _placed(review, "cell", column) if not alike.isdisjoint(each.places)]
    return old, {at: each.answer for each in old for at in each.places}


def _check_columns(review: Review, *columns: int) -> None:
    if max(columns) >= review.table.width:
        raise AnnotatorError(f"{review.table.name}: there is no column {max(columns)}")


def _iri(review: Review, kind: Kind, name: str) -> str:
    if not (iri := review.service.term(kind, name)):
        raise AnnotatorError(f"{name} is not among the reference's {kind}")
    return iri
