"""A graph that answers for each table with an index of the part that bears on it."""

import hashlib
import logging
import random
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cached_property

from annotator.graph.index import Index
from annotator.graph.interface import Sought
from annotator.graph.remote.advice import pull_advice
from annotator.graph.remote.candidates import fetch_subgraph
from annotator.graph.remote.freshness import check_freshness
from annotator.graph.remote.sources import open_backend
from annotator.graph.remote.sparql import commonest, is_iri, nodes
from annotator.graph.remote.subgraph import Subgraph
from annotator.graph.spec import LIVE_GRAPHS, GraphSpec

SMALL = 100_000  # triples; an endpoint with no more is read whole, which beats any search
_SAMPLED_CLASSES = 200
_POOL = 10  # rows are drawn from this many times as many instances
_SEEN = "harvested"  # the names that have been searched for; stored caches use this word
_LONG = 60  # seconds

_log = logging.getLogger(__name__)


class RemoteGraph:
    whole = None

    def __init__(self, spec: GraphSpec) -> None:
        self.backend = open_backend(spec)
        self.cache, self._spec, self._warned = spec.cache, spec, False
        if spec.recheck:
            check_freshness(self.backend)
        editions = [service.answers.about["edition"] for service in self.backend.services]
        self.identity = hashlib.sha256(repr((self.backend.store.languages, editions)).encode()).hexdigest()[
            :32
        ]

    @cached_property
    def vocabulary(self) -> str:
        if self.backend.vocabulary:
            return self.backend.vocabulary
        if self._copy is not None:
            return self._copy.vocabulary
        store, subgraph = self.backend.store, Subgraph(self.backend)
        subgraph.outline(store.column(f"SELECT ?x {{ {store.typed('?x', '?class')} }} LIMIT 300"))
        return subgraph.index().vocabulary

    def index_for(self, sought: Sought) -> Index:
        if self._copy is not None:
            return self._copy
        names = [spellings[0] for spellings in sought.spellings if spellings]
        self.forecast(name for row in sought.rows for name in _first_spellings(sought, row))
        subgraph = fetch_subgraph(self.backend, sought)
        subgraph.describe(sought.iris)
        subgraph.count_links(sought.iris)
        subgraph.declare(sought.properties)
        index = subgraph.index()
        self.backend.services[0].answers.write(_SEEN, dict.fromkeys(names, True))
        return index

    def forecast(self, names: Iterable[str]) -> None:
        """Say, once, if the rate limits make a long wait of these names, and how to avoid it."""
        service, fallback = self.backend.services[0], self.backend.fallback
        if self._warned or not any(each.interval for each in self.backend.services) or self._copy is not None:
            return
        distinct = set(names := list(names))
        new = len(distinct) - len(service.answers.read(_SEEN, distinct))
        least = new / self.backend.names_per_request * service.interval
        more = new * fallback.interval if fallback else 0
        if least + more < _LONG:
            return
        self._warned = True
        lines = [f"{new:,} new names take at least {_duration(least)}{service.pace}."]
        if fallback and more:
            lines.append(
                f"Each that is not found there takes {fallback.interval:g} s more{fallback.pace}, "
                f"up to {_duration(more)} in all."
            )
        if self._spec.name in LIVE_GRAPHS and not (self._spec.contact or self._spec.rate):
            lines.append("Wikidata allows 20 times as many with --contact YOUR_EMAIL.")
        _log.warning(" ".join(lines))  # at once, since the advice takes a few searches
        _log.warning(pull_advice(self.backend, self._spec, names))

    def index_around(self, iris: Iterable[str]) -> Index:
        if self._copy is not None:
            return self._copy
        subgraph, iris = Subgraph(self.backend), list(iris)
        subgraph.describe(iris)
        subgraph.count_links(iris)
        return subgraph.index()

    def sample_index(self, rows_per_class: int, seed: int) -> Index:
        """Instances of the commonest classes, with their facts and their objects' names and classes."""
        if self._copy is not None:
            return self._copy
        store, draw, subgraph = self.backend.store, random.Random(seed), Subgraph(self.backend)
        typed = f"SELECT ?x {{ {store.typed('?instance', '?x')} }} LIMIT 1000000"
        limit = rows_per_class * _POOL
        for iri in filter(is_iri, store.column(commonest(f"{{ {typed} }}", _SAMPLED_CLASSES))):
            pool = store.column(f"SELECT ?x {{ {store.typed('?x', nodes([iri]))} }} LIMIT {limit}")
            subgraph.describe(draw.sample(pool, min(rows_per_class, len(pool))))
        return subgraph.index()

    @cached_property
    def _copy(self) -> Index | None:
        store = self.backend.store
        if self.backend.vocabulary or store.column(f"SELECT ?x {{ ?x ?p ?o }} LIMIT 1 OFFSET {SMALL}"):
            return None
        subgraph = Subgraph(self.backend)
        subgraph.describe(store.column("?x ?p ?o FILTER(isIRI(?x))"))
        return subgraph.index()


def _first_spellings(sought: Sought, row: Sequence[int]) -> list[str]:
    return [
        name for mention in row if mention < len(sought.spellings) for name in sought.spellings[mention][:1]
    ]


def _duration(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
