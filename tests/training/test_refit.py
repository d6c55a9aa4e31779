"""What a model keeps of its tables, and training again from that."""

import json

import numpy as np
import polars as pl
import pytest

import annotator
from annotator.cli import main
from annotator.pipeline.ranking.model_file import load_lessons
from annotator.pipeline.task import Constraints
from annotator.review import Decisions, save_decisions
from annotator.training.train import train
from tests.engine.world import graph_of
from tests.training.test_train import SITES, gold_folder, linked


@pytest.fixture(scope="module")
def graph():
    return graph_of(SITES)


@pytest.fixture
def suppliers(sample):
    return str(sample / "master-list" / "suppliers.csv")


def held(model):
    with np.load(model) as archive:
        return b"".join(archive[name].tobytes() for name in archive)


def test_a_refit_gives_the_model_that_the_folder_gave(sample, suppliers, tmp_path):
    train(sample / "checked", suppliers, tmp_path / "old")
    assert main(["train", str(tmp_path / "old"), "--graph", suppliers, "--out", str(tmp_path / "new")]) == 0
    assert held(tmp_path / "new") == held(tmp_path / "old")


def test_a_refit_learns_columns_and_pairs_too(sample, sample_graph, tmp_path):
    first = train(sample, sample_graph, tmp_path / "m")
    assert train(tmp_path / "m", sample_graph, tmp_path / "m").after == first.after


def test_new_folders_add_to_a_model_and_a_table_given_again_corrects_it(graph, tmp_path):
    model, texts = tmp_path / "m", ["weaving shed", "Warehouse 7"]
    train(gold_folder(tmp_path / "may", {texts[0]: "mill"}), graph, model)
    train([model, gold_folder(tmp_path / "june", {texts[1]: "depot"})], graph, model)
    assert linked(graph, model, site=texts) == ["mill", "depot"]
    report = train([model, gold_folder(tmp_path / "may again", {texts[0]: "works"})], graph, model)
    assert linked(graph, model, site=texts) == ["works", "depot"] and report.after["cea"]["answers"] == 2


@pytest.mark.parametrize("answers", [3, 22])
def test_a_model_holds_only_answered_rows_and_of_a_few_only_the_cells(suppliers, tmp_path, answers):
    listed = pl.read_csv(suppliers)
    table = listed.select("name", note=pl.format("note-{}-", pl.int_range(pl.len())))
    gold = listed.select(table=pl.lit("log"), col=0, row=pl.int_range(pl.len()) + 1, entity="supplier_id")
    for frame, path in ((table, tmp_path / "tables/log.csv"), (gold.head(answers), tmp_path / "gt/cea.csv")):
        frame.write_csv(path.parent.mkdir() or path)
    train(tmp_path, suppliers, tmp_path / "m")
    content = held(tmp_path / "m")
    notes = [note for note in table["note"] if note.encode() in content]
    assert notes == (table["note"].head(answers).to_list() if answers >= 20 else [])
    assert table["name"][-1].encode() not in content and tmp_path.name.encode() not in content


def test_of_a_short_review_a_model_holds_only_the_decided_cells(sample, suppliers, tmp_path):
    run = annotator.annotate_files(sample / "checked" / "payments.csv", suppliers, tmp_path / "run", jobs=1)
    decided = Decisions.of(run.annotation("payments").table, Constraints({(1, 0): "S-007"}))
    save_decisions(decided, tmp_path / "run" / "decisions.json")
    train([tmp_path / "run", sample / "checked"], suppliers, tmp_path / "m")
    (table,) = load_lessons(tmp_path / "m")[0]["tables"]
    assert [text for column in table["columns"] for text in column if text] == ["SKDLTM"]
    assert train(tmp_path / "m", suppliers, tmp_path / "m").after["cea"]["answers"] == 45


def test_an_edited_model_is_not_replaced(graph, tmp_path):
    folder, model = gold_folder(tmp_path, {"weaving shed": "mill"}), tmp_path / "m"
    train(folder, graph, model)
    model.write_bytes(edited := model.read_bytes() + b"signed off")
    with pytest.raises(annotator.AnnotatorError, match="was edited"):
        train(folder, graph, model)
    assert model.read_bytes() == edited


def test_a_file_that_is_no_sound_model_is_refused(graph, tmp_path):
    train(gold_folder(tmp_path, {"weaving shed": "mill"}), graph, tmp_path / "m")
    with np.load(tmp_path / "m") as archive:
        lessons = np.frombuffer(json.dumps([{"tables": 3}]).encode(), np.uint8)
        np.savez(tmp_path / "odd.npz", **{**archive, "lessons": lessons})
    for path in (tmp_path / "odd.npz", tmp_path / "tables" / "log.csv"):
        with pytest.raises(annotator.AnnotatorError, match="is damaged"):
            train(path, graph, tmp_path / "new")
