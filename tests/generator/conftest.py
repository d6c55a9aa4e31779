import csv
from collections import defaultdict
from types import SimpleNamespace

import pytest

from annotator.graph.local.folder import build_index
from annotator.graph.opening import open_graph
from tests.generator.world import Facts, turtle


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generator")
    path, index = folder / "world.ttl", folder / "index"
    path.write_text(turtle(), encoding="utf-8")
    build_index([path], index)
    return SimpleNamespace(path=path, index=index, graph=open_graph(index), facts=Facts(path))


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def read_set(folder, row_first=False):
    """A generated set as plain dictionaries, with cells keyed by table, row and column."""

    def gold(task, keys):
        lines = rows_of(folder / "gt" / f"{task}.csv")
        assert [line[:keys] for line in lines] == rows_of(folder / "targets" / f"{task}.csv")
        return {(line[0], *map(int, line[1:keys])): [part.split() for part in line[keys:]] for line in lines}

    noise = defaultdict(set)
    for table, column, row, kind in rows_of(folder / "gt" / "noise.csv")[1:]:
        noise[table, int(row), int(column)].add(kind)
    return SimpleNamespace(
        tables={path.stem: rows_of(path) for path in sorted((folder / "tables").iterdir())},
        cea={(t, a, b) if row_first else (t, b, a): iris for (t, a, b), (iris,) in gold("cea", 3).items()},
        cta=gold("cta", 2),
        cpa={key: iris for key, (iris,) in gold("cpa", 3).items()},
        noise=noise,
    )
