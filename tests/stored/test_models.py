"""A stored model must keep working. Never make these again.

Each ledger.model learnt from data/sample/checked, and so did codes.model, with the feature and the generator
below. columns.model learnt from tables of e-mail addresses and phone numbers.
"""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import annotator
from annotator.pipeline.ranking.migration import carried_over
from annotator.pipeline.ranking.model import shipped
from annotator.pipeline.ranking.network import Network
from tests.engine.world import EX, graph_of, things

STORED = Path(__file__).parent
LEARNT = ["S-007", "S-011", None, "S-023"]


@pytest.fixture
def suppliers(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATOR_CACHE", str(tmp_path / "cache"))
    return annotator.open_graph(sample / "master-list" / "suppliers.csv")


@pytest.fixture
def links(sample, suppliers):
    def links(model, rows=(0, 1, 2, 5), **options):
        found = annotator.annotate(sample / "checked" / "payments.csv", suppliers, model=model, **options)
        return found.annotation.cells["entity"].gather(rows).to_list()

    return links


def codes(names):
    return names.str.to_uppercase().str.replace_all("[^A-Z]|[AEIOU]", "").str.head(6)


def by_code(texts, index):
    known = pl.DataFrame({"code": codes(index.entities.label.take(np.arange(len(index))))})
    found = pl.DataFrame({"code": texts}).with_row_index().join(known.with_row_index("entity"), on="code")
    return annotator.Proposals(found["index"].to_numpy(), found["entity"].to_numpy())


SAME_CODE = annotator.Feature(
    "ledger.same_code", annotator.Direction.FOR, "Its code.", lambda pairs: pairs.text == codes(pairs.label)
)


@pytest.mark.parametrize("version", ["format-1", "format-2"])
def test_a_model_links_the_texts_that_it_learnt(links, version):
    assert links(STORED / version / "ledger.model") == LEARNT != links(None)


def test_a_model_in_format_1_still_weighs_its_user_s_feature(links):
    model = STORED / "format-1" / "codes.model"
    assert links(model, (3, 4), features=[SAME_CODE], generators=[by_code]) == ["S-013", "S-021"]
    with pytest.raises(annotator.AnnotatorError, match=r"ledger\.same_code"):
        links(model)


def test_a_model_in_format_1_still_knows_its_columns():
    graph = graph_of(things("Site", "m|Mill") + things("Alpha", "a|Aaa") + things("Beta", "b|Bbb"))
    table = pl.DataFrame({"x": ["+44 20 7955 0135", "+44 20 7956 0145"], "y": ["user7@post.example"] * 2})
    found = annotator.annotate(table, graph, model=STORED / "format-1" / "columns.model")
    assert found.annotation.columns["type"].to_list() == [EX + "Beta", EX + "Alpha"]


def test_a_model_in_format_2_is_refitted_without_its_folder(links, suppliers, tmp_path):
    report = annotator.train(STORED / "format-2" / "ledger.model", suppliers, tmp_path / "new.model")
    assert (report.after["cea"]["answers"], report.remembered) == (44, 22)
    assert links(tmp_path / "new.model") == LEARNT


def test_a_model_in_format_1_cannot_be_refitted_but_may_be_replaced(sample, links, suppliers, tmp_path):
    model = shutil.copy(STORED / "format-1" / "codes.model", tmp_path)
    with pytest.raises(annotator.AnnotatorError, match="name the folders"):
        annotator.train(model, suppliers, model)
    for _ in range(2):
        annotator.train(sample / "checked", suppliers, model)
    assert links(model) == LEARNT


@pytest.mark.parametrize("seed", range(3))
def test_today_s_scores_move_as_training_moved_the_earlier_ones(seed):
    random, today = np.random.default_rng(seed), shipped().networks

    def network(*names):
        inputs, bias, output = (random.integers(-99, 99, n).astype("f") for n in ((5, len(names)), 5, 5))
        return Network(list(names), inputs, bias, np.append(128, output[1:]).astype("f"))

    kept = today["rank"].names[:3]
    then, trained = network(*kept, "gone"), network(*kept, "gone", "own")
    features = {name: random.random(50) for name in [*today["rank"].names, "own"]} | {"gone": np.zeros(50)}
    moved = carried_over({**today, "rank": trained}, {**today, "rank": then})["rank"]
    assert "gone" not in moved.names
    change = moved.log_odds(features) - today["rank"].log_odds(features)
    assert change == pytest.approx(trained.log_odds(features) - then.log_odds(features), abs=1e-3)

    unmoved = carried_over({**today, "rank": then}, {**today, "rank": then})["rank"]
    assert len(unmoved.bias) <= len(today["rank"].bias)
    assert unmoved.log_odds(features) == pytest.approx(today["rank"].log_odds(features), abs=1e-3)
