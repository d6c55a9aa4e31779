"""What `serve` is given: a master list, whose ids are plain text, and a model."""

import json
from dataclasses import replace

import pytest

from annotator.cli import main
from annotator.pipeline.ranking.model import Model, shipped
from annotator.pipeline.ranking.model_file import save_model
from tests.server.running import Reviewing, serving

SUPPLIERS = "id,name,town\n0012,Aldermark Tools,Ulm\nB 7/x,Brindle Paper,Pisa\nC3,Corwen Glass,Ulm\n"


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("list")
    (folder / "suppliers.csv").write_text(SUPPLIERS)
    (folder / "new.csv").write_text("id,name,town\nD4,Dunmore Timber,Perth\n")
    options = "--graph", folder / "new.csv", "--cache", folder / "cache"
    with serving(folder / "suppliers.csv", folder / "uploads", *options) as client:
        yield client


def test_reconciliation_gives_the_lists_own_ids(listed):
    names = {"0012": "Aldermark Tools", "B 7/x": "Brindle Paper", "D4": "Dunmore Timber"}
    queries = json.dumps({id: {"query": name} for id, name in names.items()})
    for path in ("/reconcile", "/reconcile/short"):
        found = listed.post(path, data={"queries": queries}).json()
        assert [each["result"][0]["id"] for each in found.values()] == list(names)
    request = json.dumps({"ids": ["B 7/x"], "properties": [{"id": "town"}]})
    assert listed.post("/reconcile", data={"extend": request}).json()["rows"] == {
        "B 7/x": {"town": [{"str": "Pisa"}]}
    }
    view = listed.get("/reconcile").json()["view"]["url"]
    assert "Brindle Paper" in listed.get(view.replace("{{id}}", "B%207/x")).text


def test_a_cell_is_linked_to_an_id_that_was_searched_for(listed):
    review = Reviewing.upload(listed, "invoices", "Supplier\nCorwen Glass\nThe tool people\n")
    assert review.get("/entities", text="0012").json()[0]["name"] == "Aldermark Tools"
    review.decide(about="cell", row=2, column=0, entity="0012", everywhere=True)
    assert review.entities() == ["C3", "0012"]
    assert "The tool people\tskos:exactMatch\tid:0012" in review.get("/download", form="sssom").text


def test_a_model_serves_the_page_the_api_and_reconciliation(client, index, tmp_path):
    def scores(server):
        query = json.dumps({"q": {"query": "Edinburgh"}})
        return (
            server.post("/reconcile", data={"queries": query}).json()["q"]["result"][0]["score"],
            server.post("/api/annotate?rivals=1", json={"rows": [["Edinburgh"]]}).json()["rivals"][0][
                "confidence"
            ],
            Reviewing.upload(server, "one", "City\nEdinburgh\nUlm\n").cell(0, 0)["rivals"][0]["confidence"],
        )

    networks = {step: replace(each, output=each.output // 2) for step, each in shipped().networks.items()}
    save_model(Model(networks), model := tmp_path / "halved.model")
    with serving(index, tmp_path / "uploads", "--model", model) as other:
        for own, usual in zip(scores(other), scores(client), strict=True):
            assert own != usual


def test_a_bad_model_is_refused_at_the_start(index, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("annotator.runs.workers.use_one_thread", lambda: None)
    (model := tmp_path / "mine.model").write_text("no model")
    assert main(["serve", "--graph", str(index), "--port", "0", "--model", str(model)]) == 1
    assert "mine.model" in capsys.readouterr().err
