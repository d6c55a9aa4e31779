"""`reviews.zip` has an upload and a run of `towns.csv`, each with the same decisions from the page."""

import shutil
from pathlib import Path

import pytest

from annotator.api import annotate_files
from annotator.pipeline.task import Constraints
from annotator.runs.decisions import open_decisions
from annotator.runs.finished import open_run
from annotator.tables.read import read_bytes
from tests.runs.folders import ID, ONTOLOGY
from tests.server.running import Reviewing, serving

MOVED = "City,Country\nTokyo,Japan\nPisa,Italy\nUlm,Germany\n"
DECIDED = Constraints({(3, 0): f"{ID}Pisa", (2, 1): None}, {0: f"{ONTOLOGY}City"}, {(0, 1): None})


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "format-1" / "reviews.zip", tmp_path)
    return tmp_path


def test_an_upload_and_a_run_open_with_their_decisions(stored, sample_index):
    with serving(sample_index, stored / "uploads", "--runs", stored / "runs") as client:
        for name in ("towns.csv", "towns"):
            review = Reviewing.of_run(client, name, "towns")
            overview = review.get().json()
            assert (review.entities(0)[0], review.entities(1)[1], overview["unfit"]) == ("Pisa", "", [])
            assert overview["columns"][0]["decided"]
            assert [(each["property"], each["decided"]) for each in overview["relations"]] == [(None, True)]
            assert review.decide(about="cell", row=2, column=0, entity=None)["counts"]["decided"] == 3
        assert Reviewing.upload(client, "towns", MOVED).entities() == ["Tokyo", "", "Pisa"]


def test_a_runs_decisions_follow_their_rows_in_its_next_run(stored, sample_index):
    (stored / "towns.csv").write_text(MOVED)
    annotate_files(stored / "towns.csv", sample_index, stored / "runs/towns", jobs=1)
    assert open_run(stored / "runs/towns").decisions("towns") == DECIDED


def test_downloaded_decisions_find_their_upload(stored, sample_graph, monkeypatch):
    monkeypatch.setattr("annotator.runs.decisions.default_uploads", lambda: stored / "uploads")
    saved = shutil.copy(next(stored.glob("uploads/*/decisions.json")), stored / "saved.json")
    (table,) = read_bytes(MOVED.encode(), "towns.csv")
    assert open_decisions(saved).fit(table, sample_graph).constraints == DECIDED
