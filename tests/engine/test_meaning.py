"""The encoder finds names that share a meaning with the cell, but no spelling."""

from dataclasses import replace

from annotator.encoder import DEFAULT_ENCODER
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from tests.engine.world import graph_of, table_of, things

TRADES = ["physician", "attorney", "plumber", "baker", "florist", "carpenter", "librarian", "pilot"]


def test_the_encoder_ranks_a_synonym_that_the_graph_lacks_first(tmp_path):
    graph = replace(graph_of(things("Trade", *(f"{name}|{name}" for name in TRADES))), cache=tmp_path)
    task = Task(table_of("\n".join(["trade", "doctor", "lawyer", *TRADES[2:]])))

    def guesses(**options):
        return annotate_tasks([task], graph, Options(0, **options))[0].cells["label"].to_list()

    assert guesses(encoder=DEFAULT_ENCODER) == TRADES
    assert guesses()[:2] != TRADES[:2]
