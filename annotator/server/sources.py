"""What there is to review: uploaded files and finished runs, each with one file of decisions.

Requests name a source by a hash, which is only ever compared with those of the folders found here.
"""

import hashlib
import json
import re
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.files import STATE, whole
from annotator.pipeline.task import Constraints
from annotator.results.decisions import as_json, load_decisions
from annotator.runs.finished import RECORD
from annotator.server.limits import check_size
from annotator.tables.read import read_bytes
from annotator.tables.table import Table

FORMAT = 1
_UPLOAD, _CONTENT = "upload.json", "content"
_RUN = f"{STATE}/{RECORD}"
_WRITING = threading.Lock()


class NotFound(AnnotatorError):
    pass


def read_upload(content: bytes, filename: str) -> list[Table]:
    tables = read_bytes(content, filename)
    for table in tables:
        check_size(table.name, table.height, table.width)
    return tables


@dataclass(frozen=True)
class Source:
    id: str
    name: str
    folder: Path
    is_run: bool
    written: float  # when; a run that is made again is another source

    @property
    def decisions_file(self) -> Path:
        return self.folder / "decisions.json"

    def decisions(self) -> dict[str, Constraints]:
        return load_decisions(self.decisions_file) if self.decisions_file.exists() else {}

    def decide(self, table: str, constraints: Constraints | None) -> None:
        """None removes the table's entry."""
        with _WRITING:
            decisions = {**self.decisions(), table: constraints}
            tables = {name: as_json(each) for name, each in decisions.items() if each is not None}
            with whole(self.decisions_file) as scratch:
                scratch.write_text(json.dumps({"format": 1, "tables": tables}))

    def uploaded_tables(self) -> list[Table]:
        return read_upload((self.folder / _CONTENT).read_bytes(), self.name)


class Sources:
    def __init__(self, uploads: Path, runs: Path | None) -> None:
        if runs and not runs.is_dir():
            raise AnnotatorError(f"{runs}: no such folder")
        self._uploads, self._runs = uploads, runs and runs.resolve()

    def all(self) -> list[Source]:
        """The newest first."""
        found = [self._upload(record.parent) for record in self._uploads.glob(f"[!.]*/{_UPLOAD}")]
        return sorted([*filter(None, found), *self._finished_runs()], key=lambda source: -source.written)

    def find(self, id: str) -> Source:
        upload = self._upload(self._uploads / id) if re.fullmatch("[0-9a-f]{24}", id) else None
        if source := upload or next((run for run in self._finished_runs() if run.id == id), None):
            return source
        raise NotFound("there is no such upload or run")

    def add(self, content: bytes, filename: str) -> Source:
        """The same file again is the same source, with its decisions."""
        name = re.split(r"[/\\]", filename)[-1][-200:] or "table"
        read_upload(content, name)
        folder = self._uploads / _hash(name.encode(errors="replace") + b"\0" + content)
        with _WRITING:
            if not folder.exists():
                with whole(folder) as scratch:
                    scratch.mkdir(mode=0o700)
                    (scratch / _CONTENT).write_bytes(content)
                    (scratch / _UPLOAD).write_text(json.dumps({"format": FORMAT, "name": name}))
        return self.find(folder.name)

    def remove(self, source: Source) -> None:
        if source.is_run:
            raise AnnotatorError(f"{source.name}: is a run; only uploads can be removed here")
        with _WRITING:
            shutil.rmtree(source.folder)

    def _upload(self, folder: Path) -> Source | None:
        """None if it is gone, damaged, or of a later format."""
        try:
            record, written = json.loads((folder / _UPLOAD).read_bytes()), (folder / _UPLOAD).stat().st_mtime
            return (
                Source(folder.name, record["name"], folder, False, written)
                if record["format"] == FORMAT
                else None
            )
        except (FileNotFoundError, ValueError, KeyError):
            return None

    def _finished_runs(self) -> list[Source]:
        if not self._runs:
            return []
        runs = []
        for pattern in (_RUN, f"*/{_RUN}", f"*/*/{_RUN}"):
            for record in self._runs.glob(pattern):
                folder = record.parent.parent
                name = folder.name if folder == self._runs else folder.relative_to(self._runs).as_posix()
                runs.append(Source(_hash(bytes(folder)), name, folder, True, record.stat().st_mtime))
        return runs


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
