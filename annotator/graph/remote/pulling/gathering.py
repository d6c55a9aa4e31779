"""The triples that an index of some instances needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import polars as pl

from annotator.graph.remote.pulling.pages import MOST_KEYS, Pages
from annotator.graph.remote.sparql import Select, is_iri, nodes
from annotator.graph.remote.store import Triple, TripleStore
from annotator.graph.remote.subgraph import described_as
from annotator.graph.triples import SCHEMA
from annotator.graph.vocabulary import combined


class Gathered:
    """Fetches all that it holds when it is made. The triples stay on disk."""

    def __init__(self, store: TripleStore, pages: Pages, instances: Sequence[str]) -> None:
        self._store, self._pages = store, pages
        self._stages: list[str] = []
        self.count = 0
        words = combined()
        # Whatever an object lies within is evidence too: a museum's town leads to its state.
        outline = store.outline_pattern(
            *store.words.description, *words.transitive, *words.equivalent_property
        )
        objects = self._fetch("Facts", instances, lambda *asked: store.triples(store.fact_pattern, *asked))
        known, level, depth = set(instances), objects, 0
        while level := level - known:
            known, depth = known | level, depth + 1
            level = self._fetch(f"Names, level {depth}", level, lambda *asked: store.triples(outline, *asked))
        if self._pointing and store.column(f"SELECT ?x {{ {self._pointer('?x', '?o')} }} LIMIT 1"):
            self._fetch("Redirects", {*instances, *objects}, self._pointers, MOST_KEYS)
        self.popularity: dict[str, int] = dict(pages.fetch("Popularity", instances, self._links, MOST_KEYS))

    def triples(self) -> Iterator[pl.DataFrame]:
        for stage in self._stages:
            yield from (pl.DataFrame(rows, SCHEMA, orient="row") for rows in self._pages.again(stage) if rows)

    def _fetch(
        self,
        stage: str,
        iris: Iterable[str],
        ask: Callable[[list[str], Select], list[Triple]],
        size: float = MOST_KEYS / 4,
    ) -> set[str]:
        """Returns the things, classes and properties that these triples mention."""
        words, predicates, objects = self._store.words, set(), set()
        addresses = {*combined().addresses, *words.equivalent_class, *combined().equivalent_property}
        for _, predicate, value, tag in self._pages.fetch(stage, sorted(iris), ask, size):
            self.count += 1
            predicates.add(predicate)
            if tag is None and predicate not in addresses:
                objects.add(value)
        self._stages.append(stage)
        # DBpedia and Wikidata say nothing of the pages and pictures on other sites.
        site = "/".join(self._store.property_namespace.split("/")[:3])
        return {
            iri
            for iri in objects | {described_as(predicate, words) for predicate in predicates}
            if is_iri(iri) and iri.startswith(site) and not iri.startswith(words.ignored_namespaces)
        }

    @property
    def _pointing(self) -> tuple[str, ...]:
        return self._store.words.redirect + self._store.words.disambiguates

    def _pointer(self, page: str, target: str) -> str:
        return f"VALUES ?p {{ {nodes(self._pointing)} }} {page} ?p {target}"

    def _pointers(self, iris: list[str], select: Select) -> list[Triple]:
        """The redirects and disambiguation pages that lead to these, whose titles are further names."""
        store, label = self._store, self._store.words.label[0]
        title = f"OPTIONAL {{ ?s <{label}> ?o {store.in_language} }}"
        where = f"VALUES ?key {{ {nodes(iris)} }} {self._pointer('?s', '?key')} FILTER(isIRI(?s)) {title}"
        rows = select(store.endpoint, ["?key", "?p", "?s"], where, "?o")
        return [
            *([row["s"][0], row["p"][0], *row["key"]] for row in rows),
            *([row["s"][0], label, *row["o"]] for row in rows if "o" in row),
        ]

    def _links(self, iris: list[str], _: Select) -> list[tuple[str, int]]:
        return [(iri, links) for iri, links in self._store.count_links(iris).items() if links]
