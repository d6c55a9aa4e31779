"""One table under review, perhaps in several tabs: its decisions, and its annotation around them."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Constraints, Options
from annotator.review import Decisions, Fitted, save_decisions
from annotator.review.content import Content
from annotator.review.entities import entities_of
from annotator.review.fitting import Fitter, Placed
from annotator.review.kinds import Decision, now
from annotator.semtab.formats import Format
from annotator.server.ranking import Ranker, State
from annotator.server.scope import find_context_columns
from annotator.server.service import Service
from annotator.server.sources import WRITING, ReviewSource
from annotator.tables.table import Table

RIVALS = 6
_UNDO_STEPS = 200
_KEPT_STATES = 6  # so that an undo brings back just what was shown


class Conflict(AnnotatorError):
    """A tab would replace a decision that it has not shown."""


class Edit(NamedTuple):
    removed: frozenset[Decision]
    added: tuple[Decision | Placed, ...]  # the effect of many links at once is given, and need not be found
    what: str  # for the user, when it is undone
    spot: tuple[int, int] | None = None  # the place and column to show then; the head is -1
    forgets: bool = False  # the table's notes go as well


class Step(NamedTuple):
    edit: Edit
    added: tuple[Decision, ...]  # as they were saved
    forgotten: tuple[tuple[str, str], ...]


History = dict[str, deque[Step]]  # by tab


@dataclass(frozen=True)
class Start:
    """Where a review starts from."""

    source: ReviewSource
    found: Table | Annotation  # an uploaded table, or what a run found
    format: Format  # of its submissions
    has_siblings: bool
    options: Options
    notice: str = ""
    # What a run was made with.
    decided: Constraints = field(default_factory=Constraints)
    standing: Constraints = field(default_factory=Constraints)
    one_class: bool = False
    add: tuple[str, ...] = ()
    is_outdated: bool = False  # the threshold has been changed since


class Review:
    def __init__(self, service: Service, start: Start, history: History) -> None:
        self.service, self.start, self.source, self._history = service, start, start.source, history
        self.ranker = Ranker(service, start.found, replace(start.options, rivals=RIVALS), start.standing)
        self.table = self.ranker.table
        self.content = Content(self.table)
        self.context_columns = cache(partial(find_context_columns, self))
        self._fitter = Fitter(self.content, service.graph)
        self._ranking = threading.Lock()
        self._authors: dict[Decision, tuple[str | None, int]] = {}  # the tab, and the revision
        self._file_time = -1
        self._decisions, self._fitted, self._revision = Decisions(), Fitted(self.content), 0
        constraints = self.fitted().constraints
        # Cells are marked as changed against this, so it must be the same after a restart.
        if isinstance(start.found, Table) or start.is_outdated:
            self.first = self.ranker.rank(start.decided)
        else:
            self.first = State(start.decided, start.found, frozenset())
        self.state = self.ranker.settle(self.first, constraints)
        self._states = deque([self.state], _KEPT_STATES)
        for column in self.state.linked:  # now, and not when the first decision is to be saved
            self.content.row_frame(column)
        entities_of(service.graph).portraits(self.table.cells.clear())

    def fitted(self) -> Fitted:
        """The decisions as they are saved by now, which the annotation may not show yet."""
        return self.decisions()[1]

    def decisions(self) -> tuple[Decisions, Fitted]:
        """A run, or the review of another table, may have written the file."""
        with WRITING:
            if (written := self.source.last_decided()) != self._file_time:
                decisions = self.source.decisions().recorded(self.service.graph)
                self._take(decisions, self._fit(decisions), written, None)
            return self._decisions, self._fitted

    def revision(self) -> int:
        """Grows with each change of the decisions, and when the server starts again."""
        with WRITING:
            self.decisions()
            return self._revision

    def unfit(self) -> dict[Decision, str]:
        decisions, fitted = self.decisions()
        return {decisions.all[number]: obstacle for number, obstacle in fitted.outcomes if obstacle}

    def undoable(self, tab: str) -> str | None:
        """What the tab would undo."""
        return steps[-1].edit.what if (steps := self._history.get(tab)) else None

    def decide(self, correction: Callable[["Review"], Edit], tab: str, seen: int | None) -> None:
        """Saves at once, and leaves ranking to `catch_up`. `seen` is the revision that the tab shows."""
        with WRITING:
            before = self.decisions()[0]
            added = self._recorded((edit := correction(self)).added)
            replaced = [self._authors[each] for each in edit.removed.difference(added)]
            if seen is not None and any(author != tab and revision > seen for author, revision in replaced):
                raise Conflict("another tab has decided this meanwhile; look at it, and decide again")
            forgotten = tuple(note for note in before.notes if edit.forgets and note[0] == self.table.name)
            if edit.removed != set(added) or forgotten:
                notes = (
                    tuple(note for note in before.notes if note not in forgotten)
                    if forgotten
                    else before.notes
                )
                self._save(replace(before, notes=notes).changed(edit.removed, added), tab)
                self._history.setdefault(tab, deque(maxlen=_UNDO_STEPS)).append(Step(edit, added, forgotten))

    def undo(self, tab: str) -> Edit:
        """Takes back the tab's own last decision."""
        with WRITING:
            before = self.decisions()[0]
            if not self.undoable(tab):
                raise AnnotatorError("there is nothing to undo")
            edit, added, forgotten = self._history[tab][-1]
            if is_intact := all(each in self._authors for each in added):
                after = replace(before, notes=before.notes + forgotten).changed(added, edit.removed)
                self._save(replace(after, all=tuple(sorted(after.all, key=Decision.precedence))), tab)
            self._history[tab].pop()
            if not is_intact:
                raise Conflict(f"another tab has changed {edit.what} since, so it stays as it is")
            return edit

    def catch_up(self, exactly: bool = False) -> tuple[State, State]:
        """Rank the table around the decisions that are saved by now. Gives the states before and after."""
        with self._ranking:
            before, constraints = self.state, self.fitted().constraints
            known = next(
                (each for each in (before, *reversed(self._states)) if each.constraints == constraints), None
            )
            if exactly:
                self.state = self.ranker.settle(known or before, constraints)
            else:
                self.state = known or self.ranker.follow(before, constraints)
            if self.state is not known:
                self._states.append(self.state)
            return before, self.state

    def explained(self, row: int | None = None) -> State:
        """The state with the rivals of this row, or of all."""
        if self.ranker.lacks_rivals(state := self.state, row):
            with self._ranking:
                state = self.state = self.ranker.explain(self.state, row)
        return state

    def _recorded(self, added: tuple[Decision | Placed, ...]) -> tuple[Decision, ...]:
        """With their times and their entities' portraits."""
        for placed in (each for each in added if isinstance(each, Placed)):
            self._fitter.remember(placed)
        made = now()
        dated = (
            e.decision if isinstance(e, Placed) else replace(e, made=made + n) for n, e in enumerate(added)
        )
        return Decisions(tuple(dated)).recorded(self.service.graph).all

    def _fit(self, decisions: Decisions) -> Fitted:
        return self._fitter.fit(dict(enumerate(decisions.all)))

    def _save(self, decisions: Decisions, tab: str) -> None:
        fitted = self._fit(decisions)  # first, as a remote graph may fail
        save_decisions(decisions, self.source.decisions_file)
        self._take(decisions, fitted, self.source.last_decided(), tab)

    def _take(self, decisions: Decisions, fitted: Fitted, written: int, tab: str | None) -> None:
        self._decisions, self._fitted, self._file_time = decisions, fitted, written
        self._revision = max(self._revision + 1, time.time_ns() // 1_000_000)
        made = tab, self._revision if self._authors or tab else written // 1_000_000
        self._authors = {each: self._authors.get(each, made) for each in decisions.all}
