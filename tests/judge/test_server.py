import json

import polars as pl

from annotator.graph.spec import GraphSpec
from annotator.runs.updating import update_run
from tests.judge.conftest import SURE, TEXTS
from tests.server.running import Reviewing, serving

CHEF = TEXTS.index("ship chef")


def test_uploads_and_queries_are_judged_and_a_decision_asks_nothing(model, staff, trades, tmp_path):
    with serving(trades, tmp_path / "uploads", *model.options) as client:
        review = Reviewing.upload(client, "staff", staff.read_bytes())
        cell = review.cell(CHEF, 0)
        assert (cell["label"], cell["judged"]) == ("ship cook", "The language model sage chose “ship cook”.")
        model.requests.clear()
        review.decide(about="cell", row=CHEF + 1, column=0, entity="T-2")
        assert review.cell(CHEF, 0)["entity"] == "T-2"
        assert review.cell(CHEF + 1, 0)["label"] == "museum guard"
        assert not model.requests
        queries = json.dumps({"q": {"query": "Waldmaler"}})
        found = client.post("/reconcile", data={"queries": queries}).json()["q"]["result"]
        assert found[0]["name"] == "forest painter"
        assert len(model.lines()) <= 1  # the checks are not repeated


def test_a_run_keeps_its_answers_under_review_and_sends_nothing(annotate, model, trades, tmp_path):
    annotate(*model.options)
    model.requests.clear()
    with serving(trades, tmp_path / "uploads", "--runs", tmp_path / "out") as client:
        review = Reviewing.of_run(client, "out", "staff")
        review.decide(about="cell", row=1, column=0, entity="T-2")
        assert review.cell(CHEF, 0)["label"] == "ship cook"
    update_run(tmp_path / "out", GraphSpec(trades), {}, lambda *_: None)
    links = dict(pl.read_csv(tmp_path / "out/annotated/staff.csv")["Job", "Job name"].rows())
    assert (links[SURE[0]], links["ship chef"]) == ("ship guard", "ship cook")
    assert not model.requests
