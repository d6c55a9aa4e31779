import numpy as np
import polars as pl

from annotator.cli import main
from annotator.pipeline import duplicates
from tests.judge.stand_in import reply

FIRMS = [
    f"{name} {trade}"
    for name in ("Alder", "Brack", "Corvan", "Dunmar")
    for trade in ("Dairy", "Press", "Mill")
]


def dedupe(model, folder, monkeypatch):
    """The engine's own doubts shift with its weights, so these are set."""
    pairs = duplicates.ScoredPairs(np.array([0, 3, 6]), np.array([1, 6, 7]), np.array([0.35, 0.6, 0.99]))
    monkeypatch.setattr(duplicates, "score_pairs", lambda *_: pairs)
    pl.DataFrame({"Firm": FIRMS}).write_csv(folder / "firms.csv")
    status = main(["dedupe", str(folder / "firms.csv"), "--out", str(folder), *model.options])
    return status, pl.read_csv(folder / "annotated/firms.csv")


def test_doubtful_pairs_are_joined_and_parted(model, tmp_path, monkeypatch):
    def by_first_word(line):
        return reply("A" if line["record"].split()[1] == line["candidates"]["A"].split()[1] else "none")

    model.answer = by_first_word
    status, table = dedupe(model, tmp_path, monkeypatch)
    assert status == 0
    assert table["cluster"][0] == table["cluster"][1]
    assert table["cluster"][3] != table["cluster"][6] == table["cluster"][7]
    assert table["language model"].gather([0, 3]).to_list() == ["same as row 2", "other than row 7"]


def test_a_model_that_agrees_to_all_joins_nothing(model, tmp_path, monkeypatch):
    model.answer = lambda line: reply("A")
    _, table = dedupe(model, tmp_path, monkeypatch)
    assert table["cluster"][0] != table["cluster"][1]
    assert table["language model"][0] == "same as row 2 (not trusted)"


def test_a_refused_key_keeps_the_clusters(model, tmp_path, monkeypatch):
    model.fault = lambda request: (401, {})
    status, table = dedupe(model, tmp_path, monkeypatch)
    assert (status, table.columns) == (3, ["Firm", "cluster", "cluster confidence"])
