"""Which finished files a change of the decisions bears on. The others are not annotated again."""

from collections.abc import Mapping
from functools import lru_cache, partial

from annotator.graph.interface import Graph
from annotator.review import as_constraints
from annotator.runs.batch import Setup
from annotator.runs.checkpoints import Entry, read_annotations


def still_valid(entries: Mapping[str, Entry], setup: Setup, graph: Graph) -> dict[str, Entry]:
    """The entries whose tables get just the decisions that they were annotated with."""
    read = lru_cache(1)(partial(read_annotations, setup.folder))
    valid = {}
    for entry in sorted(entries.values(), key=lambda entry: entry.checkpoint):
        entry.outcomes = []
        for name in entry.tables if setup.decisions or entry.decisions else ():
            table = read(entry.checkpoint)[name].table
            fitted = setup.decisions.fit(table, graph)
            entry.outcomes += fitted.outcomes
            decided = setup.column_constraints.within_linked(table, fitted.constraints)
            if decided != as_constraints(**entry.decisions.get(name, {})):
                break
        else:
            valid[entry.name] = entry
    return valid
