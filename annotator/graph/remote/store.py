"""The questions that are put to an endpoint, in plain SPARQL 1.1. Each answer is about one thing."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from annotator.graph.remote.service import Ask, PartialReply, WebService
from annotator.graph.remote.sparql import (
    Row,
    Select,
    commonest,
    is_iri,
    nodes,
    select_all,
    select_at_once,
    string,
)
from annotator.graph.vocabulary import Vocabulary

Fact: TypeAlias = Sequence[Any]  # predicate, object and tag, as in `triples.SCHEMA`
Triple: TypeAlias = Sequence[Any]  # with its subject before those
Hit: TypeAlias = Sequence[str]  # an IRI, and one of its names or ""

_MOST_LINKS = 5000  # counting stops here: an endpoint may take minutes to count the links to a country
_COUNTED_SINGLY = 50
_MOST_SCANNED = 2_000_000  # names
_MOST_CONTAINING = 9000
_DIGEST = "[0-9a-f]{12}"


@dataclass(frozen=True)
class TripleStore:
    endpoint: WebService
    words: Vocabulary
    languages: tuple[str, ...]
    property_namespace: str = ""  # facts under other predicates are left out
    class_namespace: str = ""

    def facts(self, iris: Iterable[str]) -> dict[str, list[Fact]]:
        """All that each subject has."""
        return self._triples(iris, self.fact_pattern, 100)

    def outlines(self, iris: Iterable[str], *more: str) -> dict[str, list[Fact]]:
        """The names of each entity, class or property, its place in the hierarchy, and `more` predicates."""
        return self._triples(iris, self.outline_pattern(*more), 300)

    @property
    def fact_pattern(self) -> str:
        special = nodes(dict.fromkeys(self._outlining + self._no_facts + self.words.description), ", ")
        return f"?key ?p ?o FILTER({self.is_fact} || ?p IN ({special}))"

    def outline_pattern(self, *more: str) -> str:
        further = [predicate for predicate in dict.fromkeys(more) if predicate not in self._outlining]
        return f"VALUES ?p {{ {nodes([*self._outlining, *further])} }} ?key ?p ?o"

    def triples(self, pattern: str, iris: Iterable[str], select_whole: Select) -> list[Triple]:
        """What matches a pattern of `?key ?p ?o` for these subjects. The answer is not stored."""
        where = f"VALUES ?key {{ {nodes(iris)} }} {pattern} FILTER(!isBlank(?o)) {self.in_language}"
        # Virtuoso rounds numbers to six digits, except as text. It cannot sort rows with a long copy.
        text = '(IF(isLiteral(?o) && STRLEN(STR(?o)) < 100, STR(?o), "") AS ?text)'
        return [
            [row["key"][0], row["p"][0], row.get("text", ("",))[0] or row["o"][0], row["o"][1]]
            for row in select_whole(self.endpoint, ["?key", "?p", "?o"], where + self._own_classes, text)
        ]

    def popularity(self, iris: Iterable[str]) -> dict[str, int]:
        """How many links lead to each."""
        return self._remembered("popularity", filter(is_iri, iris), self.count_links, _COUNTED_SINGLY)

    def count_links(self, iris: list[str]) -> dict[str, int]:
        """As `popularity`, in one request whose answer is not stored."""
        is_fact = self.is_fact
        if len(iris) <= _COUNTED_SINGLY:  # which can stop counting, but makes a long query
            links = " UNION ".join(
                f"{{ SELECT (<{iri}> AS ?key) {{ ?s ?p <{iri}> FILTER({is_fact}) }} LIMIT {_MOST_LINKS} }}"
                for iri in iris
            )
        else:
            links = f"VALUES ?key {{ {nodes(iris)} }} ?s ?p ?key FILTER({is_fact})"
        counted = f"SELECT ?key (COUNT(*) AS ?n) {{ {links} }} GROUP BY ?key"
        rows = select_at_once(self.endpoint, ["?key", "?n"], counted)
        counts = {row["key"][0]: min(int(row["n"][0]), _MOST_LINKS) for row in rows if "key" in row}
        return {iri: counts.get(iri, 0) for iri in iris}

    def linking_to(self, iris: Iterable[str]) -> dict[str, list[Hit]]:
        """What links to each, with its names."""

        def ask(keys: list[str]) -> dict[str, list[Hit]]:
            where = f"VALUES ?key {{ {nodes(keys)} }} ?s ?p ?key FILTER({self.is_fact}) {self.any_name}"
            found: dict[str, list[Hit]] = {key: [] for key in keys}
            for row in sorted(select_all(self.endpoint, ["?key", "?s", "?o"], where), key=_hit):
                found.get(row["key"][0], []).append(_hit(row))
            return found

        return self._remembered("linking", filter(is_iri, iris), ask, 25)

    def named(self, texts: Iterable[str]) -> dict[str, list[Hit]]:
        """What has exactly each name."""
        return self._namesakes(texts, "")

    def named_beside(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], list[Hit]]:
        """For each pair of a name and an IRI, the entities of that name that link to the IRI."""
        # One query for each IRI: given pairs as `VALUES`, Virtuoso reads the whole graph.
        found = {
            iri: self._namesakes([name for name, other in pairs if other == iri], f"?s ?p <{iri}> .")
            for iri in filter(is_iri, dict.fromkeys(iri for _, iri in pairs))
        }
        return {(name, iri): hits for iri, named in found.items() for name, hits in named.items()}

    def containing(self, words: Sequence[str]) -> dict[str, list[Hit]]:
        """What has each lower-case word within a name. One pass over all names serves a whole batch.

        A very common word finds nothing; nor does any, where a pass would take too long.
        """

        def ask(keys: list[str]) -> dict[str, list[Hit]]:
            anywhere = string("|".join(re.sub(r"[\\|.?*+(){}\[\]^$-]", ".", key) for key in keys))
            pattern = f'{self.any_name} FILTER(REGEX(STR(?o), {anywhere}, "i"))'
            limited = f"{{ SELECT DISTINCT ?s ?o {{ {pattern} }} LIMIT {_MOST_CONTAINING} }}"
            hits: list[Hit] = [*sorted(map(_hit, select_all(self.endpoint, ["?s", "?o"], limited)))]
            if len(hits) >= _MOST_CONTAINING:
                if len(keys) > 1:
                    raise PartialReply("has too many such names")
                hits = []
            return {key: [hit for hit in hits if key in hit[1].lower()] for key in keys}

        size = f"SELECT (?s AS ?x) {{ {self._naming_pattern} }} LIMIT 1 OFFSET {_MOST_SCANNED}"
        return self._remembered("containing", words, ask, 50) if words and not self.column(size) else {}

    def column(self, pattern: str) -> list[str]:
        """The distinct values of `?x` in a pattern or a subquery."""

        def ask(_: list[str]) -> dict[str, list[str]]:
            rows = select_all(self.endpoint, ["?x"], f"{{ {pattern} }}")
            return {pattern: sorted(row["x"][0] for row in rows if "x" in row)}

        return list(self.endpoint.remembered("column", [pattern], ask)[pattern])

    def _remembered(self, kind: str, keys: Iterable[str], ask: Ask, batch: int) -> dict[str, Any]:
        family = _DIGEST if re.fullmatch(_DIGEST, kind) else re.escape(kind)
        return self.endpoint.remembered(
            f"{kind} {self._settings}", keys, ask, batch, formerly=re.compile(f"{family} {_DIGEST}")
        )

    def _triples(self, iris: Iterable[str], pattern: str, batch: int) -> dict[str, list[Fact]]:
        def ask(keys: list[str]) -> dict[str, list[Fact]]:
            found: dict[str, list[Fact]] = {key: [] for key in keys}
            for subject, *fact in self.triples(pattern, keys, select_all):
                found.get(subject, []).append(fact)
            return {key: sorted(facts, key=str) for key, facts in found.items()}

        return self._remembered(_digest(pattern), filter(is_iri, iris), ask, batch)

    def _namesakes(self, texts: Iterable[str], link: str) -> dict[str, list[Hit]]:
        def ask(keys: list[str]) -> dict[str, list[Hit]]:
            values = " ".join(string(text) + tag for text in keys for tag in tags)
            where = f"VALUES ?o {{ {values} }} {self._naming_pattern} {link} FILTER(isIRI(?s))"
            found: dict[str, list[Hit]] = {key: [] for key in keys}
            for hit in sorted(map(_hit, select_all(self.endpoint, ["?s", "?o"], where))):
                found.get(hit[1], []).append(hit)
            return found

        texts = list(texts)
        tags = self._tags if texts else []
        return self._remembered(f"named {link}", texts, ask, max(600 // (len(tags) or 1), 1))

    @cached_property
    def _settings(self) -> str:
        return _digest(repr((self.words, self.languages, self.property_namespace, self.class_namespace)))

    @cached_property
    def _tags(self) -> list[str]:
        """The forms in which a name is sought: a literal equals another only if their tags do."""
        sample = f"SELECT ?o {{ {self._naming_pattern} }} LIMIT 10000"
        languages = self.languages or self.column(commonest(f"{{ {sample} }} BIND(LANG(?o) AS ?x)", 6))
        languages = list(dict.fromkeys(languages))  # Virtuoso finds nothing if `VALUES` repeats a literal
        tags = [f"@{language}" for language in languages if re.fullmatch(r"[a-zA-Z0-9-]+", language)]
        return tags if self.property_namespace else ["", *tags]  # DBpedia and Wikibase tag every name

    @property
    def _outlining(self) -> tuple[str, ...]:
        roles = ("label", "alias", "type", "subclass", "subproperty", "domain", "range", "redirect")
        more = (
            "related",
            "deprecated",
            "replaced_by",
            "equivalent_class",
            "domain_includes",
            "range_includes",
        )
        return sum((getattr(self.words, role) for role in roles + more), ())

    @property
    def _no_facts(self) -> tuple[str, ...]:
        words = self.words
        return words.type + words.redirect + words.redirect_within_namespace + words.disambiguates

    @property
    def is_fact(self) -> str:
        own = f"STRSTARTS(STR(?p), {string(self.property_namespace)}) && " * bool(self.property_namespace)
        return f"({own}?p NOT IN ({nodes(self.words.ignored + self._no_facts, ', ')}))"

    @property
    def _naming_pattern(self) -> str:
        naming = self.words.label + self.words.alias + self.words.related
        return f"VALUES ?naming {{ {nodes(naming)} }} ?s ?naming ?o ."

    def typed(self, instance: str, kind: str) -> str:
        return f"VALUES ?typing {{ {nodes(self.words.type)} }} {instance} ?typing {kind}"

    @property
    def any_name(self) -> str:
        """A pattern for a thing `?s` with a name `?o`."""
        return f"{self._naming_pattern} FILTER(isIRI(?s) && isLiteral(?o)) {self.in_language}"

    @property
    def in_language(self) -> str:
        wanted = "".join(f" || LANGMATCHES(LANG(?o), {string(language)})" for language in self.languages)
        return f'FILTER(!isLiteral(?o) || LANG(?o) = ""{wanted})' if wanted else ""

    @property
    def _own_classes(self) -> str:
        typing = nodes(self.words.type + self.words.subclass, ", ")
        declaring = nodes(self.words.class_classes + self.words.property_classes, ", ")
        is_own = f"STRSTARTS(STR(?o), {string(self.class_namespace)})"
        own = f" FILTER(?p NOT IN ({typing}) || ?o IN ({declaring}) || {is_own})"
        return own if self.class_namespace else ""


def _hit(row: Row) -> list[str]:
    return [row["s"][0], row["o"][0]]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
