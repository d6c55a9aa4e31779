import json

import polars as pl
import pytest

from annotator.benchmark.error_kinds import ErrorKind, sort_errors, wrong_cells
from annotator.benchmark.scoring import read_submission
from annotator.cli import main
from annotator.graph.local.folder import build_index, open_index
from annotator.semtab.gold import read_gold
from tests.benchmark.samples import DBO, DBR, TOWNS, write

LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
NAMES = ["Graz", "Lyon", "Köln", "Paris", "Paris,_Texas", "Lugdunum", "Ulm_(town)", "Bern", "Berne"]
GRAPH = "".join(f'<{DBR}{name}> {LABEL} "{name.replace("_", " ")}"@en .\n' for name in NAMES) + (
    f"<{DBR}Lugdunum> <{DBO}wikiPageRedirects> <{DBR}Lyon> .\n"
    f'<{DBR}Graz> <http://www.w3.org/2004/02/skos/core#altLabel> "Gradec"@en .\n'
    f"<{DBR}Berne> <{DBO}wikiPageDisambiguates> <{DBR}Bern> .\n"
)


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("graph"), {"graph.nt": GRAPH})
    build_index([folder / "graph.nt"], folder / "index")
    return folder / "index"


def iris(names):
    return [name if name == "NIL" else DBR + name for name in names.split()]


@pytest.mark.parametrize(
    ("truth", "answer", "candidates", "kind"),
    [
        ("Graz", "Graz", "Graz", None),
        ("Atlantis", "Graz", "Graz", ErrorKind.ABSENT_LINKED),
        ("Ulm_(ship)", "Ulm_(town)", "Ulm_(town)", ErrorKind.ABSENT_LINKED),
        ("NIL", "Graz", "Graz", ErrorKind.ABSENT_LINKED),
        ("Atlantis", "NIL", "", ErrorKind.ABSENT_UNLINKED),
        ("Graz", "Lyon", "Lyon", ErrorKind.NEVER_A_CANDIDATE),
        ("Graz", "", "", ErrorKind.NEVER_A_CANDIDATE),
        ("Paris_TX Paris,_Texas", "Paris", "Paris Paris,_Texas", ErrorKind.OUTRANKED),
        ("K%C3%B6ln", "", "Köln", ErrorKind.WITHHELD),
        ("K%C3%B6ln", "Köln", "Köln", ErrorKind.ENCODED),
        ("Graz", "Lyon", "Graz Lyon", ErrorKind.OVERRULED),
        ("Lugdunum", "Lyon", "Lyon", ErrorKind.GOLD_SUSPECT),
        ("Lugdunum", "Graz", "Graz", ErrorKind.ABSENT_LINKED),
        ("Lyons Lugdunum", "Lyon", "Lyon", ErrorKind.GOLD_SUSPECT),
        ("Gradec", "Graz", "Graz", ErrorKind.ABSENT_LINKED),
        ("Berne", "Bern", "Bern", ErrorKind.GOLD_SUSPECT),
        ("Ulm_(disambiguation)", "", "", ErrorKind.GOLD_SUSPECT),
    ],
)
def test_each_error_gets_its_kind(tmp_path, graph, truth, answer, candidates, kind):
    files = {
        f"{part}/cea.csv": f't,0,1,"{" ".join(iris(names))}"'
        for part, names in (("gt", truth), ("out", answer))
    }
    gold = read_gold(write(tmp_path, files))
    wrong = wrong_cells(read_submission(tmp_path / "out", gold.format), gold, lenient=False)
    cells = wrong.select(
        "table", "row", "column", text=pl.lit("x"), candidates=pl.lit(iris(candidates), pl.List(pl.String))
    )
    assert sort_errors(wrong, cells, open_index(graph), gold)["kind"].to_list() == ([kind] if kind else [])


@pytest.fixture
def command(tmp_path, graph):
    files = {
        "gt/cea.csv": TOWNS["gt/cea.csv"] + f"towns,0,9,{DBR}Bern\ntowns,1,0,{DBR}Bern\n",
        "out/cea.csv": f"towns,0,2,{DBR}Lyon\ntowns,0,3,{DBR}Paris\ntowns,0,4,{DBR}Paris\n",
    }
    write(tmp_path, TOWNS | files)
    return ["evaluate", str(tmp_path / "out"), "--gold", str(tmp_path), "--graph", str(graph)]


def test_evaluate_counts_and_lists_the_errors(tmp_path, command, capsys):
    command += ["--errors", str(tmp_path / "errors.csv")]
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["cea"]["errors"][ErrorKind.WITHHELD] == {
        "cells": 1,
        "share": 0.2,
    }
    assert main(command) == 0
    assert ErrorKind.WITHHELD in capsys.readouterr().out
    assert pl.read_csv(tmp_path / "errors.csv").select("text", "kind", "gold_rank").rows() == [
        ("Graz", ErrorKind.WITHHELD, 1),
        ("Köln", ErrorKind.OVERRULED, 1),
        ("Atlantis", ErrorKind.ABSENT_LINKED, None),
        (None, ErrorKind.NO_SUCH_CELL, None),
        ("country", ErrorKind.NEVER_A_CANDIDATE, None),
    ]


def test_the_listing_never_replaces_an_input(tmp_path, command):
    assert main([*command, "--errors", str(tmp_path / "tables/towns.csv")]) == 1
    assert (tmp_path / "tables/towns.csv").read_text() == TOWNS["tables/towns.csv"]


def test_a_flawless_submission_has_no_errors(tmp_path, command, capsys):
    write(tmp_path, {f"{part}/cea.csv": f"towns,0,2,{DBR}Lyon\n" for part in ("gt", "out")})
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["cea"]["errors"] == {}


def test_an_error_deep_in_a_long_table_is_ranked(tmp_path, command, capsys):
    table = "town\n" + "Lyon\n" * 701 + "Graz\n" + "Lyon\n" * 300
    gold = f"towns,0,702,{DBR}Graz\ntowns,0,900,{DBR}Lyon\n"
    write(
        tmp_path, {"tables/towns.csv": table, "gt/cea.csv": gold, "out/cea.csv": f"towns,0,900,{DBR}Lyon\n"}
    )
    assert main([*command, "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["cea"]["errors"]) == [ErrorKind.WITHHELD]
