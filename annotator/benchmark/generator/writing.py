"""A set on disk: `tables/`, `targets/` and `gt/`."""

import csv
from pathlib import Path

import polars as pl

from annotator.benchmark.ancestors import write_relatives
from annotator.benchmark.generator.answers import cell_answers, cell_noise, column_answers, pair_answers
from annotator.benchmark.generator.cells import as_tables
from annotator.files import whole
from annotator.graph.index import Index
from annotator.semtab.formats import Format


def write_set(index: Index, cells: pl.DataFrame, folder: Path, format: Format) -> dict[str, int]:
    """Returns the number of each task's targets."""
    number = pl.col("table").rank("dense").cast(pl.String)
    cells = cells.with_columns(table="table" + number.str.zfill(len(str(cells["table"].n_unique()))))
    types = column_answers(index, cells)
    gold = {
        "cea": cell_answers(index, cells),
        "cta": types if format is Format.semtab2019 else types.drop("okay"),
        "cpa": pair_answers(index, cells),
    }
    with whole(folder.resolve()) as scratch:
        for name in ("tables", "targets", "gt"):
            (scratch / name).mkdir(parents=True)
        _write_tables(cells, scratch / "tables")
        for task, answers in gold.items():
            keys = format.keys(task)
            answers.select(keys).write_csv(scratch / "targets" / f"{task}.csv", include_header=False)
            answers.select(*keys, pl.exclude(keys)).write_csv(
                scratch / "gt" / f"{task}.csv", include_header=False
            )
        cell_noise(cells).write_csv(scratch / "gt" / "noise.csv")
        perfect = types["answers"].str.split(" ").explode().drop_nulls().unique()
        write_relatives(index.classes, perfect, scratch / "gt")
    return {task: answers.height for task, answers in gold.items()}


def _write_tables(cells: pl.DataFrame, folder: Path) -> None:
    for table, _ in as_tables(cells):
        rows = zip(*(table.column(position).to_list() for position in range(table.width)), strict=True)
        with (folder / f"{table.name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([table.header, *rows])
