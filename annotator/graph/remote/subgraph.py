"""Triples gathered from a backend, and the index that they make."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from annotator.graph.index import Index
from annotator.graph.indexing import index_in_memory
from annotator.graph.remote.sources import Backend
from annotator.graph.remote.sparql import is_iri
from annotator.graph.remote.store import Fact, Hit
from annotator.graph.triples import SCHEMA
from annotator.graph.vocabulary import PLAIN, Vocabulary, combined, profiles

_MOST_LISTED = 30  # of the entities on a disambiguation page
_HIERARCHY_DEPTH = 8


class Subgraph:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._words = backend.index_words or combined()
        self._facts: dict[str, list[Fact]] = {}
        self._outlines: dict[str, list[Fact]] = {}
        self._aliases: set[tuple[str, str]] = set()
        self._properties: set[str] = set()
        self.popularity: dict[str, int] = {}

    def describe(self, iris: Iterable[str]) -> None:
        """Fetch all about these entities, and about those that they merely point on to."""
        while new := sorted({iri for iri in iris if iri not in self._facts}):
            self._facts |= {iri: [] for iri in new} | self._backend.facts(new)
            iris = [target for iri in new for target in self._onward(iri)]

    def outline(self, iris: Iterable[str]) -> None:
        new = sorted({iri for iri in iris if iri not in self._facts and iri not in self._outlines})
        self._outlines |= self._backend.store.outlines(new)

    def count_links(self, iris: Iterable[str]) -> None:
        self.popularity |= self._backend.store.popularity(sorted(set(iris) - set(self.popularity)))

    def add_alias(self, iri: str, name: str) -> None:
        """Keep a name that a search service knows and the graph may not."""
        self._aliases.add((iri, name))

    def declare(self, properties: Iterable[str]) -> None:
        """Keep these properties, if the graph uses them, even though no fact gathered here does."""
        for iri in filter(is_iri, properties):
            if self._backend.store.column(f"SELECT ?x {{ ?x <{iri}> ?o }} LIMIT 1"):
                self._properties.add(iri)

    def meant_by(self, iri: str) -> list[str]:
        """The entity itself, or those that it redirects to or lists."""
        return [end for target in self._onward(iri) for end in self._onward(target) or [target]] or [iri]

    def objects(self, iri: str) -> list[str]:
        return [value for _, value, tag in self._facts.get(iri, ()) if tag is None]

    def names(self, iris: Iterable[str]) -> list[Hit]:
        naming = {*self._words.label, *self._words.alias, *self._words.related}
        return [(iri, name) for iri in iris for predicate, name, _ in self._about(iri) if predicate in naming]

    def index(self) -> Index:
        self.outline(target for iri in self._facts for target in self.objects(iri))
        self._outline_schema()
        triples = pl.DataFrame(list(self._triples()), SCHEMA, orient="row").sort(SCHEMA.names())
        return index_in_memory(
            [triples],
            languages=self._backend.store.languages,
            popularity=self.popularity,
            vocabulary=self._backend.index_words,
        )

    def _triples(self) -> Iterator[Sequence[str | None]]:
        for known in (self._outlines, self._facts):
            yield from ((iri, *fact) for iri, facts in known.items() for fact in facts)
        plain = profiles()[PLAIN]
        yield from ((iri, plain.type[0], plain.property_classes[0], None) for iri in self._properties)
        own = set(self.names({iri for iri, _ in self._aliases}))
        yield from (
            (iri, self._words.alias[0], name, "") for iri, name in self._aliases - own if self._about(iri)
        )

    def _about(self, iri: str) -> list[Fact]:
        return self._facts.get(iri) or self._outlines.get(iri, [])

    def _values(self, iris: Iterable[str], predicates: Sequence[str]) -> list[str]:
        return [
            value
            for iri in iris
            for stated, value, tag in self._about(iri)
            if stated in predicates and tag is None
        ]

    def _onward(self, iri: str) -> list[str]:
        merged = self._values([iri], self._words.redirect_within_namespace)
        return [
            *self._values([iri], self._words.redirect + self._words.replaced_by),
            *(target for target in merged if target.rpartition("/Q")[0] == iri.rpartition("/Q")[0] != ""),
            *self._values([iri], self._words.disambiguates)[:_MOST_LISTED],
        ]

    def _outline_schema(self) -> None:
        """The classes and properties in use, with all above them."""
        words = self._words
        used = {fact[0] for facts in self._facts.values() for fact in facts} | self._properties
        level = {described_as(predicate, words) for predicate in used}
        level |= set(self._values([*self._facts, *self._outlines], words.type))
        level |= set(self._values(self._facts, words.subclass))
        seen: set[str] = set()
        for _ in range(_HIERARCHY_DEPTH + 1):
            self.outline(level)
            seen |= level
            level = (
                set(self._values(level, words.subclass + words.subproperty + words.domain + words.range))
                - seen
            )


def described_as(predicate: str, words: Vocabulary) -> str:
    for described, used in zip(words.property_prefixes[::2], words.property_prefixes[1::2], strict=True):
        predicate = predicate.replace(used, described)
    return predicate
