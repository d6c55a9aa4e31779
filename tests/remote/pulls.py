"""What the tests and the benchmark of pulling share."""

import dataclasses
import itertools
import json
import subprocess
import sys
from pathlib import Path

from annotator.benchmark.generator.run import generate
from annotator.benchmark.generator.settings import Bounds, GeneratorSettings, Noise
from annotator.graph.interface import LocalGraph
from annotator.graph.local.folder import open_index


def timeouts(every):
    """A server's `fault`: a timeout as Virtuoso, Blazegraph and QLever report one, in turn."""

    def half(reply):
        body = json.loads(reply[2])
        del body["results"]["bindings"][:-1:2]
        return 200, {"X-SQL-State": "S1TAT"}, json.dumps(body).encode()

    kinds = [half, lambda reply: (200, {}, reply[2][:-50]), lambda _: (429, {}, b"Operation timed out.")]
    faults = itertools.cycle([step for kind in kinds for step in (*[None] * (every - 1), kind)])
    return lambda reply: (fault := next(faults)) and fault(reply)


def run_apart(arguments, server, every, killed_at=None):
    """Run `annotator index` in a process of its own amid timeouts, and return its number of requests."""
    timeout, before = timeouts(every), len(server.requests)

    def fault(reply):
        if len(server.requests) - before == killed_at:
            process.kill()
        return timeout(reply)

    server.fault = fault
    command = [sys.executable, "-m", "annotator", "index", *map(str, arguments)]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[2], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        said = process.communicate()[1]
    assert bool(process.returncode) == bool(killed_at), said
    return len(server.requests) - before


def generate_about(iris, whole, folder):
    """Noisy tables whose rows are drawn from these classes of the whole index."""
    index = open_index(whole)
    others = ~index.classes.iri.all().is_in(iris).to_numpy()  # the generator passes over general classes
    index = dataclasses.replace(index, classes=dataclasses.replace(index.classes, general=others))
    settings = GeneratorSettings(
        Bounds(tables=40, min_columns=2, max_rows=100, min_fill=0.01), Noise.at(0.15), max_f1=None
    )
    generate(LocalGraph(index), folder, settings)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
