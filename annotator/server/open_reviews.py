"""The few tables that are open for review. Any other is opened again from its source and decisions."""

import threading
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.pipeline.first_row import with_first_rows
from annotator.pipeline.task import Constraints, Options, Task
from annotator.results.summary import neediest_first
from annotator.review.kinds import TextRule
from annotator.runs.constraints import ColumnConstraints
from annotator.runs.finished import open_run
from annotator.runs.reporting import table_summaries
from annotator.runs.runner import rerun
from annotator.semtab.conventions import default_format
from annotator.server.limits import check_size
from annotator.server.marks import counts, marked
from annotator.server.review import Review, Start
from annotator.server.service import Service
from annotator.server.sources import NotFound, ReviewSource, Sources

_OPEN_TABLES = 6
_LOCKS = 16
_OTHER_GRAPH = "This run was made with another graph. Candidates and corrections use the one that is served."


class OpenReviews:
    def __init__(self, service: Service, sources: Sources) -> None:
        self.service, self.sources = service, sources
        self._open = lru_cache(_OPEN_TABLES)(self._opened)
        self._opening = [threading.Lock() for _ in range(_LOCKS)]
        self._counts = lru_cache(10_000)(self._counted)

    def review(self, id: str, table: str) -> Review:
        source = self.sources.find(id)
        # Or two requests would each get a review of their own.
        with self._opening[hash((id, table)) % _LOCKS]:
            return self._open(source, table)

    def remove(self, id: str) -> None:
        self.sources.remove(self.sources.find(id))
        self._open.cache_clear()

    def update(self, source: ReviewSource) -> dict[str, Any]:
        """Write a run's files again, with its decisions."""
        if not source.is_run:
            raise AnnotatorError(f"{source.name}: is an upload, and has no files to update")
        if open_run(source.folder).record.graph != self.service.graph.identity:
            raise AnnotatorError(
                f"{source.name}: was made with another graph; repeat its `annotator annotate`"
            )
        run = rerun(source.folder, self.service.spec)
        return {"changes": run.changes, "problems": run.problems}

    def contents(self, source: ReviewSource) -> dict[str, Any]:
        """A source's tables as its decisions leave them, those most in need of review first."""
        decisions = source.decisions()
        reviewed = {each.layout.name for each in decisions.all}
        if source.is_run:
            run = open_run(source.folder)
            tables, problems = (
                neediest_first(table_summaries(run)).drop("histogram").to_dicts(),
                [*run.problems],
            )
            stale = set(reviewed)
            if any(isinstance(each, TextRule) for each in decisions.all):
                stale.update(
                    each.table.name for each in run if decisions.fit(each.table, self.service.graph).placed
                )
        else:
            tables, problems = [{"table": table.name} for table in source.uploaded_tables()], []
            stale = {table["table"] for table in tables}
        for table in (table for table in tables if table["table"] in stale):
            try:
                table |= self._counts(source, table["table"], source.last_decided())
            except AnnotatorError as error:
                problems.append(str(error))
        listed = [{**table, "reviewed": table["table"] in reviewed} for table in tables if "cells" in table]
        return {"tables": sorted(listed, key=lambda table: -table["doubtful"]), "problems": problems}

    def _counted(self, source: ReviewSource, table: str, last_decided: int) -> dict[str, int]:
        review = self.review(source.id, table)
        return counts(marked(review, review.catch_up()[1]))

    def _opened(self, source: ReviewSource, name: str) -> Review:
        find = _in_run if source.is_run else _in_upload
        if start := find(source, name, self.service):
            return Review(self.service, start)
        raise NotFound(f"{source.name}: holds no table {name!r}")


def _in_run(source: ReviewSource, name: str, service: Service) -> Start | None:
    run = open_run(source.folder)
    if name not in run.tables:
        return None
    found, record, decided = run.annotation(name), run.record, run.decisions(name)
    check_size(name, found.table.height, found.table.width)
    types = {column: iri for column, iri in record.types if service.term("classes", iri) == iri}
    model = Path(record.model) if record.model else service.options.model
    return Start(
        source,
        replace(found, table=replace(found.table, header_in_doubt=False)),
        run.format,
        len(run.tables) > 1 or bool(run.problems),
        Options(record.min_confidence, model=model, encoder=record.encoder or service.options.encoder),
        "" if record.graph == service.graph.identity else _OTHER_GRAPH,
        decided,
        ColumnConstraints(types, require=record.required).apply(found.table, Constraints(link=decided.link)),
        record.one_class,
    )


def _in_upload(source: ReviewSource, name: str, service: Service) -> Start | None:
    tables = {table.name: table for table in source.uploaded_tables()}
    if (table := tables.get(name)) is None:
        return None
    # The engine may find the first row to be data, and decisions need to know that beforehand.
    (task,) = with_first_rows(
        [Task(table)], partial(service.annotate, options=service.options), service.graph
    )
    table = replace(task.table, header_in_doubt=False)
    return Start(source, table, default_format(service.graph.vocabulary), len(tables) > 1, service.options)
