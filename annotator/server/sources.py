"""What there is to review: uploaded files and finished runs, each with one file of decisions.

Requests name a source by a hash, which is only ever compared with those of the folders found here.
"""

import hashlib
import json
import re
import shutil
import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.files import STATE, whole
from annotator.graph.interface import Graph
from annotator.review import Decisions, save_decisions
from annotator.review.content import column_names
from annotator.runs.decisions import DECISIONS, UPLOAD, UPLOADED, decisions_in
from annotator.runs.finished import RECORD
from annotator.runs.folder import Folder
from annotator.server.inheriting import inherited
from annotator.server.uploaded import read_upload
from annotator.tables.reading import Reading
from annotator.tables.table import Table

FORMAT = 2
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
        return _tables(self.folder, self.name, self.reading)


@lru_cache(2)
def _tables(folder: Path, name: str, reading: Reading) -> list[Table]:
    return read_upload((folder / UPLOADED).read_bytes(), name, reading)


class Sources:
    def __init__(self, uploads: Path, runs: Path | None) -> None:
        if runs and not runs.is_dir():
            raise AnnotatorError(f"{runs}: no such folder")
        self._uploads, self._runs = uploads, runs and runs.resolve()

    def all(self) -> list[ReviewSource]:
        """The newest first."""
        return sorted([*self.uploads(), *self._finished_runs()], key=lambda source: -source.written)

    def uploads(self) -> list[ReviewSource]:
        return [*filter(None, (self._upload(each.parent) for each in self._uploads.glob(f"[!.]*/{UPLOAD}")))]

    def find(self, id: str) -> ReviewSource:
        upload = self._upload(self._uploads / id) if re.fullmatch("[0-9a-f]{24}", id) else None
        if source := upload or next((run for run in self._finished_runs() if run.id == id), None):
            return source
        raise NotFound("there is no such upload or run")

    def add(self, content: bytes, filename: str, reading: Reading, graph: Graph) -> ReviewSource:
        """The same file again is the same source. A new one inherits the decisions that bear on it."""
        name = re.split(r"[/\\]", filename)[-1][-200:] or "table"
        folder = self._uploads / _hash(name.encode(errors="replace") + b"\0" + content)
        if folder.exists():
            return self.find(folder.name)
        tables = read_upload(content, name, reading)
        decisions = inherited(name, tables, self.uploads(), graph)
        with WRITING:
            if not folder.exists():
                with whole(folder) as scratch:
                    scratch.mkdir(mode=0o700)
                    (scratch / UPLOADED).write_bytes(content)
                    _record(scratch, name, reading, tables)
                    if decisions:
                        save_decisions(decisions, scratch / DECISIONS)
        return self.find(folder.name)

    def read_again(self, source: ReviewSource, reading: Reading) -> None:
        if source.is_run:
            raise AnnotatorError(f"{source.name}: is a run; annotate again to read its files otherwise")
        tables = replace(source, reading=reading).uploaded_tables()
        with WRITING:
            _record(source.folder, source.name, reading, tables)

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
            elif record["format"] != FORMAT:
                return None
            reading, columns = Reading(**record["reading"]), frozenset(record["columns"])
            return ReviewSource(folder.name, record["name"], folder, False, written, reading, columns)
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
                runs.append(ReviewSource(_hash(bytes(folder)), name, folder, True, record.stat().st_mtime))
        return runs


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _record(folder: Path, name: str, reading: Reading, tables: list[Table]) -> None:
    columns = sorted({column for table in tables for column in column_names(table.header)})
    with whole(folder / UPLOAD) as scratch:
        scratch.write_text(
            json.dumps({"format": FORMAT, "name": name, "reading": vars(reading), "columns": columns})
        )
