"""A graph that answers for each table with an index of its harvest."""

import hashlib
import random
from collections.abc import Iterable
from functools import cached_property

from annotator.graph.index import Index
from annotator.graph.interface import Sought
from annotator.graph.opening import GraphSpec
from annotator.graph.remote.candidates import harvest_for
from annotator.graph.remote.harvest import Harvest
from annotator.graph.remote.sources import open_source
from annotator.graph.remote.sparql import commonest, is_iri, nodes

SMALL = 100_000  # triples; an endpoint with no more is read whole, which beats any search
_SAMPLED_CLASSES = 200
_POOL = 10  # rows are drawn from this many times as many instances


class RemoteGraph:
    whole = None

    def __init__(self, spec: GraphSpec) -> None:
        self.source = open_source(spec)

    @cached_property
    def vocabulary(self) -> str:
        if self.source.vocabulary:
            return self.source.vocabulary
        if self._copy is not None:
            return self._copy.vocabulary
        harvest = Harvest(self.source)
        harvest.outline(self.source.store.column(f"SELECT ?x {{ {self._typed('?x', '?class')} }} LIMIT 300"))
        return harvest.index().vocabulary

    @property
    def identity(self) -> str:
        settings = [self.source.store.languages, *(service.edition for service in self.source.services)]
        return hashlib.sha256(repr(settings).encode()).hexdigest()[:32]

    def index_for(self, sought: Sought) -> Index:
        return harvest_for(self.source, sought).index() if self._copy is None else self._copy

    def index_around(self, iris: Iterable[str]) -> Index:
        if self._copy is not None:
            return self._copy
        harvest, iris = Harvest(self.source), list(iris)
        harvest.describe(iris)
        harvest.count_links(iris)
        return harvest.index()

    def sample_index(self, rows_per_class: int, seed: int) -> Index:
        """Instances of the commonest classes, with their facts and their objects' names and classes."""
        if self._copy is not None:
            return self._copy
        store, draw, harvest = self.source.store, random.Random(seed), Harvest(self.source)
        typed = f"SELECT ?x {{ {self._typed('?instance', '?x')} }} LIMIT 1000000"
        limit = rows_per_class * _POOL
        for iri in filter(is_iri, store.column(commonest(f"{{ {typed} }}", _SAMPLED_CLASSES))):
            pool = store.column(f"SELECT ?x {{ {self._typed('?x', nodes([iri]))} }} LIMIT {limit}")
            harvest.describe(draw.sample(pool, min(rows_per_class, len(pool))))
        return harvest.index()

    @cached_property
    def _copy(self) -> Index | None:
        store = self.source.store
        if self.source.vocabulary or store.column(f"SELECT ?x {{ ?x ?p ?o }} LIMIT 1 OFFSET {SMALL}"):
            return None
        harvest = Harvest(self.source)
        harvest.describe(store.column("?x ?p ?o FILTER(isIRI(?x))"))
        return harvest.index()

    def _typed(self, instance: str, kind: str) -> str:
        return f"VALUES ?typing {{ {nodes(self.source.store.words.type)} }} {instance} ?typing {kind}"
