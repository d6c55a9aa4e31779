"""What a finished batch leaves in the output folder.

`NAME.json` lists the batch's files and is written first, so that no output is ever unaccounted for.
`NAME.zip` holds its tables, annotations and submission lines, and is written last: the batch is then done.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import STATE
from annotator.pipeline.annotation import Annotation
from annotator.results.submissions import stack
from annotator.runs.folder import Folder
from annotator.tables.table import Table

FORMAT = 1
_FRAMES = ("cells", "columns", "relations", "rivals")
_HASHED_AT_ONCE = 100_000  # cells


@dataclass(slots=True)
class Entry:
    """What became of one input file."""

    name: str
    settings: str  # a hash of all else that bears on its results
    content: str = ""  # a hash of its tables
    checkpoint: str = ""  # empty if nothing came of it
    tables: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # written for it under annotated/
    problems: list[str] = field(default_factory=list)
    overruled: list[int | str] = field(default_factory=list)  # the columns of --type and --link that it has
    decisions: dict[str, Any] = field(default_factory=dict)  # those of --decisions, by table, as JSON
    cells: int = 0
    linked: int = 0
    spans: dict[str, list[int]] = field(default_factory=dict)  # where its lines are in each submission


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=_as_json).encode()).hexdigest()[:32]


def _as_json(value: Any) -> str:
    return hashlib.sha256(value.tobytes() if isinstance(value, np.ndarray) else value).hexdigest()


def content_digest(tables: Sequence[Table]) -> str:
    """Of what was read, not of the file's date, so that a copy is the same and any edit a change."""
    parts: list[Any] = []
    for table in tables:
        starts = range(0, len(table.cells), _HASHED_AT_ONCE)
        cells = [digest(table.cells.slice(start, _HASHED_AT_ONCE).to_list()) for start in starts]
        parts += [table.name, table.header, table.header_row, table.rows, cells]
    return digest(*parts)


def write_entries(folder: Folder, entries: Sequence[Entry]) -> None:
    records = [{name: getattr(entry, name) for name in Entry.__slots__} for entry in entries]
    content = json.dumps({"format": FORMAT, "entries": records})
    folder.write(f"{STATE}/{entries[0].checkpoint}.json", content.encode())


def read_entries(folder: Folder, checkpoint: str) -> list[Entry]:
    """Raises ValueError if the list is damaged."""
    try:
        content = json.loads(folder.read(f"{STATE}/{checkpoint}.json"))
        refuse_newer(folder.location, content["format"], FORMAT)
        return [Entry(**record) for record in content["entries"]]
    except (KeyError, TypeError) as error:
        raise ValueError(error) from None


def write_results(
    folder: Folder, checkpoint: str, annotations: Sequence[Annotation], submissions: Mapping[str, bytes]
) -> None:
    with folder.writing(f"{STATE}/{checkpoint}.zip") as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in chain(submissions.items(), _members(annotations)):
            archive.writestr(zipfile.ZipInfo(name), content)  # without a date


def _members(annotations: Sequence[Annotation]) -> Iterator[tuple[str, bytes]]:
    tables = [each.table for each in annotations]
    yield "tables", json.dumps([[t.name, t.header, t.header_row, t.height] for t in tables]).encode()
    yield "text", _encode(pl.concat([table.cells for table in tables], rechunk=True).to_frame("text"))
    yield "rows", _encode(pl.DataFrame({"row": np.concatenate([table.rows for table in tables])}))
    for name in _FRAMES:
        yield name, _encode(stack([getattr(each, name) for each in annotations]))


def _encode(frame: pl.DataFrame) -> bytes:
    frame.write_ipc_stream(out := io.BytesIO(), compression="lz4", compat_level=pl.CompatLevel.oldest())
    return out.getvalue()


@contextmanager
def opened(folder: Folder, checkpoint: str) -> Iterator[zipfile.ZipFile]:
    name = f"{STATE}/{checkpoint}.zip"
    try:
        with folder.reading(name) as file, zipfile.ZipFile(file) as archive:
            yield archive
    except zipfile.BadZipFile:
        raise AnnotatorError(f"{folder.location}/{name}: is damaged; delete it and annotate again") from None


def read_annotations(folder: Folder, checkpoint: str) -> dict[str, Annotation]:
    with opened(folder, checkpoint) as archive:
        shapes = json.loads(archive.read("tables"))
        text, rows, *frames = (pl.read_ipc_stream(archive.read(name)) for name in ("text", "rows", *_FRAMES))
    bounds = [np.searchsorted(frame["table"].to_numpy(), range(len(shapes) + 1)).tolist() for frame in frames]
    frames = [frame.drop("table") for frame in frames]
    annotations, cells_before, rows_before = {}, 0, 0
    for at, (name, header, header_row, height) in enumerate(shapes):
        cells = text["text"].slice(cells_before, height * len(header))
        table = Table(name, header, cells, rows["row"].slice(rows_before, height).to_numpy(), header_row)
        parts = (frame[ends[at] : ends[at + 1]] for frame, ends in zip(frames, bounds, strict=True))
        annotations[name] = Annotation(table, *parts)
        cells_before, rows_before = cells_before + len(cells), rows_before + height
    return annotations
