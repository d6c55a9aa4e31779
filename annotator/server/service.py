"""The graph and the engine, as all requests share them."""

import threading
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import numpy as np
import polars as pl
from fastapi import Depends, Request

from annotator.arrays import Ints
from annotator.errors import AnnotatorError
from annotator.graph.index import QUALIFIER, Index
from annotator.graph.interface import Sought
from annotator.graph.local.written_lists import written_lists
from annotator.graph.opening import open_spec
from annotator.graph.spec import GraphSpec
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.columns.terms import is_vocabulary
from annotator.pipeline.judge.consulting import judge
from annotator.pipeline.judge.opinions import widened
from annotator.pipeline.judge.polling import Poll, Poller
from annotator.pipeline.ranking.model_file import load_model
from annotator.pipeline.run import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.results.facts import find_terms, is_addable
from annotator.server.identifiers import has_web_addresses, namespace
from annotator.server.search import search, spellings
from annotator.tables.table import from_rows

Kind = Literal["classes", "properties"]

_RUNS_AT_ONCE = 3  # bounds memory, and still lets queries pass while a huge table is annotated


class Service:
    def __init__(
        self, spec: GraphSpec, options: Options, quiet: bool = False, poller: Poller | None = None
    ) -> None:
        """`options` hold the model and the encoder, which are refused here if they cannot be used."""
        self.spec, self.options, self.name = spec, options, _public_name(spec)
        self.graph = graph = open_spec(spec, quiet)
        self.lists = written_lists(graph)  # now, while the files are as they were indexed
        if options != Options() and graph.whole is not None:
            annotate_tasks([Task(from_rows("trial", ["name"], [["trial"]]))], graph, options)
        elif options.model:
            load_model(options.model)
        self._turns = threading.BoundedSemaphore(_RUNS_AT_ONCE)
        self.poller = poller
        self._poll: Poll | None = None  # the latest, so that the model is checked only once
        self.term = lru_cache(1024)(self._term)

    def annotate(self, tasks: Sequence[Task], options: Options) -> list[Annotation]:
        with self._turns:
            return annotate_tasks(tasks, self.graph, options)

    def annotate_and_judge(self, tasks: Sequence[Task], options: Options) -> list[Annotation]:
        """With the language model, if there is one. Waiting for it takes no turn."""
        if self.poller is None:
            return self.annotate(tasks, options)
        found = self.annotate(tasks, widened(options))
        found, self._poll = judge(tasks, found, self.graph, options, self.poller, self._poll)
        if self._poll.failure:
            self.poller.say(self._poll.failure)
        return found

    @cached_property
    def schema(self) -> Index:
        """An index with the graph's classes and properties; of a remote graph, with the common ones."""
        return self.graph.sample_index(1, 0)

    @cached_property
    def namespace(self) -> str:
        return namespace(self.graph)

    @cached_property
    def has_web_addresses(self) -> bool:
        return has_web_addresses(self.graph)

    @cached_property
    def has_vocabulary(self) -> bool:
        """If so, a column can have a type without being linked."""
        return self.graph.whole is not None and is_vocabulary(self.graph.whole)

    def addable(self, names: Iterable[str]) -> list[str]:
        """Those of the columns or properties that the graph has."""
        return [name for name in names if is_addable(self.graph, name)]

    def locate(self, iris: Iterable[str]) -> tuple[Index, Ints]:
        """An index that describes these entities, and the number of each in it, or -1."""
        iris = list(iris)
        index = self.graph.index_around(iris)
        return index, index.find_iris(pl.Series(iris, dtype=pl.String))

    def search(self, text: str) -> tuple[Index, Ints]:
        if iris := spellings(text):
            index = self.graph.index_around(iris)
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


def _public_name(spec: GraphSpec) -> str:
    """Other programs can read the name, so it holds no folders and no password."""
    name = str(spec.name)
    return urlsplit(name).hostname or name if spec.is_remote else Path(name).resolve().name


async def _service(request: Request) -> Service:
    if (service := request.app.state.reviews.references.served) is None:
        raise AnnotatorError("the API and reconciliation need a server that is started with --graph")
    return service


Served = Annotated[Service, Depends(_service)]
