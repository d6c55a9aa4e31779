"""Finding a decided cell's row again, in a table that may have been sorted, edited or saved anew."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from annotator.review.content import Content, Row
from annotator.review.fingerprints import fingerprint
from annotator.review.kinds import CellDecision, Layout
from annotator.review.witnesses import Role

LOST_COLUMN = "its row has lost a column, and cannot be told from others"
NO_ROW = "its row is gone or has changed"
SEVERAL_ROWS = "it is not clear which of several like rows was meant"
_SAME_ROWS = 1 / 3  # the share of its sampled rows that a later version of a table still has
_SAME_COLUMN = 0.25  # the share of a column's examples that another file must hold to inherit its decisions

_Groups = Mapping[Row, list[int]]  # places, by the fingerprints of their witnesses


def is_same_column(content: Content, layout: Layout, old: int, column: int) -> bool:
    """Two files may both have a column "Name", one of ships and one of horses."""
    return layout.name == content.table.name or content.share_held(layout, old, column) >= _SAME_COLUMN


class RowFinder:
    """For the decisions of one layout about its column `old`. `columns` says where its columns are now."""

    def __init__(self, content: Content, layout: Layout, old: int, columns: Mapping[int, int]) -> None:
        self._content, self._layout, self._old, self.column = content, layout, old, columns[old]
        self._now = [columns.get(each) for each in layout.witnesses]  # None for a column that is gone
        self._groups: dict[str, _Groups] = {}
        self._indexes: dict[tuple[str, tuple[int, ...]], dict[Row, list[Row]]] = {}

    def find(self, cell: CellDecision, facts: Callable[[], Collection[str]]) -> list[int] | str:
        """Its places, or why it has none. `facts` gives fingerprints of what is known of its entity."""
        groups = self._with_text(cell.text)
        if places := groups.get(cell.fingerprints):
            if not any(cell.fingerprints) and not self._is_same_column:
                return NO_ROW
            return self._chosen(cell, places)
        if any(self._now[at] is None and cell.fingerprints[at] for at in self._key):
            return LOST_COLUMN
        edited = [row for row in self._agreeing(cell, self._key) if self._is_edit(cell, row, facts)]
        if not edited:
            return NO_ROW
        if len(edited) > 1 or len(groups[edited[0]]) != cell.copies or self._is_renumbered(cell, edited[0]):
            return SEVERAL_ROWS
        return self._chosen(cell, groups[edited[0]])

    @cached_property
    def is_version(self) -> bool:
        """Whether this is the decisions' own table with some changes, and not next month's."""
        rows = self._layout.rows
        if not rows or (first := self._now[0]) is None:
            return self._layout.name == self._content.table.name
        return len(set(rows).intersection(self._content.pairs(self.column, first))) >= _SAME_ROWS * len(
            set(rows)
        )

    @cached_property
    def _is_same_column(self) -> bool:
        return is_same_column(self._content, self._layout, self._old, self.column)

    @cached_property
    def _roles(self) -> list[Role | None]:
        return [None if column is None else self._content.variety(column).role for column in self._now]

    @cached_property
    def _key(self) -> tuple[int, ...]:
        """Which witnesses must agree. Where the decision does not say, the table at hand does."""
        if self._layout.key is not None:
            return tuple(map(self._layout.witnesses.index, self._layout.key))
        if Role.ID in self._roles:
            return (self._roles.index(Role.ID),)
        return tuple(at for at, role in enumerate(self._roles) if role not in (Role.IDLE, Role.COUNTER))

    @cached_property
    def _has_id(self) -> bool:
        return any(self._roles[at] == Role.ID for at in self._key)

    @cached_property
    def _telling(self) -> tuple[int, ...]:
        """The other witnesses, without those that say nothing of a row."""
        examples = self._layout.examples
        return tuple(
            at
            for at, old in enumerate(self._layout.witnesses)
            if at not in self._key
            and self._roles[at] not in (Role.IDLE, Role.COUNTER)
            and (not examples or len(examples[old]) > 1)
        )

    def _with_text(self, text: str) -> _Groups:
        if text not in self._groups:
            content, groups = self._content, defaultdict(list)
            places = content.places(self.column)
            # A spreadsheet may have saved the cell itself another way.
            written = text if text in places else content.known(self.column).get(fingerprint(text), text)
            prints = [None if column is None else content.prints(column) for column in self._now]
            for place in places.get(written, ()):
                groups[tuple("" if each is None else each[place] for each in prints)].append(place)
            self._groups[text] = dict(groups)
        return self._groups[text]

    def _agreeing(self, cell: CellDecision, witnesses: tuple[int, ...]) -> list[Row]:
        """The distinct rows with the cell's text that agree with it in these witnesses."""
        if (index := self._indexes.get((cell.text, witnesses))) is None:
            index = self._indexes[cell.text, witnesses] = defaultdict(list)
            for row in self._with_text(cell.text):
                index[_pick(row, witnesses)].append(row)
        return index.get(_pick(cell.fingerprints, witnesses), [])

    def _is_edit(self, cell: CellDecision, row: Row, facts: Callable[[], Collection[str]]) -> bool:
        """Whether a row with the same key is the cell's own, edited, and not another that has come since."""
        old = cell.fingerprints
        if not (self._has_id or self.is_version or (self._layout.key is None and any(_pick(old, self._key)))):
            return False
        changed = [at for at in self._telling if old[at] and old[at] != row[at]]
        kept = sum(bool(old[at]) and old[at] == row[at] for at in (*self._key, *self._telling))
        if len(changed) > kept and [self._roles[at] for at in changed] != [Role.NUMBER]:
            return False
        # A row that no longer names its entity's town may well be about a namesake.
        lost = {
            was
            for was, new, role in zip(old, row, self._roles, strict=True)
            if was and new != was and role != Role.NUMBER
        }
        return not lost or lost.isdisjoint(facts())

    def _is_renumbered(self, cell: CellDecision, row: Row) -> bool:
        """Whether the key has gone to this row, while another has all the rest."""
        rest = self._agreeing(cell, self._telling)
        return bool(rest) and row not in rest

    def _chosen(self, cell: CellDecision, places: list[int]) -> list[int] | str:
        if len(places) == cell.copies and not cell.only:
            return places
        # Rows that were alike may differ by now, in a column that is new or no witness.
        content = self._content
        columns = [c for c in range(content.table.width) if content.variety(c).role != Role.COUNTER]
        if any(len({content.prints(column)[place] for place in places}) > 1 for column in columns):
            return SEVERAL_ROWS
        if not cell.only:
            return places
        return [places[copy] for copy in cell.only] if len(places) == cell.copies else SEVERAL_ROWS


def _pick(row: Row, witnesses: Iterable[int]) -> Row:
    return tuple(row[at] for at in witnesses)
