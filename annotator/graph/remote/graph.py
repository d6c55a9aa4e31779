"""A graph that answers for each table with an index of its harvest."""

import hashlib
import logging
import random
from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property

from annotator.graph.index import Index
from annotator.graph.interface import Sought
from annotator.graph.remote.candidates import harvest_for
from annotator.graph.remote.sources import open_source
from annotator.graph.remote.sparql import commonest, is_iri, nodes
from annotator.graph.remote.subgraph import Subgraph
from annotator.graph.spec import GraphSpec

SMALL = 100_000  # triples; an endpoint with no more is read whole, which beats any search
_SAMPLED_CLASSES = 200
_POOL = 10  # rows are drawn from this many times as many instances
_SEEN = "harvested"
_LONG = 60  # seconds

_log = logging.getLogger(__name__)


class RemoteGraph:
    whole = None

    def __init__(self, spec: GraphSpec) -> None:
        self.source = open_source(spec)
        self._spec, self._warned = spec, False
        editions = [service.answers.about["edition"] for service in self.source.services]
        self.identity = hashlib.sha256(repr((self.source.store.languages, editions)).encode()).hexdigest()[
            :32
        ]

    @cached_property
    def vocabulary(self) -> str:
        if self.source.vocabulary:
            return self.source.vocabulary
        if self._copy is not None:
            return self._copy.vocabulary
        harvest = Subgraph(self.source)
        harvest.outline(self.source.store.column(f"SELECT ?x {{ {self._typed('?x', '?class')} }} LIMIT 300"))
        return harvest.index().vocabulary

    def index_for(self, sought: Sought) -> Index:
        if self._copy is not None:
            return self._copy
        names = [spellings[0] for spellings in sought.spellings if spellings]
        self.forecast(names)
        harvest = harvest_for(self.source, sought)
        harvest.describe(sought.iris)
        harvest.count_links(sought.iris)
        harvest.declare(sought.properties)
        index = harvest.index()
        self.source.services[0].answers.write(_SEEN, dict.fromkeys(names, True))
        return index

    def forecast(self, names: Iterable[str]) -> None:
        """Say, once, if the rate limit makes a long wait of these names. Sends none of them."""
        service = self.source.services[0]
        if self._warned or not service.interval or self._copy is not None:
            return
        distinct = set(names)
        new = len(distinct) - len(service.answers.read(_SEEN, distinct))
        seconds = new / self.source.names_per_request * service.interval
        if seconds >= _LONG:
            self._warned = True
            lacks_contact = self._spec.name == "wikidata" and not (self._spec.contact or self._spec.rate)
            _log.warning(
                f"{new:,} new names take at least {timedelta(seconds=round(seconds))} at "
                f"{60 / service.interval:g} requests a minute to {service.name}. "
                + "Wikidata allows 20 times as many with --contact YOUR_EMAIL. " * lacks_contact
                + "A local index has no such limit: `annotator index DUMP --out INDEX`, then `--graph INDEX`."
            )

    def index_around(self, iris: Iterable[str]) -> Index:
        if self._copy is not None:
            return self._copy
        harvest, iris = Subgraph(self.source), list(iris)
        harvest.describe(iris)
        harvest.count_links(iris)
        return harvest.index()

    def sample_index(self, rows_per_class: int, seed: int) -> Index:
        """Instances of the commonest classes, with their facts and their objects' names and classes."""
        if self._copy is not None:
            return self._copy
        store, draw, harvest = self.source.store, random.Random(seed), Subgraph(self.source)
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
        harvest = Subgraph(self.source)
        harvest.describe(store.column("?x ?p ?o FILTER(isIRI(?x))"))
        return harvest.index()

    def _typed(self, instance: str, kind: str) -> str:
        return f"VALUES ?typing {{ {nodes(self.source.store.words.type)} }} {instance} ?typing {kind}"
