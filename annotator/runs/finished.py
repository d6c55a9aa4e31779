"""A finished run, and opening one again."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import STATE
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.task import Constraints
from annotator.review import as_constraints
from annotator.runs.checkpoints import FORMAT, UNKNOWN, Entry, read_annotations, read_entries
from annotator.runs.folder import Folder, open_folder
from annotator.runs.outputs import Ledger, stage
from annotator.semtab.formats import Format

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
    required: list[int | str] = field(default_factory=list)  # the columns of --require
    model: str | None = None
    encoder: str | None = None
    job: dict[str, Any] | None = None  # its inputs and options, to repeat it; format 1 has none
    integer_ids: bool = False  # as `Index` has it
    of_list: bool = False  # the graph is a master list


class Run:
    """The tables of a finished run, with their annotations."""

    def __init__(self, folder: Folder, record: Record, entries: Sequence[Entry], resumed: int = 0) -> None:
        self.folder, self.record, self.entries = folder, record, entries
        self.resumed = resumed  # how many tables an earlier run had finished
        self.changes = ""  # a sentence on how the links differ from those of the run that this one replaced
        self.checkpoints = {table: entry.checkpoint for entry in entries for table in entry.tables}
        self._decisions = {table: each for entry in entries for table, each in entry.decisions.items()}
        self._read = lru_cache(2)(partial(read_annotations, folder))

    @property
    def tables(self) -> list[str]:
        return list(self.checkpoints)

    @property
    def decided_tables(self) -> list[str]:
        return list(self._decisions)

    @property
    def problems(self) -> list[str]:
        return self.record.problems

    @property
    def warnings(self) -> list[str]:
        return self.record.warnings

    @property
    def notes(self) -> list[str]:
        """What was guessed or left out in reading each table."""
        return [f"{table}: {note}" for entry in self.entries for table, note in entry.notes]

    @property
    def format(self) -> Format:
        return Format(self.record.submissions)

    def annotation(self, table: str) -> Annotation:
        if table not in self.checkpoints:
            raise AnnotatorError(f"{self.folder.location}: holds no table {table!r}")
        return self._read(self.checkpoints[table])[table]

    def decisions(self, table: str) -> Constraints:
        """What the run's decisions settled for this table."""
        return as_constraints(**self._decisions.get(table, {}))

    def write(self, name: str, content: bytes) -> str:
        """Add a file to the run's folder, and return its name there: the user's work is not overwritten."""
        ledger = Ledger(self.folder)
        if self.record.job is None and name not in ledger.names:
            ledger.add({name: UNKNOWN})
        return ledger.publish({name: stage(self.folder, name, [content])}).get(name, name)

    def __iter__(self) -> Iterator[Annotation]:
        return map(self.annotation, self.tables)


def save_record(run: Run) -> None:
    """This marks the run as finished. A checkpoint may also hold files that have been done again since."""
    checkpoints: dict[str, list[str]] = {}
    for entry in run.entries:
        checkpoints.setdefault(entry.checkpoint, []).append(entry.name)
    content = json.dumps(
        {"format": FORMAT, "checkpoints": checkpoints, "run": vars(run.record)}, default=list
    )
    run.folder.write(f"{STATE}/{RECORD}", content.encode())


def open_run(out: str | Path) -> Run:
    """The finished run in an output folder. It needs neither the input files nor the graph."""
    folder = open_folder(out)
    try:
        content = json.loads(folder.read(f"{STATE}/{RECORD}"))
        refuse_newer(out, content["format"], FORMAT)
        entries = []
        for checkpoint in content["checkpoints"]:
            listed = {entry.name: entry for entry in read_entries(folder, checkpoint)}
            names = listed if content["format"] == 1 else content["checkpoints"][checkpoint]
            entries += [listed[name] for name in names]
        return Run(folder, Record(**content["run"]), sorted(entries, key=lambda entry: entry.name))
    except (FileNotFoundError, NotADirectoryError):
        raise AnnotatorError(f"{out}: holds no finished run") from None
    except (ValueError, KeyError, TypeError) as error:
        raise AnnotatorError(f"{out}: the record of its run is damaged ({error})") from None
