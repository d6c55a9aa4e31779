"""The few tables that are open for review. Any other is opened again from its source and decisions."""

import threading
from functools import lru_cache
from typing import Any

from annotator.graph.interface import Graph
from annotator.pipeline.task import Constraints
from annotator.results.submissions import default_format
from annotator.results.summary import neediest_first
from annotator.runs.constraints import ColumnConstraints
from annotator.runs.finished import open_run
from annotator.runs.reporting import table_summaries
from annotator.server.limits import check_size
from annotator.server.review import Origin, Review
from annotator.server.service import Service
from annotator.server.sources import NotFound, Source, Sources

_OPEN_TABLES = 6
_LOCKS = 16
_OTHER_GRAPH = "This run was made with another graph. Candidates and corrections use the one that is served."


class OpenReviews:
    def __init__(self, service: Service, sources: Sources) -> None:
        self.service, self.sources = service, sources
        self._open = lru_cache(_OPEN_TABLES)(self._opened)
        self._opening = [threading.Lock() for _ in range(_LOCKS)]

    def review(self, id: str, table: str) -> Review:
        source = self.sources.find(id)
        with self._opening[
            hash((id, table)) % _LOCKS
        ]:  # or two requests would each get a review of their own
            return self._open(source, table)

    def remove(self, id: str) -> None:
        self.sources.remove(self.sources.find(id))
        self._open.cache_clear()

    def tables(self, source: Source) -> list[dict[str, Any]]:
        """For a run, those most in need of review come first."""
        decisions = source.decisions()
        if source.is_run:
            tables = neediest_first(table_summaries(open_run(source.folder))).drop("histogram").to_dicts()
        else:
            tables = [{"table": table.name, "rows": table.height} for table in source.uploaded_tables()]
        return [{**table, "reviewed": table["table"] in decisions} for table in tables]

    def _opened(self, source: Source, name: str) -> Review:
        find = _in_run if source.is_run else _in_upload
        if origin := find(source, name, self.service.graph):
            return Review(self.service, origin)
        raise NotFound(f"{source.name}: holds no table {name!r}")


def _in_run(source: Source, name: str, graph: Graph) -> Origin | None:
    run = open_run(source.folder)
    if name not in run.tables:
        return None
    found = run.annotation(name)
    check_size(name, found.table.height, found.table.width)
    notice = "" if run.record.graph == graph.identity else _OTHER_GRAPH
    record = run.record
    return Origin(
        source,
        found,
        run.format,
        len(run.tables) > 1,
        notice,
        decisions=run.decisions(name),
        types=ColumnConstraints(dict(record.types)).apply(found.table, Constraints()).types,
        min_confidence=record.min_confidence,
        one_class=record.one_class,
    )


def _in_upload(source: Source, name: str, graph: Graph) -> Origin | None:
    tables = {table.name: table for table in source.uploaded_tables()}
    if name not in tables:
        return None
    return Origin(source, tables[name], default_format(graph.vocabulary), len(tables) > 1)
