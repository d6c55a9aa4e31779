"""One table under review, perhaps in several tabs: its decisions, and its annotation around them."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Constraints, Options
from annotator.review import Decisions, Fitted, save_decisions
from annotator.review.content import Content
from annotator.review.kinds import Decision
from annotator.semtab.formats import Format
from annotator.server.ranking import Ranker, State
from annotator.server.service import Service
from annotator.server.sources import WRITING, ReviewSource
from annotator.tables.table import Table

RIVALS = 6
_UNDO_STEPS = 200


class Conflict(AnnotatorError):
    """A tab would replace a decision that it has not shown."""


class Edit(NamedTuple):
    removed: frozenset[Decision]
    added: tuple[Decision, ...] = ()
    spot: tuple[int, int] | None = None  # the place and column to show when it is undone; the head is -1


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


class Review:
    def __init__(self, service: Service, start: Start) -> None:
        self.service, self.start, self.source = service, start, start.source
        self._ranker = Ranker(service, start.found, replace(start.options, rivals=RIVALS), start.standing)
        self.table = self._ranker.table
        self.content = Content(self.table)
        self._ranking = threading.Lock()
        self._history: dict[str, deque[Edit]] = defaultdict(lambda: deque(maxlen=_UNDO_STEPS))  # by tab
        self._authors: dict[Decision, tuple[str | None, int]] = {}  # the tab, and the revision
        self._file_time = -1
        self._decisions, self._fitted, self._revision = Decisions(), Fitted(self.content), 0
        constraints = self.fitted().constraints
        if isinstance(start.found, Table):
            self.state = self.first = self._ranker.rank(constraints)
        else:
            self.first = State(start.decided, start.found, frozenset())
            self.state = self._ranker.follow(self.first, constraints)

    def fitted(self) -> Fitted:
        """The decisions as they are saved by now, which the annotation may not show yet."""
        return self._current()[1]

    def revision(self) -> int:
        """Grows with each change of the decisions, and when the server starts again."""
        with WRITING:
            self._current()
            return self._revision

    def unfit(self) -> dict[Decision, str]:
        decisions, fitted = self._current()
        return {decisions.all[number]: obstacle for number, obstacle in fitted.outcomes if obstacle}

    def can_undo(self, tab: str) -> bool:
        return bool(self._history.get(tab))

    def decide(self, correction: Callable[["Review"], Edit], tab: str, seen: int | None) -> None:
        """Saves at once, and leaves ranking to `catch_up`. `seen` is the revision that the tab shows."""
        with WRITING:
            self._current()
            edit = correction(self)
            replaced = [self._authors[each] for each in edit.removed.difference(edit.added)]
            if seen is not None and any(author != tab and revision > seen for author, revision in replaced):
                raise Conflict("another tab has decided this meanwhile; look at it, and decide again")
            new = tuple(each for each in edit.added if each in edit.removed or each not in self._authors)
            if edit.removed != set(new):
                self._save(edit := edit._replace(added=new), tab)
                self._history[tab].append(edit)

    def undo(self, tab: str) -> tuple[int, int] | None:
        """Takes back the tab's own last decision, and says where that was."""
        with WRITING:
            self._current()
            if not self.can_undo(tab):
                raise AnnotatorError("there is nothing to undo")
            last = self._history[tab][-1]
            if is_intact := all(each in self._authors for each in last.added):
                self._save(Edit(frozenset(last.added), tuple(last.removed)), tab)
            self._history[tab].pop()
            if not is_intact:
                raise Conflict("another tab has changed that decision since, so it stays as it is")
            return last.spot

    def catch_up(self, exactly: bool = False) -> tuple[State, State]:
        """Rank the table around the decisions that are saved by now. Gives the states before and after."""
        with self._ranking:
            step = self._ranker.settle if exactly else self._ranker.follow
            before, self.state = self.state, step(self.state, self.fitted().constraints)
            return before, self.state

    def explained(self, row: int | None = None) -> State:
        """The state with the rivals of this row, or of all."""
        if self._ranker.lacks_rivals(state := self.state, row):
            with self._ranking:
                state = self.state = self._ranker.explain(self.state, row)
        return state

    def _current(self) -> tuple[Decisions, Fitted]:
        """A run, or the review of another table, may have written the file."""
        with WRITING:
            if (written := self.source.last_decided()) != self._file_time:
                self._take(self.source.decisions(), written, None)
            return self._decisions, self._fitted

    def _save(self, edit: Edit, tab: str) -> None:
        decisions = self._decisions.changed(edit.removed, edit.added)
        fitted = decisions.fit(self.content, self.service.graph)  # first, as a remote graph may fail
        save_decisions(decisions, self.source.decisions_file)
        self._take(decisions, self.source.last_decided(), tab, fitted)

    def _take(
        self, decisions: Decisions, written: int, tab: str | None, fitted: Fitted | None = None
    ) -> None:
        self._fitted = fitted or decisions.fit(self.content, self.service.graph)
        self._decisions, self._file_time = decisions, written
        self._revision = max(self._revision + 1, time.time_ns() // 1_000_000)
        made = tab, self._revision if self._authors or tab else written // 1_000_000
        self._authors = {each: self._authors.get(each, made) for each in decisions.all}
