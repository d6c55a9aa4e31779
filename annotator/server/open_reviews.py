"""The few tables that are open for review. Any other is opened again from its source and decisions."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from annotator.benchmark.rescoring import rescore
from annotator.errors import AnnotatorError
from annotator.pipeline.first_row import with_first_rows
from annotator.pipeline.task import Constraints, Options, Task
from annotator.results.summary import neediest_first
from annotator.review import Decisions, save_decisions
from annotator.runs.constraints import ColumnConstraints
from annotator.runs.finished import open_run
from annotator.runs.reporting import table_summaries
from annotator.runs.updating import update_run
from annotator.semtab.conventions import default_format
from annotator.server import duplicates
from annotator.server.downloads import sheets_beside
from annotator.server.inheriting import inherited
from annotator.server.limits import check_size
from annotator.server.marks import counts, marked, why_nothing_is_linked
from annotator.server.references import References
from annotator.server.review import History, Review, Start
from annotator.server.service import Service
from annotator.server.settings import choose_settings, chosen_settings
from annotator.server.sources import DUPLICATES, WRITING, NotFound, ReviewSource, Sources
from annotator.server.wording import for_page
from annotator.tables.reading import Reading
from annotator.tables.table import Table

_OPEN_TABLES = 6
_LOCKS = 16
_OTHER_GRAPH = (
    "This run was made with another reference, or an earlier version. Corrections use the present one."
)


class OpenReviews:
    def __init__(self, references: References, sources: Sources) -> None:
        self.references, self.sources = references, sources
        self.progress: dict[str, tuple[int, int]] = {}  # for a busy source, how many tables are done, of all
        self._open = lru_cache(_OPEN_TABLES)(self._opened)
        self._opening = [threading.Lock() for _ in range(_LOCKS)]
        self._counts = lru_cache(10_000)(self._counted)
        self._histories: dict[tuple[str, str], History] = defaultdict(dict)  # they outlast a table's closing

    def review(self, id: str, table: str) -> Review:
        key = self._key(self.sources.find(id))
        # Or two requests would each get a review of their own.
        with self._opening[hash((id, table)) % _LOCKS]:
            return self._open(table, *key)

    def add(self, content: bytes, filename: str, reading: Reading, reference: str) -> ReviewSource:
        """The same file again is the same source. A new one inherits decisions, and the columns to add."""
        if reference == DUPLICATES:
            return self.sources.add(content, filename, reading, reference, None, lambda *_: Decisions())
        service, others = self.references.service(reference), self._linked_uploads()
        graph = None if reference or service.spec.is_remote else service.spec

        def decisions(name: str, tables: list[Table]) -> Decisions:
            return inherited(name, _as_linked(tables, service), others, service.graph)

        source = self.sources.add(content, filename, reading, reference, graph, decisions)
        if source not in others:
            latest = (chosen_settings(each).get("add") for each in others if self._is_like(each, source))
            if add := service.addable(next((each for each in latest if each is not None), [])):
                choose_settings(source, {"add": add})
        return source

    def read_again(self, source: ReviewSource, reading: Reading, table: str | None) -> None:
        """What did not fit the file as it was read before may be inherited now."""
        if (source := self.sources.read_again(source, reading, table)).seeks_duplicates:
            return
        service = self.references.service_for(source)
        others = [each for each in self._linked_uploads() if each.id != source.id]
        new = inherited(source.name, _as_linked(source.uploaded_tables(), service), others, service.graph)
        with WRITING:
            own = source.decisions()
            known = own.withdrawn.union(each.serial for each in own.all)
            merged = replace(
                own, all=(*(each for each in new.all if each.serial not in known), *own.all), notes=new.notes
            )
            if merged != own:
                save_decisions(merged, source.decisions_file)

    def remove(self, id: str) -> None:
        self.sources.remove(self.sources.find(id))
        self._open.cache_clear()
        for key in [key for key in self._histories if key[0] == id]:
            del self._histories[key]

    def update(self, source: ReviewSource) -> dict[str, Any]:
        """Write a run's files again, with its decisions and settings."""
        if not source.is_run:
            raise AnnotatorError(f"{source.name}: is an upload, and has no files to update")
        service = self.references.service_for(source)
        if open_run(source.folder).record.graph != service.graph.identity:
            raise AnnotatorError(f"{source.name}: was made with another reference, so it must be made again")
        with self._busy(source) as show:
            run = update_run(source.folder, service.spec, chosen_settings(source), show)
            problems = [*run.problems, *rescore(run, source.folder)]
        return {"changes": run.changes, "problems": list(map(for_page, problems))}

    def contents(self, source: ReviewSource) -> dict[str, Any]:
        """A source's tables as its decisions leave them, those most in need of review first."""
        if source.seeks_duplicates:
            return {"tables": list(self._with_duplicates(source)), "problems": []}
        decisions, key = source.decisions(), self._key(source)
        reviewed = {each.layout.name for each in decisions.all}
        if source.is_run:
            run, graph = open_run(source.folder), key[1].graph
            tables = neediest_first(table_summaries(run)).drop("histogram").to_dicts()
            problems, stale = [*run.problems], set()
            for table in (each.table for each in run) if decisions or run.decided_tables else ():
                if decisions.fit(table, graph).constraints != run.decisions(table.name):
                    stale.add(table.name)
        else:
            tables, problems = [{"table": table.name} for table in source.uploaded_tables()], []
            stale = {table["table"] for table in tables}
        with self._busy(source) as show:
            for done, entry in enumerate(each for each in tables if each["table"] in stale):
                show(done, len(stale))
                try:
                    entry |= self._counts(entry["table"], source.last_decided(), *key)
                except AnnotatorError as error:
                    problems.append(str(error))
        listed = [{**each, "reviewed": each["table"] in reviewed} for each in tables if "cells" in each]
        listed.sort(key=lambda each: -each["doubtful"])
        return {"tables": listed, "problems": list(map(for_page, problems))}

    def sheets_with(self, review: Review) -> list[Review]:
        """The reviews of all tables in the same workbook, or just this one."""
        source = review.source
        if source.is_run:
            run = open_run(source.folder)
            names = next(entry.tables for entry in run.entries if review.table.name in entry.tables)
            tables = [run.annotation(name).table for name in names]
        else:
            tables = source.uploaded_tables()
        return [self.review(source.id, each.name) for each in sheets_beside(review.table, tables)]

    def _linked_uploads(self) -> list[ReviewSource]:
        return [each for each in self.sources.uploads() if not each.seeks_duplicates]

    def _with_duplicates(self, source: ReviewSource) -> Iterator[dict[str, Any]]:
        with self._busy(source) as show:
            for done, table in enumerate(tables := source.uploaded_tables()):
                show(done, len(tables))
                found = duplicates.counts(duplicates.clusters(source, table))
                yield {"table": table.name, "doubtful": found["doubtful"], "reviewed": found["decided"] > 0}

    @contextmanager
    def _busy(self, source: ReviewSource) -> Iterator[Callable[[int, int], None]]:
        try:
            yield lambda done, total: self.progress.__setitem__(source.id, (done, total))
        finally:
            self.progress.pop(source.id, None)

    @staticmethod
    def _is_like(one: ReviewSource, other: ReviewSource) -> bool:
        return one.name == other.name or (one.reference, one.graph) == (other.reference, other.graph)

    def _key(self, source: ReviewSource) -> tuple[ReviewSource, Service, tuple[float | None, ...]]:
        """All that a review depends on. The last is the threshold, if one was chosen."""
        settings = chosen_settings(source)
        chosen = (settings["min_confidence"],) if "min_confidence" in settings else ()
        return source, self.references.service_for(source), chosen

    def _counted(self, table: str, last_decided: int, source: ReviewSource, *_: object) -> dict[str, Any]:
        review = self.review(source.id, table)
        state = review.catch_up()[1]
        found = counts(review, marked(review, state))
        return {**found, "reason": why_nothing_is_linked(review, state, found)}

    def _opened(
        self, name: str, source: ReviewSource, service: Service, threshold: tuple[float | None, ...]
    ) -> Review:
        if not (start := (_in_run if source.is_run else _in_upload)(source, name, service)):
            raise NotFound(f"{source.name}: holds no table {name!r}")
        if threshold and threshold[0] != start.options.min_confidence:
            start = replace(
                start, options=replace(start.options, min_confidence=threshold[0]), is_outdated=True
            )
        return Review(service, start, self._histories[source.id, name])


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
        tuple((record.job or {}).get("add", ())),
    )


def _in_upload(source: ReviewSource, name: str, service: Service) -> Start | None:
    tables = source.uploaded_tables()
    for table in _as_linked([table for table in tables if table.name == name], service):
        return Start(
            source, table, default_format(service.graph.vocabulary), len(tables) > 1, service.options
        )
    return None


def _as_linked(tables: Sequence[Table], service: Service) -> list[Table]:
    """The engine may find a first row to be data, and decisions need to know that beforehand."""
    annotate = partial(service.annotate, options=service.options)
    tasks = with_first_rows(list(map(Task, tables)), annotate, service.graph)
    return [replace(task.table, header_in_doubt=False) for task in tasks]
