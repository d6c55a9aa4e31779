import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from annotator.benchmark.scoring import read_submission, score
from annotator.cli import main
from annotator.graph.opening import open_graph
from annotator.pipeline.baseline import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.semtab.gold import read_gold
from annotator.tables.table import Targets, from_rows
from tests.generator.conftest import read_set
from tests.generator.test_gold import check_cells, check_columns, check_pairs
from tests.generator.world import ONTOLOGY, RDFS
from tests.remote.virtuoso import virtuoso


def generate(graph, out, *options):
    return main(["generate", "--graph", str(graph), "--out", str(out), *options])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_a_seed_gives_the_same_bytes_in_another_process(world, tmp_path):
    options = ["--noise=0.3", "--max-f1=0.95", "--tables=10"]
    command = [sys.executable, "-m", "annotator", "generate", f"--graph={world.index}", *options]
    subprocess.run(
        [*command, f"--out={tmp_path}/a"], check=True, env=os.environ | {"POLARS_MAX_THREADS": "3"}
    )
    generate(world.index, tmp_path / "b", *options)
    generate(world.index, tmp_path / "c", *options, "--seed=1")
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")


@pytest.mark.parametrize(("format", "rules"), [("semtab2019", "2019"), ("semtab2020", "2020+")])
def test_a_set_can_be_annotated_and_scored(world, tmp_path, format, rules):
    made, out = tmp_path / "set", tmp_path / "out"
    generate(world.index, made, "--no-filter", "--tables=8", "--initials=0", f"--format={format}")
    options = [f"--graph={world.index}", f"--targets={made}", f"--format={format}", "--jobs=1"]
    assert main(["annotate", str(made / "tables"), f"--out={out}", *options]) == 0
    gold = read_gold(made)
    scores = score(read_submission(out, gold.format), gold)
    assert (gold.format, gold.rules.name) == (format, rules)
    assert scores["cea"]["f1"] > 0.9 and scores["cpa"]["f1"] > 0.9


def test_the_filter_keeps_hard_tables_and_drops_easy_rows(world, tmp_path):
    generate(world.index, tmp_path, "--max-f1=0.8", "--qualifiers=1")
    made = read_set(tmp_path)
    assert len(made.tables) > 1
    for name, (header, *rows) in made.tables.items():
        gold = {(row, column): iris for (table, row, column), iris in made.cea.items() if table == name}
        task = Task(from_rows(name, header, rows), Targets(np.array(list(gold))))
        cells = annotate_tasks([task], world.graph, Options())[0].cells.select("row", "column", "entity")
        wrong = [row for row, column, iri in cells.iter_rows() if iri not in gold[row, column]]
        assert len(wrong) > 0.2 * len(gold)
        assert len(rows) == 3 or len(set(wrong)) == len(rows)


def test_the_baseline_looks_again_within_the_five_commonest_types(tmp_path):
    towns = ["Quillhaven", "Ostmoor", "Varn"]
    lines = [f"@prefix : <{ONTOLOGY}> . @prefix rdfs: <{RDFS}> .", ":Varn :ruler :King ."]
    lines += [f":Level{n} rdfs:subClassOf :Level{n + 1} ." for n in range(4)]
    lines += [f':{name} a :Level0 ; rdfs:label "{name}" .' for name in [*towns, "Mercer"]]
    (tmp_path / "g.ttl").write_text("\n".join([*lines, ':King a :Person ; rdfs:label "Mercer" .']))
    tasks = [Task(from_rows("t", ["name"], [[name] for name in ["Mercer", *rest]])) for rest in (towns, [])]
    among_towns, alone = annotate_tasks(
        tasks, open_graph(tmp_path / "g.ttl", cache=tmp_path / "c"), Options()
    )
    assert among_towns.cells["entity"][0] == ONTOLOGY + "Mercer"
    assert among_towns.columns["type"][0] == ONTOLOGY + "Level0"
    assert alone.cells["entity"][0] == ONTOLOGY + "King"


def test_an_easy_graph_is_written_unfiltered_unless_a_threshold_was_asked_for(world, tmp_path, capsys):
    assert generate(world.index, tmp_path / "a", "--initials=0", "--tables=3") == 0
    assert "written unfiltered" in capsys.readouterr().err and len(read_set(tmp_path / "a").tables) == 3
    assert generate(world.index, tmp_path / "b", "--initials=0", "--max-f1=0.4") == 1
    assert "raise --max-f1" in capsys.readouterr().err and not (tmp_path / "b").exists()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--typos=30", "--typos must be from 0 to 1"),
        ("--noise=nan", "--noise must be from 0 to 1"),
        ("--max-rows=2", "--max-rows must be at least --min-rows, which is 5"),
        ("--tables=0", "--tables must be at least 1"),
        ("--seed=-1", "--seed must be at least 0"),
        ("--min-rows=150", "no class of the graph has 150 named instances"),
    ],
)
def test_impossible_settings_are_refused(world, tmp_path, capsys, option, cause):
    assert generate(world.index, tmp_path / "set", option) == 1
    assert cause in capsys.readouterr().err and not any(tmp_path.iterdir())


def test_a_folder_in_use_is_left_alone(world, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert generate(world.index, tmp_path) == 1
    assert "not an empty folder" in capsys.readouterr().err and len(contents(tmp_path)) == 1


def test_a_set_from_a_real_endpoint(world, tmp_path, monkeypatch):
    if not shutil.which("virtuoso-t") and os.environ.get("CI") != "true":
        pytest.skip("Virtuoso is not installed")
    monkeypatch.setattr("annotator.graph.remote.graph.SMALL", 0)  # sample it, as a large one would be
    with virtuoso(tmp_path / "server", {"world": [world.path]}) as endpoints:
        for name in "ab":
            options = ["--no-filter", "--noise=0.2", "--tables=6", "--rate=60000"]
            assert generate(endpoints["world"], tmp_path / name, *options, f"--cache={tmp_path}/c{name}") == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    made = read_set(tmp_path / "a")
    assert len(made.tables) == 6
    for check in (check_cells, check_columns, check_pairs):
        check(made, world.facts)


def test_profile_counts_instances_and_properties(world, capsys):
    assert main(["profile", f"--graph={world.index}", "--json"]) == 0
    classes = {its["label"]: its for its in json.loads(capsys.readouterr().out)}
    assert (classes["Person"]["instances"], classes["Place"]["instances"]) == (60, 46)
    used = {
        its["label"]: (its["instances"], its["datatype"], its["range"])
        for its in classes["Place"]["properties"]
    }
    assert used == {
        "area": (40, "number", None),
        "founded": (40, "date", None),
        "population": (40, "number", None),
        "region": (40, "entity", ONTOLOGY + "Region"),
    }
    assert main(["profile", f"--graph={world.index}", "--class=town"]) == 0
    assert capsys.readouterr().out.split()[:2] == ["40", "Town"]


def test_ancestors_are_written_beside_the_gold_and_never_over_others(world, tmp_path, capsys):
    (tmp_path / "cta.csv").write_text(f"t,0,{ONTOLOGY}Town {ONTOLOGY}Place\nt,1,{ONTOLOGY}Unheard\n")
    command = ["ancestors", str(tmp_path), f"--graph={world.index}"]
    assert main(command) == 0
    assert "lacks 1 of them" in capsys.readouterr().out
    gold = read_gold(tmp_path)
    up, down = gold.ancestors[ONTOLOGY + "Town"], gold.descendants[ONTOLOGY + "Place"]
    assert up == {ONTOLOGY + "Settlement": 1, ONTOLOGY + "Place": 2, ONTOLOGY + "Dwelling": 2}
    assert down == {
        ONTOLOGY + name: n for name, n in {"Settlement": 1, "Region": 1, "Town": 2, "Dwelling": 2}.items()
    }
    assert main(command) == 1


def test_the_baseline_is_a_method_of_annotate_and_never_resumes_the_other(world, tmp_path, capsys):
    made, out = tmp_path / "set", tmp_path / "out"
    generate(world.index, made, "--no-filter", "--tables=8")
    command = ["annotate", str(made / "tables"), f"--graph={world.index}", f"--out={out}", "--jobs=1"]
    gold, f1 = read_gold(made), {}
    for method in ("full", "lookup"):
        assert main([*command, f"--targets={made}", f"--method={method}"]) == 0
        f1[method] = score(read_submission(out, gold.format), gold)["cea"]["f1"]
    assert 0.3 < f1["lookup"] < f1["full"]
    assert main([*command, "--method=lookup", "--write=csv,xlsx,jsonl"]) == 0
    assert main([*command, "--method=lookup", "--link=0"]) == 1
    assert "names alone" in capsys.readouterr().err
