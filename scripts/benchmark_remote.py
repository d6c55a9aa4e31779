"""Compare remote graphs with a local index of the same data, on loopback.

A real Virtuoso holds the graphs in ../shared, and the tests' stand-ins search them. The first run
loads both, which takes some minutes; `--work` keeps them. Replies are never kept between runs.
"""

import argparse
import bz2
import csv
import gzip
import importlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
TABLES = 20
SETS = {"dbpedia": "t2dv2", "wikidata": "toughtables-wd"}
_NEVER_WHOLE = "import annotator.graph.remote.graph as remote; remote.SMALL = 0"

sys.path.insert(0, str(ROOT))
stand_ins: Any = importlib.import_module("tests.remote.stand_ins")
virtuoso: Any = importlib.import_module("tests.remote.virtuoso").virtuoso


def annotator(*arguments: object, first: str = "pass") -> str:
    code = f"{first}; from annotator.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def rows_of(path: Path) -> list[list[str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def write_rows(path: Path, rows: list[list[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def user_cases(scratch: Path) -> None:
    cases = SHARED / "user-cases"

    def annotate(out: str, graph: object, cache: str, first: str = "pass") -> dict[str, bytes]:
        places = [
            "--out",
            scratch / out,
            "--cache",
            scratch / cache,
            "--jobs",
            1,
        ]  # `first` reaches no worker
        annotator("annotate", cases / "tables", "--graph", graph, *places, first=first)
        return {task: (scratch / out / f"{task}.csv").read_bytes() for task in ("cea", "cta", "cpa")}

    local = set(annotate("local", cases / "graph.ttl", "index")["cea"].splitlines())
    ways = {"read whole": "pass", "searched": _NEVER_WHOLE}
    with virtuoso(scratch / "virtuoso", {"cases": [cases / "graph.ttl"]}) as endpoints:
        files = {way: annotate(way, endpoints["cases"], f"{way} cache", first) for way, first in ways.items()}
    for way, first in ways.items():
        remote = set(files[way]["cea"].splitlines())
        same = annotate(f"{way} again", endpoints["cases"], f"{way} cache", first) == files[way]
        print(
            f"user cases, endpoint {way}: {len(local & remote)} links equal, of {len(local)} local and "
            f"{len(remote)} remote; same files with the server stopped: {same}"
        )


def subset(source: Path, folder: Path, last_row: int) -> int:
    """Copy a seeded choice of tables with their CEA files. Returns how many distinct cells hold a letter."""
    tables = sorted((source / "tables").glob("*.csv"))
    chosen = random.Random(0).sample(tables, min(TABLES, len(tables)))
    grids = {path.stem: rows_of(path)[: last_row + 1] for path in chosen}
    for name, grid in grids.items():
        write_rows(folder / "tables" / f"{name}.csv", grid)
    row = 2 if source.name == "t2dv2" else 1  # its place in a key
    for part in ("targets", "gt"):
        keys = rows_of(next((source / part).glob("cea.*")))
        write_rows(
            folder / part / "cea.csv", [key for key in keys if key[0] in grids and int(key[row]) <= last_row]
        )
    cells = {cell for grid in grids.values() for line in grid[1:] for cell in line}
    return sum(any(map(str.isalpha, cell)) for cell in cells)


def dumps(name: str, work: Path) -> list[Path]:
    folder = work / "dumps" / name
    if not folder.exists():
        folder.mkdir(parents=True)
        for path in [
            *(SHARED / "graphs" / name).glob("*.ttl.bz2"),
            *(SHARED / "graphs" / name).glob("*.nt.bz2"),
        ]:
            with bz2.open(path) as packed, (folder / path.stem).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    return sorted(folder.iterdir())


@contextmanager
def services(work: Path) -> Iterator[Mapping[str, Any]]:
    """The four services. The endpoints stand behind relays, which count their requests."""
    graphs = {name: dumps(name, work) for name in SETS}
    for folder in ("lookup", "api"):
        (work / folder).mkdir(exist_ok=True)
    with ExitStack() as stack:
        endpoints = stack.enter_context(virtuoso(work / "virtuoso", graphs, buffers=200_000))
        answerers = {
            "lookup": stand_ins.Lookup(lambda: stand_ins.triples_in(*graphs["dbpedia"]), work / "lookup"),
            "wikidata-api": stand_ins.WikidataApi(stand_ins.triples_in(*graphs["wikidata"]), work / "api"),
            **{f"{name}-sparql": stand_ins.relay(url) for name, url in endpoints.items()},
        }
        yield {name: stack.enter_context(stand_ins.serving(answer)) for name, answer in answerers.items()}


def live_graph(
    name: str, local: Path, work: Path, servers: Mapping[str, Any], scratch: Path, rows: int
) -> None:
    cells = subset(SHARED / "benchmarks" / SETS[name], scratch, rows)

    def score(out: str, graph: object, *options: str) -> float:
        data = [scratch / "tables", "--targets", scratch / "targets"]
        annotator("annotate", *data, "--graph", graph, "--out", scratch / out, *options)
        return float(
            json.loads(annotator("evaluate", scratch / out, "--gold", scratch / "gt", "--json"))["cea"]["f1"]
        )

    before = Counter({service: len(server.requests) for service, server in servers.items()})
    addresses = [f"--{service}-url={server.url}" for service, server in servers.items()]
    started = time.monotonic()
    remote = score("remote", name, f"--cache={scratch / 'cache'}", *addresses)
    seconds = time.monotonic() - started
    sent = Counter({service: len(server.requests) for service, server in servers.items()}) - before
    print(
        f"{SETS[name]}: CEA F1 {remote:.3f} remote ({seconds:.0f} s), "
        f"{score('local', local, f'--cache={work}'):.3f} local; "
        f"{sent.total() / cells:.2f} requests for each of {cells} distinct cells {dict(sent)}",
        flush=True,
    )


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "caches" / "benchmark-remote")
    parser.add_argument("--indexes", type=Path, help="holds ready indexes named dbpedia and wikidata")
    parser.add_argument("--only", choices=["user-cases", *SETS])
    parser.add_argument("--rows", type=int, default=10**9, help="keep only so many rows of each table")
    arguments = parser.parse_args(argv)
    work = arguments.work.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only in (None, "user-cases"):
            user_cases(Path(scratch))
        if names := [name for name in SETS if arguments.only in (None, name)]:
            with services(work) as servers:
                for name in names:
                    local = (arguments.indexes or work / "dumps").resolve() / name
                    live_graph(name, local, work, servers, Path(scratch) / name, arguments.rows)


if __name__ == "__main__":
    main()
