"""Accuracy and cost of linking the same names to ever longer lists, drawn from a graph's labels."""

import argparse
import tempfile
from contextlib import chdir
from pathlib import Path
from random import Random

import polars as pl

from annotator.graph.local.folder import open_index
from scripts.data_sets import slice_index
from scripts.fitting.invented_names import mistyped
from scripts.measuring import ANNOTATOR, measure

_ROWS = 1000  # of each kind
_KINDS = ("typo", "reordered", "word added", "absent")


def written(kind: str, name: str, random: Random) -> str:
    first, *others = name.split()
    if kind == "reordered":
        return mistyped(random, " ".join([*others, first]))
    return mistyped(
        random, f"{name} {random.choice(['Ltd', 'old', 'main'])}" if kind == "word added" else name
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", type=int, nargs="+", help="the lists' lengths")
    parser.add_argument("--graph", type=Path, help="an index; default: that of the DBpedia slice")
    arguments, random = parser.parse_args(), Random(0)
    labels = open_index(arguments.graph or slice_index("dbpedia")).entities.label.all()
    labels = labels.unique(maintain_order=True).shuffle(0)
    listed = pl.DataFrame({"id": "e" + pl.int_range(len(labels), eager=True).cast(pl.String), "name": labels})
    plain = pl.col("name").str.contains(r"^\p{L}+( \p{L}+)+$")
    present = listed.head(min(arguments.entries)).filter(plain).sample(3 * _ROWS, shuffle=True, seed=0)
    absent = listed.slice(max(arguments.entries)).filter(plain).head(_ROWS)
    rows = pl.concat([present, absent.with_columns(id=None)], how="vertical_relaxed")
    rows = rows.with_columns(kind=pl.Series(_KINDS).gather(pl.int_range(len(rows), eager=True) // _ROWS))
    cells = [written(kind, name, random) for _, name, kind in rows.rows()]
    print(*(f"{each:>11}" for each in ("Names", *_KINDS, "Index s", "Link s", "Link MB")))
    for count in arguments.entries:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            listed.head(count).write_csv("list.csv")
            pl.DataFrame({"name": cells}).write_csv("table.csv")
            indexing = measure(*ANNOTATOR, "index", "list.csv", "--out", "index")
            linking = measure(*ANNOTATOR, "annotate", "table.csv", "--graph", "index", "--out", "out")
            found = pl.read_csv("out/annotated/table.csv", infer_schema=False)["name id"]
            right = rows.with_columns(right=found.eq_missing(rows["id"])).group_by(
                "kind", maintain_order=True
            )
            shares = (f"{each:.3f}" for each in right.agg(pl.mean("right"))["right"])
            costs = f"{indexing.seconds:.1f}", f"{linking.seconds:.1f}", f"{linking.megabytes:.0f}"
            names = f"{len(open_index(Path('index')).names.key):,}"
            print(*(f"{each:>11}" for each in (names, *shares, *costs)), flush=True)


if __name__ == "__main__":
    main()
