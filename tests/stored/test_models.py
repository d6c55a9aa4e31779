"""A stored model must keep working. This one was trained on data/sample/checked; never make it again."""

from pathlib import Path

import annotator

MODEL = Path(__file__).parent / "format-1" / "ledger.model"


def test_a_model_in_format_1_links_the_texts_that_it_learnt(sample, tmp_path):
    graph = annotator.open_graph(sample / "master-list" / "suppliers.csv", cache=tmp_path)
    cells = annotator.annotate(sample / "checked" / "payments.csv", graph, model=MODEL).annotation.cells
    assert cells["entity"].gather([0, 1, 2, 5]).to_list() == ["S-007", "S-011", None, "S-023"]
