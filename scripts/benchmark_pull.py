"""Compare indexes pulled from a real Virtuoso with whole local indexes of the same graphs, on loopback.

The endpoint gives 10,000 rows at most, and every tenth request times out. `--work` is shared with
`benchmark_remote`, and keeps the loaded graphs.
"""

import argparse
import importlib
import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from annotator.graph.index import Index
from annotator.graph.local.building import class_iris
from annotator.graph.local.folder import build_index, open_index
from scripts.benchmark_remote import ROOT, SHARED, annotator, dumps, rows_of, stand_ins, virtuoso, write_rows

CLASSES = {"dbpedia": ["Museum", "Company", "Film"], "wikidata": ["Q33506", "Q11424", "Q5"]}
LARGE = {"dbpedia": ["ArchitecturalStructure"], "wikidata": []}  # only for their number of requests
LANGUAGES = {"dbpedia": "en", "wikidata": "en,fr,es,de"}  # of the names in the whole index, and so in tables
KILLED = ("Museum", "Q11424")
_REAL = ("t2dv2", "limaye")

pulls: Any = importlib.import_module("tests.remote.pulls")


def real_tables(kind: str, folder: Path) -> bool:
    """Copy the published tables whose linked column is of this class, and say if there are any."""
    keys: dict[str, list[list[str]]] = {"targets": [], "gt": []}
    for source in (SHARED / "benchmarks" / name for name in _REAL):
        about = {
            (table, column)
            for table, column, *classes in rows_of(source / "gt" / "cta.csv")
            if set(" ".join(classes).split()) & set(class_iris(kind))
        }
        for part, rows in keys.items():
            rows += [key for key in rows_of(source / part / "cea.csv") if (key[0], key[1]) in about]
        for table in {table for table, _ in about}:
            (folder / "tables").mkdir(parents=True, exist_ok=True)
            (folder / "tables" / f"{table}.csv").write_bytes(
                (source / "tables" / f"{table}.csv").read_bytes()
            )
    for part, rows in keys.items():
        write_rows(folder / part / "cea.csv", rows)
    return bool(keys["gt"])


def drop_outsiders(gold: Path, pulled: Path, whole: Path) -> None:
    """Leave out the cells whose entity the graph has, but under another class or none."""
    part, graph = open_index(pulled), open_index(whole)

    def holds(index: Index, key: list[str]) -> bool:
        return bool((index.find_iris(pl.Series(key[3].split())) >= 0).any())

    write_rows(gold, [key for key in rows_of(gold) if holds(part, key) or not holds(graph, key)])


def compare(tables: Path, pulled: Path, whole: Path) -> str:
    def scores(graph: Path) -> Any:
        out = tables / f"out-{graph.name}"
        annotator(
            "annotate",
            tables / "tables",
            "--targets",
            tables / "targets",
            "--graph",
            graph,
            "--out",
            out,
            "--jobs=1",
        )
        return json.loads(annotator("evaluate", out, "--gold", tables / "gt", "--json"))

    ours, theirs = scores(pulled), scores(whole)
    tasks = [task for task in ("cea", "cpa") if task in ours]
    return f"{len(rows_of(tables / 'gt' / 'cea.csv')):,} cells, " + ", ".join(
        f"{task.upper()} F1 {ours[task]['f1']:.3f} pulled and {theirs[task]['f1']:.3f} whole"
        for task in tasks
    )


def measure(name: str, kind: str, server: Any, whole: Path, folder: Path) -> Iterator[str]:
    def pull(out: Path, killed_at: int | None = None) -> int:
        arguments = [name, f"--class={kind}", f"--{name}-sparql-url={server.url}", f"--out={out}"]
        arguments += [f"--languages={LANGUAGES[name]}", f"--cache={folder / 'cache'}"]
        return int(pulls.run_apart(arguments, server, 10, killed_at))

    started = time.monotonic()
    requests = pull(pulled := folder / "pulled")
    yield f"{requests} requests, {time.monotonic() - started:.0f} s; {open_index(pulled).notes[0]}"
    if kind in KILLED:
        sent = [pull(folder / "resumed", at) for at in (requests // 3, requests // 3, None)]
        same = pulls.contents(folder / "resumed") == pulls.contents(pulled)
        yield f"killed twice, {sent} requests; same bytes: {same}"
    if kind in CLASSES[name]:
        pulls.generate_about(class_iris(kind), whole, folder / "generated")
        yield f"generated tables: {compare(folder / 'generated', pulled, whole)}"
        if name == "dbpedia" and real_tables(kind, folder / "real"):
            yield f"real tables: {compare(folder / 'real', pulled, whole)}"
            drop_outsiders(folder / "real" / "gt" / "cea.csv", pulled, whole)
            yield f"the same, less entities outside the class: {compare(folder / 'real', pulled, whole)}"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "caches" / "benchmark-remote")
    parser.add_argument("--indexes", type=Path, help="holds ready indexes named dbpedia and wikidata")
    parser.add_argument("--keep", type=Path, help="a new folder for the pulled indexes and the tables")
    arguments = parser.parse_args(argv)
    work = arguments.work.resolve()
    graphs = {name: dumps(name, work) for name in CLASSES}
    with (
        tempfile.TemporaryDirectory() as scratch,
        virtuoso(work / "virtuoso", graphs, buffers=200_000) as urls,
    ):
        for name, url in urls.items():
            if not (whole := (arguments.indexes or work / "indexes").resolve() / name).exists():
                build_index(graphs[name], whole)
            with stand_ins.serving(stand_ins.relay(url)) as server:
                for kind in CLASSES[name] + LARGE[name]:
                    folder = Path(arguments.keep or scratch).resolve() / kind
                    for finding in measure(name, kind, server, whole, folder):
                        print(f"{name} {kind}: {finding}", flush=True)


if __name__ == "__main__":
    main()
