"""The kinds of decision. A column is a place in the decision's own layout, not in a later table."""

from dataclasses import dataclass, field

_SHOWN_LETTERS = 120


@dataclass(frozen=True)
class Layout:
    """The table in which a decision was made."""

    name: str
    header: tuple[str, ...]
    # Some texts of each column, by which it is known again under another header or in another file.
    examples: tuple[tuple[str, ...], ...] = field(default=(), compare=False)

    def title(self, column: int) -> str:
        return repr(self.header[column]) if self.header[column] else str(column)


@dataclass(frozen=True, slots=True)
class Decision:
    layout: Layout
    given: bool = field(default=False, kw_only=True, compare=False)  # copied into a run from --decisions


@dataclass(frozen=True, slots=True)
class CellDecision(Decision):
    column: int
    row: tuple[str, ...]
    entity: str | None  # None is "no match"
    copies: int = 1  # how many rows had just these texts
    only: tuple[int, ...] = ()  # the copies that are meant, if not all

    def __str__(self) -> str:
        row = " | ".join(self.row)[:_SHOWN_LETTERS]
        return f"{self.layout.name}: {self.row[self.column]!r} in the row {row!r} is {_answer(self.entity)}"


@dataclass(frozen=True, slots=True)
class TextRule(Decision):
    """For all cells with this text, in any table with such a column."""

    column: int | None  # None is every column
    text: str
    entity: str | None
    curie: str = ""  # tried if the graph lacks the IRI, since a master list may write its ids so

    def __str__(self) -> str:
        where = "" if self.column is None else f" in column {self.layout.title(self.column)}"
        return f"{self.layout.name}: every {self.text!r}{where} is {_answer(self.entity)}"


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


@dataclass(frozen=True, slots=True)
class NumberedDecisions(Decision):
    """A table's decisions in format 1, which has no texts, while no copy of that table has been found."""

    json: str

    def __str__(self) -> str:
        return f"{self.layout.name}: decisions by row and column number (format 1)"


def _answer(entity: str | None) -> str:
    return entity or "no match"
