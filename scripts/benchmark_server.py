"""Time `annotator serve` over HTTP, with queries and rows from a folder of tables."""

import argparse
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import polars as pl
import psutil

from annotator.tables.read import read_tables
from annotator.tables.table import Table

CLIENTS, SECONDS, HUGE = 20, 60, 100_000


class Bench:
    def __init__(self, client: httpx.Client, server: psutil.Process, tables: list[Table]) -> None:
        self.client, self.server, self.tables = client, server, tables
        self.draw = random.Random(0)

    def call(self, method: str, path: str, **request: Any) -> Any:
        return self.client.request(method, path, **request).raise_for_status().json()

    def rows(self, least: int) -> list[tuple[str, ...]]:
        table = self.draw.choice([table for table in self.tables if table.height >= least])
        columns = (table.column(column).head(least) for column in range(table.width))
        return list(zip(*columns, strict=True))

    def reconcile(self, context: bool = False) -> None:
        queries = {
            str(number): {"query": name, "properties": [{"pid": "context", "v": other}] * context}
            for number, (name, other, *_) in enumerate(self.rows(10))
        }
        self.call("POST", "/reconcile", data={"queries": json.dumps(queries)})

    def annotate(self) -> None:
        self.call("POST", "/api/annotate", json={"rows": self.rows(100)})

    def search(self) -> None:
        self.call("GET", "/api/entities", params={"text": self.rows(10)[0][0][:6]})

    def time(self, name: str, action: Callable[[], object], repeats: int) -> None:
        seconds, used = [], sum(self.server.cpu_times()[:2])
        for _ in range(repeats):
            start = time.perf_counter()
            action()
            seconds.append(time.perf_counter() - start)
        cpu = (sum(self.server.cpu_times()[:2]) - used) / repeats
        median, slow = statistics.median(seconds), sorted(seconds)[int(0.95 * repeats)]
        print(f"{name:34} median {median * 1e3:6.0f} ms, 95% {slow * 1e3:6.0f} ms, CPU {cpu * 1e3:6.0f} ms")

    def megabytes(self) -> int:
        """Without the pages of the memory-mapped index, which the system may drop at any time."""
        memory = self.server.memory_info()
        return (memory.rss - getattr(memory, "shared", 0)) >> 20


def latency(bench: Bench) -> None:
    bench.annotate()  # compiles patterns
    bench.time("10 queries", bench.reconcile, 40)
    bench.time("10 queries with a context column", lambda: bench.reconcile(True), 40)
    bench.time("100-row table", bench.annotate, 20)
    bench.time("entity search", bench.search, 40)


def load(bench: Bench) -> None:
    end = time.monotonic() + SECONDS

    def keep_asking(number: int) -> tuple[int, int]:
        actions = itertools.cycle(
            [bench.reconcile, bench.search, lambda: bench.reconcile(True), bench.annotate]
        )
        sent = failed = 0
        for action in itertools.islice(actions, number, None):
            if time.monotonic() > end:
                break
            sent += 1
            try:
                action()
            except httpx.HTTPError:
                failed += 1
        return sent, failed

    with ThreadPoolExecutor(CLIENTS) as pool:
        counts, memory = pool.map(keep_asking, range(CLIENTS)), []
        for _ in range(SECONDS // 10):
            time.sleep(10)
            memory.append(bench.megabytes())
        sent, failed = map(sum, zip(*counts, strict=True))
    print(f"{CLIENTS} clients, {SECONDS} s: {sent:,} requests, {failed} errors; MB every 10 s: {memory}")


def review(bench: Bench) -> None:
    names = pl.concat(pl.DataFrame({"a": table.column(0), "b": table.column(1)}) for table in bench.tables)
    # With an id, no two rows are alike, and so each accepted link is a decision of its own.
    content = names.sample(HUGE, with_replacement=True, seed=0).with_row_index("order id", 1000).write_csv()
    table = {
        "source": bench.call("POST", "/api/sources", files={"file": ("huge.csv", content)})["id"],
        "table": "huge",
    }

    def get(path: str, **parameters: Any) -> Any:
        return bench.call("GET", f"/api/review{path}", params={**table, **parameters})

    def anywhere() -> int:
        return bench.draw.randrange(1, HUGE - 1000)

    def post(path: str, **content: Any) -> None:
        bench.call("POST", f"/api/review/{path}", params=table, json=content)

    def cell(**more: Any) -> None:
        post("decide", about="cell", row=anywhere(), column=1, **more)

    def time_saving(name: str, action: Callable[[], None], repeats: int) -> None:
        """The page asks for the new ranking after each decision, and does not wait for it."""
        saving, ranking = [], []
        for _ in range(repeats):
            start = time.perf_counter()
            action()
            saving.append(time.perf_counter() - start)
            get("")
            ranking.append(time.perf_counter() - start - saving[-1])
        saved = f"saved in {statistics.median(saving) * 1e3:4.0f} ms, at most {max(saving) * 1e3:4.0f} ms"
        print(f"{name:34} {saved}; ranked in {statistics.median(ranking) * 1e3:5.0f} ms")

    bench.time(f"open {HUGE:,} rows of 3 columns", lambda: get(""), 1)
    bench.time("fetch 100 rows", lambda: get("/rows", place=[*range(at := anywhere(), at + 100)]), 30)
    bench.time("inspect a cell", lambda: get("/cell", place=anywhere(), column=1), 30)
    bench.time("list the doubtful texts", lambda: get("/list", filter="texts"), 3)
    bench.time("find a text", lambda: get("/find", text="an"), 3)
    time_saving("decide a cell", cell, 10)
    time_saving("decide a text", lambda: cell(everywhere=True), 10)
    time_saving("accept all from 80%", lambda: post("decide", about="accepting", confidence=0.8), 1)
    print(f"{get('')['accepted']:,} links are accepted")
    time_saving("decide a cell after that", cell, 10)
    time_saving("decide a text after that", lambda: cell(everywhere=True), 10)
    time_saving("withdraw a cell after that", lambda: cell(reopen=True), 10)
    time_saving("undo", lambda: post("undo"), 5)
    print(f"{bench.megabytes()} MB")


@contextmanager
def served(graph: str) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    with tempfile.TemporaryDirectory() as uploads:
        command = [
            sys.executable,
            "-m",
            "annotator",
            "serve",
            "--graph",
            graph,
            "--port",
            "0",
            "--uploads",
            uploads,
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().split()[-1]
                with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                    yield client, psutil.Process(server.pid)
            finally:
                server.terminate()


def main() -> None:
    parts = {part.__name__: part for part in (latency, load, review)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("tables", type=Path, help="CSV files with names in their first column")
    parser.add_argument("--only", choices=list(parts))
    arguments = parser.parse_args()
    tables = [table for path in sorted(arguments.tables.glob("*.csv")) for table in read_tables(path)]
    for name in [arguments.only] if arguments.only else parts:
        with served(arguments.graph) as (client, server):
            parts[name](Bench(client, server, [table for table in tables if table.width > 1]))


if __name__ == "__main__":
    main()
