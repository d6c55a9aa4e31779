"""What users have stored must keep opening, so never make these files again: add a folder for a new format.

`index.zip` is the index of `graph.ttl`, and `run.zip` the run on `towns.csv` with `decisions.json`.
"""

import json
import shutil
from pathlib import Path

import pytest

import annotator
from annotator.graph.spec import GraphSpec
from annotator.pipeline.task import Constraints
from annotator.runs.checkpoints import FORMAT
from annotator.runs.decisions import decisions_for
from annotator.runs.finished import open_run
from annotator.tables.read import read_tables
from tests.runs.folders import ID, ONTOLOGY, contents

STORED = Path(__file__).parent / "format-1"
DECIDED = Constraints(
    {(1, 0): f"{ID}Ulm", (2, 1): None}, {0: f"{ONTOLOGY}City"}, {(0, 1): f"{ONTOLOGY}country"}, (0, 1)
)


def test_an_index_opens(tmp_path):
    shutil.unpack_archive(STORED / "index.zip", tmp_path)
    result = annotator.annotate(STORED / "towns.csv", tmp_path)
    assert result.cells["entity"].tolist() == [ID + name for name in ("Ulm", "Pisa", "Germany", "Italy")]
    assert result.relations["property"].tolist() == [f"{ONTOLOGY}country"]


def test_decisions_open(tmp_path):
    graph = annotator.open_graph(STORED / "graph.ttl", cache=tmp_path)
    (table,) = read_tables(STORED / "towns.csv")
    assert decisions_for(table, graph, [STORED / "decisions.json"]).fit(table, graph).constraints == DECIDED


def test_a_run_opens(tmp_path):
    shutil.unpack_archive(STORED / "run.zip", tmp_path)
    run = open_run(tmp_path)
    assert run.annotation("towns").cells["label"].to_list() == ["Ulm", "Pisa", "Germany", None]
    assert run.decisions("towns") == DECIDED


def test_a_run_is_redone_without_loss(tmp_path):
    shutil.unpack_archive(STORED / "run.zip", out := tmp_path / "out")
    (out / "cea.csv").write_text("edited by hand")
    graph = GraphSpec(STORED / "graph.ttl", cache=tmp_path / "cache")
    run = annotator.annotate_files(STORED / "towns.csv", graph, out)
    assert not run.problems and open_run(out).decisions("towns") == DECIDED
    assert len(run.warnings) == 1 and "moved to" in run.warnings[0]
    assert (out / "earlier-results/cea.csv").read_text() == "edited by hand"
    assert f"{ID}Ulm" in (out / "cea.csv").read_text()


@pytest.mark.parametrize("finished", [True, False])
def test_a_newer_run_is_refused_and_left_as_it_is(tmp_path, sample_index, finished):
    shutil.unpack_archive(STORED / "run.zip", tmp_path)
    for path in tmp_path.glob(".annotator/*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": FORMAT + 1}))
    if finished:
        with pytest.raises(annotator.AnnotatorError, match="is newer"):
            annotator.open_run(tmp_path)
    else:
        (tmp_path / ".annotator/run.json").unlink()
    before = contents(tmp_path)
    with pytest.raises(annotator.AnnotatorError, match="is newer"):
        annotator.annotate_files(STORED / "towns.csv", sample_index, tmp_path)
    assert contents(tmp_path) == before
