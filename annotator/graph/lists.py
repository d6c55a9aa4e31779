"""Whether a graph is the user's own list."""

import numpy as np

from annotator.graph.index import Index

COLUMN, LIST = "column:", "list:"  # how the IRIs of a list's properties and of its class begin


def is_list(index: Index) -> bool:
    """Then its entities have ids and names, where those of other graphs have IRIs and labels."""
    if not len(index):
        return False
    if index.classes.size[index.classes.iri.all().str.starts_with(LIST).to_numpy()].sum() >= len(index) / 2:
        return True
    return ":" not in index.entities.iri.take(np.zeros(1, np.int64)).item()  # a glossary has no such class
