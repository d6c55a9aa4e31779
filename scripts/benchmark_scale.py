"""Time and memory of `annotator annotate` on very small, very large and oddly shaped inputs.

The tables are drawn from the graph: the two ends of its commonest link, and a value of the first.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from annotator.graph.index import QUALIFIER, Index
from annotator.graph.opening import open_graph
from scripts.measuring import ANNOTATOR, measure

_TARGET_ROWS = 100  # in each table of the cases with targets
_REPEATS_IF_SHORT, _SHORT_SECONDS = 4, 2


class Maker:
    """Each case writes its input to a folder, and returns a description of it."""

    def __init__(self, index: Index, scale: float) -> None:
        self.index, self.scale, self.random = index, scale, np.random.default_rng(0)
        uses = np.bincount(index.outgoing.property)
        uses[QUALIFIER] = 0
        self.links = np.flatnonzero(index.outgoing.property == uses.argmax())

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def rows(self, count: int) -> pl.DataFrame:
        """A row comes twice only once all have come."""
        links = np.resize(self.random.choice(self.links, min(count, len(self.links)), replace=False), count)
        subjects = np.searchsorted(self.index.outgoing.offsets, links, "right") - 1
        literals, labels = self.index.literals, self.index.entities.label
        values = np.where(literals.counts(subjects), literals.offsets[subjects].astype(np.int64), -1)
        objects = self.index.outgoing.entity[links].astype(np.int64)
        return pl.DataFrame(
            {
                "name": labels.take(subjects),
                "related": labels.take(objects),
                "value": literals.text.take(values),
            }
        )

    def one_table(self, table: pl.DataFrame, folder: Path) -> str:
        table.write_csv(folder / "tables" / "table.csv")
        return f"{table.height:,} x {table.width}"

    def tall(self, rows: int, folder: Path) -> str:
        return self.one_table(self.rows(rows), folder)

    def wide(self, folder: Path) -> str:
        parts = [self.rows(50).select(pl.all().name.suffix(f" {n}")) for n in range(self.scaled(333))]
        return self.one_table(pl.concat(parts, how="horizontal"), folder)

    def long_cells(self, folder: Path) -> str:
        count = self.scaled(2_000)
        names = self.rows(count * 500).select(pl.col("name").reshape((count, 500)).arr.join(" "))
        return self.one_table(self.rows(count).with_columns(notes=names["name"]), folder)

    def all_distinct(self, folder: Path) -> str:
        """Each name is new: the first word of one label, and the rest of another."""
        first, rest = (self.rows(self.scaled(200_000))["name"] for _ in range(2))
        names = first.str.replace(" .*", "") + " " + rest.str.replace(r"^\S+ ", "")
        return self.one_table(names.unique(maintain_order=True).to_frame(), folder)

    def all_equal(self, folder: Path) -> str:
        return self.one_table(self.rows(1)[np.zeros(self.scaled(200_000), np.int64)], folder)

    def files(self, count: int, rows: int, folder: Path) -> str:
        for number, table in enumerate(self.rows(count * rows).iter_slices(rows)):
            table.write_csv(folder / "tables" / f"{number}.csv")
        return f"{count:,} files of {rows} x 3"

    def targets(self, cells: int, folder: Path) -> str:
        count = self.scaled(cells // (2 * _TARGET_ROWS))
        keys = np.indices((count, 2, _TARGET_ROWS)).reshape(3, -1).T + np.array([0, 0, 1])
        (folder / "targets").mkdir()
        pl.DataFrame(keys).write_csv(folder / "targets" / "cea.csv", include_header=False)
        self.files(count, _TARGET_ROWS, folder)
        return f"{len(keys):,} target cells"

    def cases(self) -> dict[str, Callable[[Path], str]]:
        return {
            "20-rows": partial(self.tall, 20),
            "100k-rows": partial(self.tall, self.scaled(100_000)),
            "million-rows": partial(self.tall, self.scaled(1_000_000)),
            "400k-targets": partial(self.targets, 400_000),
            "4m-targets": partial(self.targets, 4_000_000),
            "tiny-files": partial(self.files, self.scaled(50_000), 3),
            "wide": self.wide,
            "long-cells": self.long_cells,
            "all-distinct": self.all_distinct,
            "all-equal": self.all_equal,
        }


def report(name: str, description: str, command: Callable[[int], list[str | Path]]) -> None:
    costs = [measure(*ANNOTATOR, *command(0))]
    if costs[0].seconds < _SHORT_SECONDS:
        costs += [measure(*ANNOTATOR, *command(turn + 1)) for turn in range(_REPEATS_IF_SHORT)]
    peak = max(cost.megabytes for cost in costs)
    memory = f"{peak:,.0f}" if peak else "-"  # too short to be sampled
    print(
        f"{name:<14}{description:<28}{min(costs).seconds:>9.2f}{min(costs).cpu_seconds:>9.2f}{memory:>9}",
        flush=True,
    )


def annotation(folder: Path, graph: str, turn: int) -> list[str | Path]:
    targets = ["--targets", str(folder), "--format", "semtab2019"] if (folder / "targets").exists() else []
    return ["annotate", folder / "tables", "--graph", graph, "--out", folder / f"out{turn}", *targets]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="default: all")
    parser.add_argument("--graph", required=True, help="an index folder or an RDF file")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the large cases, as in 0.01")
    arguments = parser.parse_args()
    index = open_graph(Path(arguments.graph)).whole
    assert index is not None
    names = list(Maker(index, arguments.scale).cases())
    if not set(arguments.cases) <= set(names):
        parser.error(f"the cases are {', '.join(names)}")
    print(f"{'Case':<14}{'Input':<28}{'Seconds':>9}{'CPU s':>9}{'Peak MB':>9}  (beyond the index)")
    report("help", "", lambda _: ["--help"])
    for name in arguments.cases or names:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "tables").mkdir()
            description = Maker(index, arguments.scale).cases()[name](folder)
            report(name, description, partial(annotation, folder, arguments.graph))


if __name__ == "__main__":
    main()
