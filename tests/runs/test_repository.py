"""The Makefile, from a copy of the checkout."""

import shutil
import sys

import pyoxigraph
import pytest

from tests.benchmark.mirror import dbpedia_dump, semtab2019, serve
from tests.runs.folders import ID, ONTOLOGY, copy_checkout, rows, run


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path)


def make(checkout, *arguments, **environment):
    return run(
        checkout, "make", "--no-print-directory", f"PYTHON={sys.executable}", *arguments, **environment
    )


def as_dbpedia(text):
    return text.replace(ID, "http://dbpedia.org/resource/").replace(ONTOLOGY, "http://dbpedia.org/ontology/")


def test_make_annotate_and_make_benchmark_run_on_the_sample(checkout):
    assert "CEA" in make(checkout, "annotate", GRAPH="ignored, since it is not on the command line")
    assert rows(checkout / "out" / "sample" / "annotated" / "cities.csv")[2][1] == ID + "Paris_Texas"
    name, cells, cea, *_ = make(checkout, "benchmark", "OPTIONS=--repeat 1").splitlines()[-1].split()
    assert (name, cells) == ("sample", "70") and float(cea) > 0.9


def test_make_annotate_fetches_and_indexes_a_round_once(checkout, sample, tmp_path):
    published = shutil.copytree(sample, tmp_path / "round")
    for path in (published / "gt").iterdir():
        path.write_text(as_dbpedia(path.read_text()))
    lines = [as_dbpedia(f"{quad.triple} .\n") for quad in pyoxigraph.parse(path=sample / "graph.ttl")]
    ontology = "".join(line for line in lines if line.startswith("<http://dbpedia.org/ontology/"))
    facts = "".join(line for line in lines if line.startswith("<http://dbpedia.org/resource/"))
    with serve(semtab2019({3: published}) | dbpedia_dump(ontology, mappingbased_objects=facts)) as mirror:
        printed = make(checkout, "annotate", "ROUND=3", **mirror.environment)
        requests = len(mirror.requests)
        again = make(checkout, "annotate", "ROUND=3", **mirror.environment)
        assert len(mirror.requests) == requests and "Indexed" in printed and "Indexed" not in again
    cea = next(line for line in printed.splitlines() if line.startswith("out/round3"))
    assert float(cea.split()[3]) > 0.9
