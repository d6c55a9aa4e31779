"""What there is to review: uploaded files and finished runs, each with one file of decisions.

Requests name a source by a hash, which is only ever compared with those of the folders found here.
"""

import hashlib
import json
import re
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.files import STATE, whole
from annotator.graph.local.sources import is_named_as_graph
from annotator.graph.spec import GraphSpec
from annotator.review import Decisions, save_decisions
from annotator.review.content import column_names
from annotator.runs.decisions import DECISIONS, UPLOAD, UPLOADED, decisions_in
from annotator.runs.finished import RECORD
from annotator.runs.folder import Folder
from annotator.server.uploaded import read_upload
from annotator.tables.reading import Reading
from annotator.tables.table import Table

FORMAT = 3
DUPLICATES = "duplicates"  # in place of a reference's id
WRITING = threading.RLock()  # held from reading a source's files to writing them again
_RUN = f"{STATE}/{RECORD}"


class NotFound(AnnotatorError):
    pass


@dataclass(frozen=True)
class ReviewSource:
    id: str
    name: str
    folder: Path
    is_run: bool
    written: float  # when; a run that is made again is another source
    reading: Reading = Reading()  # noqa: RUF009 (frozen)
    columns: frozenset[str] = frozenset()  # the names of an upload's columns
    sheets: tuple[tuple[str, Reading], ...] = ()  # those that are read in a way of their own
    reference: str = ""  # the id of a kept reference
    graph: GraphSpec | None = None  # else the local files that it was linked to

    @property
    def seeks_duplicates(self) -> bool:
        return self.reference == DUPLICATES

    @property
    def decisions_file(self) -> Path:
        return self.folder / DECISIONS

    def decisions(self) -> Decisions:
        return decisions_in(Folder(str(self.folder)))

    def last_decided(self) -> int:
        """In nanoseconds; 0 if never."""
        try:
            return self.decisions_file.stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def uploaded_tables(self) -> list[Table]:
        return _tables(self.folder, self.name, self.reading, self.sheets)

    def reading_of(self, table: Table) -> Reading:
        return dict(self.sheets).get(_sheet(table), self.reading)


@lru_cache(2)
def _tables(
    folder: Path, name: str, reading: Reading, sheets: tuple[tuple[str, Reading], ...]
) -> list[Table]:
    content = (folder / UPLOADED).read_bytes()
    tables = read_upload(content, name, reading)
    for sheet, own in sheets:
        if not (found := [each for each in read_upload(content, name, own) if _sheet(each) == sheet]):
            raise AnnotatorError(f"{name}: the sheet {sheet} has nothing in row {own.header_row}")
        notes = tuple(
            note for note in found[0].notes if "sheets" not in note
        )  # as of the others, read so too
        tables = [replace(found[0], name=e.name, notes=notes) if _sheet(e) == sheet else e for e in tables]
    return tables


def _sheet(table: Table) -> str:
    """Of a workbook, or the member of an archive."""
    return (table.origin and table.origin.sheet) or table.name.partition("#")[2]


class Sources:
    def __init__(self, uploads: Path, runs: Path | None) -> None:
        if runs and not runs.is_dir():
            raise AnnotatorError(f"{runs}: no such folder")
        self._uploads, self._runs = uploads, runs and runs.resolve()

    def all(self) -> list[ReviewSource]:
        """The newest first."""
        return sorted([*self.uploads(), *self._finished_runs()], key=lambda source: -source.written)

    def uploads(self) -> list[ReviewSource]:
        """The newest first."""
        found = filter(None, (self._upload(each.parent) for each in self._uploads.glob(f"[!.]*/{UPLOAD}")))
        return sorted(found, key=lambda source: -source.written)

    def find(self, id: str) -> ReviewSource:
        upload = self._upload(self._uploads / id) if is_id(id) else None
        if source := upload or next((run for run in self._finished_runs() if run.id == id), None):
            return source
        raise NotFound("there is no such upload or run")

    def add(
        self,
        content: bytes,
        filename: str,
        reading: Reading,
        reference: str,
        graph: GraphSpec | None,
        inherit: Callable[[str, list[Table]], Decisions],
    ) -> ReviewSource:
        """The same file with the same reference is the same source."""
        name, graph = base_name(filename), graph and graph.absolute()
        if is_named_as_graph(name):
            raise AnnotatorError(f"{name}: is an ontology or graph, so it can be a reference, but no table")
        id = new_id(f"{name}/{reference or (graph and list(map(str, graph.names)))}", content)
        if not (folder := self._uploads / id).exists():
            decisions = inherit(name, tables := read_upload(content, name, reading))
            source = ReviewSource(id, name, folder, False, 0, reading, reference=reference, graph=graph)
            with WRITING:
                if not folder.exists():
                    with whole(folder) as scratch:
                        scratch.mkdir(mode=0o700)
                        (scratch / UPLOADED).write_bytes(content)
                        _record(scratch, source, tables)
                        if decisions != Decisions():
                            save_decisions(decisions, scratch / DECISIONS)
        return self.find(id)

    def read_again(self, source: ReviewSource, reading: Reading, table: str | None) -> ReviewSource:
        """In a workbook, the header is that of the table's own sheet."""
        if source.is_run:
            raise AnnotatorError(f"{source.name}: is a run, and keeps its tables as it read them")
        if sheet := next((_sheet(each) for each in source.uploaded_tables() if each.name == table), ""):
            sheets = tuple({**dict(source.sheets), sheet: replace(reading, hidden_sheets=True)}.items())
            source = replace(
                source, reading=replace(source.reading, hidden_sheets=reading.hidden_sheets), sheets=sheets
            )
        else:
            source = replace(source, reading=reading)
        tables = source.uploaded_tables()
        with WRITING:
            _record(source.folder, source, tables)
        return self.find(source.id)

    def remove(self, source: ReviewSource) -> None:
        if source.is_run:
            raise AnnotatorError(f"{source.name}: is a run; only uploads can be removed here")
        with WRITING:
            shutil.rmtree(source.folder)
        _tables.cache_clear()

    def _upload(self, folder: Path) -> ReviewSource | None:
        """None if it is gone, damaged, or of a later format."""
        try:
            record, written = json.loads((folder / UPLOAD).read_bytes()), (folder / UPLOAD).stat().st_mtime
            if record["format"] == 1:
                record |= {"reading": {"hidden_sheets": True}, "columns": []}  # as they were then read
            elif record["format"] > FORMAT:
                return None
            return ReviewSource(
                folder.name,
                record["name"],
                folder,
                False,
                written,
                Reading(**record["reading"]),
                frozenset(record["columns"]),
                tuple((sheet, Reading(**own)) for sheet, own in record.get("sheets", {}).items()),
                record.get("reference", ""),
                _spec(record.get("graph")),
            )
        except (FileNotFoundError, ValueError, KeyError, TypeError, AnnotatorError):
            return None

    def _finished_runs(self) -> list[ReviewSource]:
        if not self._runs:
            return []
        runs = []
        for pattern in (_RUN, f"*/{_RUN}", f"*/*/{_RUN}"):
            for record in self._runs.glob(pattern):
                folder = record.parent.parent
                name = folder.name if folder == self._runs else folder.relative_to(self._runs).as_posix()
                id, written = hashlib.sha256(bytes(folder)).hexdigest()[:24], record.stat().st_mtime
                runs.append(ReviewSource(id, name, folder, True, written, graph=_graph_of(record, written)))
        return runs


def base_name(filename: str) -> str:
    return re.split(r"[/\\]", filename)[-1][-200:] or "table"


def new_id(name: str, content: bytes) -> str:
    return hashlib.sha256(name.encode(errors="replace") + b"\0" + content).hexdigest()[:24]


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{24}", text))


def _spec(stored: dict[str, Any] | None) -> GraphSpec | None:
    """Whatever a record says, it names files: tables leave the machine only if the command says so."""
    if not stored:
        return None
    files: dict[str, Any] = {"name": Path(stored["name"]), "overlays": list(map(Path, stored["overlays"]))}
    return GraphSpec(**stored | files)


@lru_cache(1024)
def _graph_of(record: Path, written: float) -> GraphSpec | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return _spec(json.loads(record.read_bytes())["run"]["job"]["graph"])
    return None


def _record(folder: Path, source: ReviewSource, tables: list[Table]) -> None:
    record = {
        "format": FORMAT,
        "name": source.name,
        "reading": vars(source.reading),
        "sheets": {sheet: vars(reading) for sheet, reading in source.sheets},
        "columns": sorted({column for table in tables for column in column_names(table.header)}),
        "reference": source.reference,
        "graph": source.graph and source.graph.as_json(),
    }
    with whole(folder / UPLOAD) as scratch:
        scratch.write_text(json.dumps(record))
