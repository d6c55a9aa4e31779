"""Finding and reading the CSV files of the three tasks: targets, gold and submissions."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from annotator.errors import AnnotatorError
from annotator.semtab.formats import KEYS, Format

Role = Literal["targets", "gt", "submission"]
_ROLE_WORDS = {"targets": {"target", "targets"}, "gt": {"gt", "gold"}, "submission": set()}


def words(name: str) -> set[str]:
    return set(re.findall("[a-z]+", name.lower()))


def subfolder(folder: Path, name: str) -> Path | None:
    return next((p for p in sorted(folder.iterdir()) if p.name.lower() == name and p.is_dir()), None)


def find_task_files(folder: Path, role: Role) -> dict[str, Path]:
    """The file of each task, in `folder` or in its subfolder named after the role. It may be one file."""
    if not folder.exists():
        raise AnnotatorError(f"{folder}: no such file or folder")
    if folder.is_file():
        files = [folder]
    else:
        foreign = {word for other, its in _ROLE_WORDS.items() if other != role for word in its}
        files = [
            path
            for path in sorted((subfolder(folder, role) or folder).iterdir())
            if re.fullmatch(r"[^.].*\.csv(\.gz)?", path.name.lower()) and not words(path.name) & foreign
        ]
    found = {task: path for task in KEYS if (path := _choose(files, task))}
    if not found and role == "gt" and len(lists := [path for path in files if order_in_header(path)]) == 1:
        found = {"cea": lists[0]}
    if not found:
        raise AnnotatorError(f"{folder}: no {role} file with CEA, CTA or CPA in its name")
    return found


def order_in_header(path: Path) -> Format | None:
    """The key order of a list of links that starts with `table,col,row,entity` or `table,row,col,entity`."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = re.findall("[a-z]+", file.readline(100).lower().replace("column", "col"))
    orders = {"table col row entity": Format.semtab2019, "table row col entity": Format.semtab2020}
    return orders.get(" ".join(header))


def _choose(files: list[Path], task: str) -> Path | None:
    exact = [path for path in files if path.name.lower().removesuffix(".gz") == f"{task}.csv"]
    matches = exact or [path for path in files if task in words(path.name)]
    if len(matches) > 1:
        names = " and ".join(path.name for path in matches[:2])
        raise AnnotatorError(f"{matches[0].parent}: {names} are both {task.upper()} files; keep one")
    return matches[0] if matches else None


def read_keyed(path: Path, keys: Sequence[str], values: Sequence[str] = ()) -> pl.DataFrame:
    """A table id, whole numbers and then text (null if absent). Skips a header line and empty lines."""
    table, *numbers = keys
    frame = _read_text(path, [*keys, *values, "surplus"]).with_row_index("line", offset=1)
    frame = frame.filter(pl.any_horizontal(pl.col(keys) != ""))
    if frame.height and all((frame[0, number] or "").strip()[:1].isalpha() for number in numbers):
        frame = frame.slice(1)
    frame = frame.with_columns(pl.col(numbers).str.strip_chars().cast(pl.Int64, strict=False))
    sound = pl.all_horizontal(pl.col(table) != "", pl.col(numbers) >= 0)
    if values:  # targets may be followed by anything, but an answer cut at a comma would score wrongly
        sound &= pl.col("surplus").fill_null("") == ""
    if (faulty := frame.filter(~sound.fill_null(False))).height:
        expected = ",".join([*keys, *values])
        raise AnnotatorError(f"{path}: line {faulty[0, 'line']} is not of the form {expected}")
    return frame.select(*keys, *values)


def _read_text(path: Path, columns: list[str]) -> pl.DataFrame:
    try:
        return pl.read_csv(
            path,
            has_header=False,
            schema=dict.fromkeys(columns, pl.String),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
            glob=False,
        )
    except (pl.exceptions.PolarsError, OSError) as error:
        raise AnnotatorError(f"{path}: not a readable CSV file ({str(error).splitlines()[0]})") from error
