"""What a finished batch leaves in the output folder.

`NAME.json` lists the batch's files and is written first, so that no output is ever unaccounted for.
`NAME.zip` holds its tables, annotations and submission lines, and is written last: the batch is then done.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import ANNOTATED, STATE
from annotator.pipeline.annotation import Annotation
from annotator.results.submissions import stack
from annotator.runs.folder import Folder
from annotator.tables.table import Origin, Table

FORMAT = 2
CHUNKS = f"{STATE}/chunks"  # the finished chunks of a large table that is not finished itself
UNKNOWN = ""  # format 1 kept no checksums
_FRAMES = ("cells", "columns", "relations", "rivals", "listed", "broader", "judged")
_SURE_IN_FORMAT_1 = 0.8  # it did not say which relations were guessed


@dataclass(slots=True)
class Entry:
    """What became of one input file."""

    name: str
    settings: str  # a hash of all else that bears on its results
    content: str = ""  # a hash of its bytes, not its date, so that a copy is the same and any edit a change
    checkpoint: str = ""  # empty if nothing came of it
    tables: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # written for it, with their checksums
    problems: list[str] = field(default_factory=list)
    overruled: list[int | str] = field(default_factory=list)  # which columns named by options it has
    decisions: dict[str, Any] = field(default_factory=dict)  # those that applied, by table, as JSON
    cells: int = 0
    linked: int = 0
    unlinked: int = 0  # of the cells that are not empty
    broader: int = 0
    terms: int = 0  # its classes and relations
    guarded: int = 0  # cells of CSV output that were given an apostrophe
    right: float = 0  # the expected number of right links
    findings: list[dict[str, Any]] = field(default_factory=list)  # of its tables
    notes: list[list[str]] = field(default_factory=list)  # a table's name, and a note on how it was read
    outcomes: list[Any] = field(default_factory=list)  # of fitting the decisions to its tables
    spans: dict[str, list[int]] = field(default_factory=dict)  # where its lines are in each submission


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=_as_json).encode()).hexdigest()[:32]


def _as_json(value: Any) -> str:
    return hashlib.sha256(value.tobytes() if isinstance(value, np.ndarray) else value).hexdigest()


def write_entries(folder: Folder, entries: Sequence[Entry]) -> None:
    records = [{name: getattr(entry, name) for name in Entry.__slots__} for entry in entries]
    content = json.dumps({"format": FORMAT, "entries": records})
    folder.write(f"{STATE}/{entries[0].checkpoint}.json", content.encode())


def read_entries(folder: Folder, checkpoint: str) -> list[Entry]:
    """Raises ValueError if the list is damaged."""
    try:
        content = json.loads(folder.read(f"{STATE}/{checkpoint}.json"))
        refuse_newer(folder.location, content["format"], FORMAT)
        if content["format"] == 1:
            for record in content["entries"]:
                record["files"] = {f"{ANNOTATED}/{name}": UNKNOWN for name in record["files"]}
        for record in content["entries"]:
            record.pop("name_columns", None)  # of release 0.2.0
        return [Entry(**record) for record in content["entries"]]
    except (KeyError, TypeError) as error:
        raise ValueError(error) from None


def write_results(
    folder: Folder, checkpoint: str, annotations: Sequence[Annotation], submissions: Mapping[str, bytes]
) -> None:
    tables = _table_members([each.table for each in annotations])
    _write(
        folder, f"{STATE}/{checkpoint}.zip", chain(submissions.items(), tables, _frame_members(annotations))
    )


def write_chunk(folder: Folder, key: str, annotation: Annotation) -> None:
    _write(folder, f"{CHUNKS}/{key}.zip", ((name, _encode(getattr(annotation, name))) for name in _FRAMES))


def read_chunk(folder: Folder, key: str, table: Table) -> Annotation:
    with _opened(folder, f"{CHUNKS}/{key}.zip") as archive:
        return Annotation(table, *(pl.read_ipc_stream(archive.read(name)) for name in _FRAMES))


def _write(folder: Folder, name: str, members: Iterable[tuple[str, bytes]]) -> None:
    with folder.writing(name) as file, zipfile.ZipFile(file, "w") as archive:
        for member, content in members:
            archive.writestr(zipfile.ZipInfo(member), content)  # without a date


def _table_members(tables: Sequence[Table]) -> Iterator[tuple[str, bytes]]:
    contents: dict[bytes, int] = {}  # the sheets of a workbook share theirs
    shapes = []
    for table in tables:
        origin = table.origin and vars(table.origin) | {
            "content": contents.setdefault(table.origin.content, len(contents))
        }
        shapes.append([table.name, table.header, table.header_row, table.height, table.notes, origin])
    yield "tables", json.dumps(shapes).encode()
    yield "files", _encode(pl.DataFrame({"content": list(contents)}, {"content": pl.Binary}))
    yield "text", _encode(pl.concat([table.cells for table in tables], rechunk=True).to_frame("text"))
    yield "rows", _encode(pl.DataFrame({"row": np.concatenate([table.rows for table in tables])}))


def _frame_members(annotations: Sequence[Annotation]) -> Iterator[tuple[str, bytes]]:
    for name in _FRAMES:
        frames = [getattr(each, name) for each in annotations]
        yield name, _encode(stack(frames if any(frame.height for frame in frames) else frames[:1]))


def _encode(frame: pl.DataFrame) -> bytes:
    frame.write_ipc_stream(out := io.BytesIO(), compression="lz4", compat_level=pl.CompatLevel.oldest())
    return out.getvalue()


def opened(folder: Folder, checkpoint: str) -> AbstractContextManager[zipfile.ZipFile]:
    return _opened(folder, f"{STATE}/{checkpoint}.zip")


@contextmanager
def _opened(folder: Folder, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with folder.reading(name) as file, zipfile.ZipFile(file) as archive:
            yield archive
    except zipfile.BadZipFile:
        raise AnnotatorError(f"{folder.location}/{name}: is damaged; delete it and annotate again") from None


def is_whole(folder: Folder, checkpoint: str) -> bool:
    try:
        with opened(folder, checkpoint) as archive:
            return archive.testzip() is None
    except (AnnotatorError, FileNotFoundError):
        return False


def read_annotations(folder: Folder, checkpoint: str) -> dict[str, Annotation]:
    with opened(folder, checkpoint) as archive:
        tables = list(_read_tables(archive))
        stored = [name for name in _FRAMES if name in archive.namelist()]
        frames = {name: pl.read_ipc_stream(archive.read(name)) for name in stored}
    if "guessed" not in frames["relations"].columns:
        frames["relations"] = frames["relations"].with_columns(
            guessed=pl.col("confidence") < _SURE_IN_FORMAT_1
        )
    numbers = range(len(tables) + 1)
    starts = {
        name: np.searchsorted(frame["table"].to_numpy(), numbers).tolist() for name, frame in frames.items()
    }
    frames = {name: frame.drop("table") for name, frame in frames.items()}
    return {
        table.name: Annotation(
            table, *(frame[starts[name][at] : starts[name][at + 1]] for name, frame in frames.items())
        )
        for at, table in enumerate(tables)
    }


def _read_tables(archive: zipfile.ZipFile) -> Iterator[Table]:
    def series(member: str) -> pl.Series:
        return pl.read_ipc_stream(archive.read(member)).to_series()

    text, rows = series("text"), series("rows").to_numpy()
    contents = series("files").to_list() if "files" in archive.namelist() else []
    cells_before = rows_before = 0
    for name, header, header_row, height, *since_format_2 in json.loads(archive.read("tables")):
        notes, origin = since_format_2 or ((), None)
        if origin:
            origin.pop("hidden_sheets", None)  # of release 0.2.0
            origin = Origin(**origin | {"content": contents[origin["content"]]})
        cells = text.slice(cells_before, height * len(header))
        yield Table(
            name, header, cells, rows[rows_before : rows_before + height], header_row, origin, (*notes,)
        )
        cells_before, rows_before = cells_before + len(cells), rows_before + height
