"""What a new upload takes over from earlier ones."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from annotator.errors import AnnotatorError
from annotator.graph.interface import Graph
from annotator.review import Decisions
from annotator.review.content import column_names
from annotator.review.kinds import Decision, TextRule
from annotator.tables.table import Table

if TYPE_CHECKING:
    from annotator.server.sources import ReviewSource


def inherited(
    name: str, tables: Sequence[Table], uploads: Sequence["ReviewSource"], graph: Graph
) -> Decisions:
    """All decisions of the file's last version, and for each other column those of the last upload with it.

    That one has in turn inherited from those before it, less what was withdrawn there.
    """
    unclaimed = {column for table in tables for column in column_names(table.header)}
    has_version = False
    taken: list[Decision] = []
    for upload in sorted(uploads, key=lambda each: -max(each.last_decided() / 1e9, each.written)):
        is_version = upload.name == name and not has_version
        if not is_version and upload.columns and unclaimed.isdisjoint(upload.columns):
            continue
        with suppress(AnnotatorError):  # a damaged file is reported when its own upload is opened
            decisions = upload.decisions()
            names = {
                layout: column_names(layout.header) for layout in {each.layout for each in decisions.all}
            }
            shared = unclaimed.intersection(
                upload.columns or {each for own in names.values() for each in own}
            )
            fitting = {each.decision for t in tables if shared for each in decisions.fit(t, graph).placed}
            wanted = {layout: {own.get(column, -1) for column in shared} for layout, own in names.items()}
            taken[:0] = [
                each
                for each in decisions.all
                if is_version
                or (each.column in wanted[each.layout] if isinstance(each, TextRule) else each in fitting)
            ]
            unclaimed -= shared
            has_version |= is_version
    return Decisions().changed(added=_latest_rules(taken))


def _latest_rules(decisions: Sequence[Decision]) -> list[Decision]:
    """Of several rules for one header and text, the last made."""

    def subject(each: Decision) -> object:
        if isinstance(each, TextRule) and each.column is not None and each.layout.header[each.column]:
            return each.layout.header[each.column].casefold(), each.text
        return each

    return list({subject(each): each for each in decisions}.values())
