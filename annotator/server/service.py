"""The graph and the engine, as all requests share them."""

import threading
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Literal

import numpy as np
import polars as pl
from fastapi import Depends, Request

from annotator.arrays import Ints
from annotator.graph.index import QUALIFIER, Index
from annotator.graph.interface import Graph, Sought
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.ranking.model import Model
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.results.facts import find_terms
from annotator.server.search import search

Kind = Literal["classes", "properties"]

_RUNS_AT_ONCE = 3  # bounds memory, and still lets queries pass while a huge table is annotated


class Service:
    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name
        self._turns = threading.BoundedSemaphore(_RUNS_AT_ONCE)
        self.term = lru_cache(1024)(self._term)

    def annotate(
        self, tasks: Sequence[Task], options: Options, model: Model | None = None
    ) -> list[Annotation]:
        with self._turns:
            return annotate_tasks(tasks, self.graph, options, model)

    @cached_property
    def schema(self) -> Index:
        """An index with the graph's classes and properties; of a remote graph, with the common ones."""
        return self.graph.sample_index(1, 0)

    def locate(self, iris: Iterable[str]) -> tuple[Index, Ints]:
        """An index that describes these entities, and the number of each in it, or -1."""
        iris = list(iris)
        index = self.graph.index_around(iris)
        return index, index.find_iris(pl.Series(iris, dtype=pl.String))

    def search(self, text: str) -> tuple[Index, Ints]:
        if "://" in text:
            index = self.graph.index_around([text.strip()])
        else:
            index = self.graph.index_for(Sought([(0,)], [[text]]))
        return index, search(index, text)

    def _term(self, kind: Kind, name: str) -> str | None:
        """The IRI of a class or property. Only a graph at hand can say that it has none of that name."""
        if self.graph.whole is None:
            return name
        found = find_term(self.graph.whole, kind, name)
        return getattr(self.graph.whole, kind).iri.take(np.array([found])).item()


def find_term(index: Index, kind: Kind, name: str) -> int:
    """The class or property with this IRI, else the most used one with this label or local name, else -1."""
    of = getattr(index, kind)
    found = find_terms(of, name)
    if kind == "properties":
        found = found[found != QUALIFIER]
    use = (of.size if kind == "classes" else of.facts)[found]
    return int(found[np.lexsort((use, (of.iri.take(found) == name).to_numpy()))[-1]]) if len(found) else -1


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
