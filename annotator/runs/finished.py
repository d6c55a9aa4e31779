"""Closing a run, and opening a closed one again."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import STATE
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Constraints
from annotator.results.decisions import as_constraints
from annotator.runs.checkpoints import FORMAT, Entry, opened, read_annotations, read_entries
from annotator.runs.folder import Folder, open_folder
from annotator.semtab.formats import KEYS, Format

RECORD = "run.json"


@dataclass(frozen=True)
class Record:
    graph: str  # its identity
    vocabulary: str
    submissions: str  # their format
    problems: list[str]
    warnings: list[str]
    min_confidence: float | None
    types: list[tuple[int | str, str]]  # of --type: a column's header or number, and a class's IRI
    one_class: bool


class Run:
    """The tables of a finished run, with their annotations."""

    def __init__(self, folder: Folder, record: Record, entries: Sequence[Entry], resumed: int = 0) -> None:
        self.folder, self.record, self.entries = folder, record, entries
        self.resumed = resumed  # how many tables an earlier run had finished
        self._checkpoints = {table: entry.checkpoint for entry in entries for table in entry.tables}
        self._read = lru_cache(2)(partial(read_annotations, folder))

    @property
    def tables(self) -> list[str]:
        return list(self._checkpoints)

    @property
    def problems(self) -> list[str]:
        return self.record.problems

    @property
    def format(self) -> Format:
        return Format(self.record.submissions)

    def annotation(self, table: str) -> Annotation:
        if table not in self._checkpoints:
            raise AnnotatorError(f"{self.folder.location}: holds no table {table!r}")
        return self._read(self._checkpoints[table])[table]

    def decisions(self, table: str) -> Constraints:
        """What the run's decisions file settled for this table."""
        return as_constraints(**next((e.decisions[table] for e in self.entries if table in e.decisions), {}))

    def write(self, name: str, content: bytes) -> str:
        """Add a file to the run's folder, and return its name there."""
        self.folder.write(name, content)
        return name

    def __iter__(self) -> Iterator[Annotation]:
        return map(self.annotation, self.tables)


def close_run(run: Run) -> None:
    """Join the batches' submissions in the order of the tables' names, and mark the run as finished."""
    for task in KEYS:
        lines = lru_cache(2)(partial(_lines, run.folder, task))
        with run.folder.writing(f"{task}.csv") as file:
            for entry in run.entries:
                start, stop = entry.spans[task]
                file.write(lines(entry.checkpoint)[start:stop])
    checkpoints = sorted({entry.checkpoint for entry in run.entries})
    content = json.dumps({"format": FORMAT, "checkpoints": checkpoints, "run": vars(run.record)})
    run.folder.write(f"{STATE}/{RECORD}", content.encode())


def _lines(folder: Folder, task: str, checkpoint: str) -> bytes:
    with opened(folder, checkpoint) as archive:
        return archive.read(task)


def open_run(out: str | Path) -> Run:
    """The finished run in an output folder. It needs neither the input files nor the graph."""
    folder = open_folder(out)
    try:
        content = json.loads(folder.read(f"{STATE}/{RECORD}"))
        refuse_newer(out, content["format"], FORMAT)
        entries = [entry for name in content["checkpoints"] for entry in read_entries(folder, name)]
        return Run(folder, Record(**content["run"]), sorted(entries, key=lambda entry: entry.name))
    except (FileNotFoundError, NotADirectoryError):
        raise AnnotatorError(f"{out}: holds no finished run") from None
    except (ValueError, KeyError, TypeError) as error:
        raise AnnotatorError(f"{out}: the record of its run is damaged ({error})") from None
