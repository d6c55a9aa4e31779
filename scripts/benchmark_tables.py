"""Time reading, profiling and writing generated tables. Prints CPU seconds and the peak memory so far."""

import random
import resource
import time
from collections.abc import Iterator

import polars as pl

from annotator.pipeline.annotation import CELLS, Annotation
from annotator.results.sheets import to_csv
from annotator.results.workbook import to_xlsx
from annotator.tables.profile import profile
from annotator.tables.read import read_bytes
from annotator.tables.table import Table


def lines(rows: int, seed: int) -> Iterator[bytes]:
    pick = random.Random(seed).randrange
    yield b"name,town,born,height,income\n"
    for _ in range(rows):
        name = "".join(chr(97 + pick(26)) for _ in range(9)).title()
        born = f"{pick(1900, 2000)}-{pick(1, 13):02}-{pick(1, 29):02}"
        yield f'{name} Doe,Town {pick(999)},{born},{pick(150, 200) / 100},"{pick(10**6):,}"\n'.encode()


def linked(table: Table, columns: int) -> Annotation:
    """With a link for every cell of the first columns."""
    rows, text = table.rows.tolist() * columns, table.cells[: columns * table.height]
    places = [column for column in range(columns) for _ in range(table.height)]
    cells = pl.DataFrame(
        [rows, places, text, "http://example.org/" + text, text, [0.9] * len(rows)], CELLS, orient="col"
    )
    return Annotation(table, cells, *[pl.DataFrame()] * 3)


def measure(count: int, rows: int, form: str) -> None:
    files = [b"".join(lines(rows, seed)) for seed in range(count)]
    if form == "xlsx":
        files = [to_xlsx(linked(read_bytes(data, "table")[0], 0)) for data in files]
    start = time.process_time()
    tables = [table for data in files for table in read_bytes(data, "table")]
    read = time.process_time()
    profile(tables)
    profiled = time.process_time()
    annotations = [linked(table, 2) for table in tables]
    ready = time.process_time()
    for annotation in annotations:
        (to_xlsx if form == "xlsx" else to_csv)(annotation)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(
        f"{count:>5,} x {rows:>9,} rows, {form}: read {read - start:.4f} s, profile {profiled - read:.3f} s, "
        f"write {time.process_time() - ready:.3f} s, {peak} MB"
    )


if __name__ == "__main__":
    for shape in [(1, 20), (1, 20), (4500, 20), (1, 150_000)]:  # the first compiles patterns
        measure(*shape, "csv")
    measure(1, 50_000, "xlsx")
    measure(1, 1_000_000, "csv")
