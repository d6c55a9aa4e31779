"""The Makefile and the installed package, each from a copy of the checkout."""

import os
import shutil
import subprocess
import sys

import pyoxigraph
import pytest

from tests.benchmark.mirror import dbpedia_dump, semtab2019, serve
from tests.runs.folders import CHECKOUT, ID, ONTOLOGY, rows

PARTS = "annotator scripts data/sample caches/README.md Makefile MANIFEST.in README.md LICENSE *.cfg *.toml"


@pytest.fixture
def checkout(tmp_path):
    for part in (path.relative_to(CHECKOUT) for each in PARTS.split() for path in CHECKOUT.glob(each)):
        (copy := tmp_path / "checkout" / part).parent.mkdir(parents=True, exist_ok=True)
        if (CHECKOUT / part).is_dir():
            shutil.copytree(CHECKOUT / part, copy, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(CHECKOUT / part, copy)
    return tmp_path / "checkout"


def run(folder, *command, **environment):
    """An outer `make test` must not pass its variables on."""
    environment = os.environ | {"MAKEFLAGS": ""} | environment
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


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


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_annotates_when_installed_elsewhere(origin, checkout, sample, tmp_path):
    if origin == "wheel":  # by way of the source distribution
        run(checkout, sys.executable, "-m", "build", "--no-isolation")
        (package,) = checkout.glob("dist/*.whl")
    else:
        git = [
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.org",
            "-c",
            "commit.gpgsign=false",
        ]
        for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            run(checkout, *git, *step)
        package = f"git+{checkout.as_uri()}"
    offline = [
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-compile",
        "--disable-pip-version-check",
    ]
    run(tmp_path, sys.executable, "-m", "pip", "install", *offline, "--target", "site", package)
    shutil.rmtree(checkout)
    command = [
        "site/bin/annotator",
        "annotate",
        sample / "tables" / "cities.csv",
        "--graph",
        sample / "graph.ttl",
    ]
    run(tmp_path, *command, "--out", "out", PYTHONPATH="site", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert rows(tmp_path / "out" / "cea.csv")[1] == ["cities", "0", "2", ID + "Paris_Texas"]
    assert (
        sys.platform != "linux" or (tmp_path / "cache" / "annotator").is_dir()
    )  # the checkout's code uses caches/
