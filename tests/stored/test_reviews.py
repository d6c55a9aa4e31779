"""Each `reviews.zip` has an upload and a run of one table, with the same decisions from the page."""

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


ORDERS = "Town,Order,Vendor,Sum\nFife,A5,Vale Optics,50\n,A6,the forge,1\n,A2,Harrow Mills,20\n"


@pytest.fixture
def second(tmp_path):
    """Format 2, with the list `firms.csv`."""
    shutil.unpack_archive(Path(__file__).parent / "format-2" / "reviews.zip", tmp_path)
    return tmp_path


def test_an_upload_and_a_run_of_format_2_open_whole(second):
    with serving(second / "firms.csv", second / "uploads", "--runs", second / "runs") as client:
        for name in ("orders.csv", "orders"):
            review = Reviewing.of_run(client, name, "orders")
            overview = review.get().json()
            assert [review.entities(1)[place] for place in (1, 3, 4)] == ["F2", "F4", ""]
            assert (overview["counts"]["decided"], overview["unfit"]) == (3, [])
            assert overview["columns"][1]["decided"]
            assert (2, None, True) in [
                (e["object"], e["property"], e.get("decided")) for e in overview["relations"]
            ]
            assert review.decide(about="cell", row=1, column=1, entity=None)["counts"]["decided"] == 4
        assert "Vendor city" in review.get("/download", form="csv").text
        assert Reviewing.upload(client, "later", ORDERS).entities(2) == ["", "F4", "F2"]


def test_a_run_of_format_2_knows_what_its_ids_meant(second):
    (second / "orders.csv").write_text(ORDERS)
    listed = second / "firms.csv"
    listed.write_text(listed.read_text().replace("F4", "F9").replace("F3", "F4"))
    run = annotate_files(second / "orders.csv", listed, second / "runs/orders", jobs=1)
    assert open_run(second / "runs/orders").decisions("orders").cells == {
        (1, 2): None,
        (2, 2): "F9",
        (3, 2): "F2",
    }
    assert not [line for line in run.warnings if line.startswith("orders:")]
    assert "10.50" not in (second / "runs/orders/decisions.json").read_text()


def test_an_upload_of_format_3_opens_with_its_reference_and_settings(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "format-3" / "reviews.zip", tmp_path)
    with serving(None, tmp_path / "uploads") as client:
        review = Reviewing.of_run(client, "orders.csv", "orders")
        overview = review.get().json()
        assert [review.cell(place, 1)["decided"] for place in range(5)] == [True, True, False, True, True]
        assert [review.entities(1)[place] for place in (0, 1, 3, 4)] == ["F2", "F2", "F4", ""]
        assert (overview["add"], overview["unfit"], overview["columns"][1]["decided"]) == (["city"], [], True)
        assert review.get("/thresholds").json()["chosen"] == 60
        (reference,) = client.get("/api/sources").json()["references"]
        later = Reviewing.upload(client, "later", ORDERS, reference=reference["id"])
        assert later.entities(2) == ["", "F4", "F2"]


def test_a_split_cluster_opens(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "format-3" / "duplicates.zip", tmp_path)
    with serving(None, tmp_path / "uploads") as client:
        table = Reviewing.of_run(client, "people.csv", "people").identity
        (card,) = client.get("/api/duplicates", params=table | {"filter": "decided"}).json()["cards"]
    assert ([each["row"] for each in card["rows"]], card["groups"]) == ([1, 3, 5], 2)
