"""Time reading and profiling on generated CSV files. Prints CPU seconds and the peak memory so far."""

import random
import resource
import time
from collections.abc import Iterator

from annotator.tables.profile import profile
from annotator.tables.read import read_bytes


def lines(rows: int, seed: int) -> Iterator[bytes]:
    pick = random.Random(seed).randrange
    yield b"name,town,born,height,income\n"
    for _ in range(rows):
        name = "".join(chr(97 + pick(26)) for _ in range(9)).title()
        born = f"{pick(1900, 2000)}-{pick(1, 13):02}-{pick(1, 29):02}"
        yield f'{name} Doe,Town {pick(999)},{born},{pick(150, 200) / 100},"{pick(10**6):,}"\n'.encode()


def measure(count: int, rows: int) -> None:
    files = [b"".join(lines(rows, seed)) for seed in range(count)]
    start = time.process_time()
    tables = [table for data in files for table in read_bytes(data, "table.csv")]
    read = time.process_time()
    profile(tables)
    end = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{count:>4} x {rows:>9,} rows: read {read - start:.4f} s, profile {end - read:.3f} s, {peak} MB")


if __name__ == "__main__":
    for shape in [(1, 20), (1, 20), (400, 100), (1, 100_000), (1, 1_000_000)]:  # the first compiles patterns
        measure(*shape)
