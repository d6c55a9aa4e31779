"""The kinds of decision. A column is a place in the decision's own layout, not in a later table."""

import time
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl


class Reference(NamedTuple):
    """What a decision was made with. Lists are renamed and edited, so a sample of entities identifies one."""

    name: str = ""
    sample: tuple[str, ...] = ()  # fingerprints


class Portrait(NamedTuple):
    """A list's entry as it was when it was chosen, since its id may come to mean another."""

    name: str
    facts: tuple[int, ...] = ()  # hashes; if it had namesakes, only of what they did not share
    has_namesakes: bool = False


@dataclass(frozen=True)
class Layout:
    """The table in which a decision was made. Columns that it does not need have no header or examples."""

    name: str
    header: tuple[str, ...]
    examples: tuple[tuple[str, ...], ...] = ()  # fingerprints, by which a column is known under any header
    # For decisions about cells.
    witnesses: tuple[int, ...] = ()  # the columns by which a row is found; the first varies most
    key: tuple[int, ...] | None = None  # those of them that told the rows apart; None if that is not known
    rows: tuple[tuple[str, str], ...] = ()  # for some rows, fingerprints of the cell and its first witness
    reference: Reference = Reference()  # noqa: RUF009 (frozen)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return zlib.crc32(ascii((self.name, self.header, self.examples)).encode())  # the same in any process

    def title(self, column: int) -> str:
        return repr(self.header[column]) if self.header[column] else f"no. {column + 1}"

    def about(self, columns: Collection[int]) -> "Layout":
        """Without all that concerns other columns."""
        return replace(
            self,
            header=tuple(title if at in columns else "" for at, title in enumerate(self.header)),
            examples=tuple(each if at in columns else () for at, each in enumerate(self.examples)),
        )


@dataclass(frozen=True, slots=True)
class Decision:
    layout: Layout
    made: int = field(default=0, kw_only=True, compare=False)  # later ones win; 0 if written by hand
    given: bool = field(default=False, kw_only=True, compare=False)  # copied into a run from --decisions

    @property
    def serial(self) -> int:
        """Stays with a decision that is handed on to other uploads."""
        if self.made:
            return self.made
        own = [
            getattr(self, each.name) for each in fields(self)[3:] if each.name not in ("portrait", "cells")
        ]
        return zlib.crc32(ascii((self.layout.name, self.layout.header, own)).encode())

    def precedence(self) -> tuple[bool, int]:
        return not self.given, self.made


@dataclass(frozen=True, slots=True)
class CellDecision(Decision):
    column: int
    text: str
    fingerprints: tuple[str, ...]  # of the row's cells in the layout's witnesses
    entity: str | None  # None is "no match"
    copies: int = 1  # how many rows were just like this one
    only: tuple[int, ...] = ()  # the copies that are meant, if not all
    line: int = field(default=0, compare=False)  # its row as a spreadsheet counted then, to tell the user
    portrait: Portrait | None = None

    def __str__(self) -> str:
        row = f", then in spreadsheet row {self.line}," * bool(self.line)
        where = f"in column {self.layout.title(self.column)}{row}"
        return f"{self.layout.name}: {self.text!r} {where} is {_answer(self.entity, self.portrait)}"


@dataclass(frozen=True, slots=True)
class Reopening(CellDecision):
    """Takes a cell out of an earlier `Acceptance`."""


@dataclass(frozen=True, slots=True, eq=False)
class Acceptance(Decision):
    """A column's sure links, accepted at once. A decision about one of its cells or texts wins over it."""

    column: int
    cells: pl.DataFrame  # ACCEPTED; a frame, as there may be a million
    text: str = ""  # if they are not the sure links, but one answer for some of the cells with this text

    def __str__(self) -> str:
        links = f"{len(self.cells):,} accepted link{'s' * (len(self.cells) != 1)}"
        return f"{self.layout.name}: {links} in column {self.layout.title(self.column)}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Acceptance) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[Layout, int, int]:
        return self.layout, self.column, self.made

    def each(self) -> Iterator[CellDecision]:
        for text, prints, entity, copies, name, facts, namesakes in self.cells.iter_rows():
            portrait = None if name is None else Portrait(name, tuple(facts), namesakes)
            row = tuple(prints.split(" ")) if self.layout.witnesses else ()
            yield CellDecision(self.layout, self.column, text, row, entity, copies, portrait=portrait)


PORTRAITS = pl.Schema({"name": pl.String(), "facts": pl.List(pl.Int64()), "has_namesakes": pl.Boolean()})
ACCEPTED = pl.Schema(
    {**dict.fromkeys(("text", "fingerprints", "entity"), pl.String()), "copies": pl.Int64(), **PORTRAITS}
)


@dataclass(frozen=True, slots=True)
class TextRule(Decision):
    """For all cells with this text, in any table with such a column."""

    column: int | None  # None is every column
    text: str
    entity: str | None
    curie: str = ""  # tried if the graph lacks the IRI, since a master list may write its ids so
    portrait: Portrait | None = None

    def __str__(self) -> str:
        where = "" if self.column is None else f" in column {self.layout.title(self.column)}"
        return f"{self.layout.name}: every {self.text!r}{where} is {_answer(self.entity, self.portrait)}"


@dataclass(frozen=True, slots=True)
class TypeDecision(Decision):
    column: int
    type: str

    def __str__(self) -> str:
        return f"{self.layout.name}: column {self.layout.title(self.column)} has the class {self.type}"


@dataclass(frozen=True, slots=True)
class PropertyDecision(Decision):
    subject: int
    object: int
    property: str | None  # None is "no relation"

    def __str__(self) -> str:
        pair = " to ".join(map(self.layout.title, (self.subject, self.object)))
        return f"{self.layout.name}: the relation of column {pair} is {self.property or 'none'}"


@dataclass(frozen=True, slots=True)
class LinkDecision(Decision):
    columns: tuple[int, ...]

    def __str__(self) -> str:
        titles = ", ".join(map(self.layout.title, self.columns)) or "none"
        return f"{self.layout.name}: the linked columns are {titles}"


def now() -> int:
    """For `Decision.made`."""
    return time.time_ns() // 1000


def _answer(entity: str | None, portrait: Portrait | None) -> str:
    return f"{portrait.name} ({entity})" if portrait and portrait.name != entity else entity or "no match"
