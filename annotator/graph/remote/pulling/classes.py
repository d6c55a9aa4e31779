"""The classes that the user means, and their instances."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from annotator.errors import AnnotatorError
from annotator.graph.local.building import class_iris
from annotator.graph.remote import search_texts
from annotator.graph.remote.pulling.pages import MOST_KEYS, Pages
from annotator.graph.remote.sparql import HASHES, Select, hashed_within, is_iri, nodes
from annotator.graph.remote.store import TripleStore
from annotator.graph.wikibase import with_parents

MOST_INSTANCES = 1_000_000
MOST_CLASSES = 50_000

_LISTED_AT_ONCE = 100_000
_MOST_CHOICES = 10
_WEB_PAGE = r"^https://(?:www\.wikidata\.org/wiki|dbpedia\.org/ontology)/"


class TooLarge(Exception):
    """Says what there is too much of."""


def find_class(store: TripleStore, name: str) -> tuple[str, str]:
    """The IRI and the label of a class that is given by IRI, id or label."""
    if store.languages:  # many classes are labelled in English alone
        store = dataclasses.replace(store, languages=with_parents([*store.languages, "en"]))
    ids = class_iris(re.sub(_WEB_PAGE, "", name))
    if re.fullmatch(r"Q\d+", name) and store.property_namespace.endswith("/prop/direct/"):
        ids = [store.property_namespace.removesuffix("prop/direct/") + "entity/" + name]
    found = _classes_among(store, ids)
    if not found:
        hits = store.named(search_texts.titles([name]))
        found = _classes_among(store, (iri for named in hits.values() for iri, _ in named))
    if not found:  # DBpedia's Film is labelled "movie"
        found = _classes_among(store, class_iris(name.title().replace(" ", "")))
    if not found:
        raise AnnotatorError(
            f"{store.endpoint.name}: has no class {name!r}; give its id or IRI, or its label in the singular"
        )
    labels = _texts(store, found, store.words.label)
    found = [iri for iri in found if name.lower() in map(str.lower, labels[iri])] or found  # before aliases
    label = {iri: next(iter(labels[iri]), name) for iri in found}
    if len(found) > 1:
        shown = found[:_MOST_CHOICES]
        about = _texts(store, shown, store.words.description)
        choices = "; ".join(f"{short(iri)} ({': '.join([label[iri], *about[iri][:1]])})" for iri in shown)
        more = f"; and {len(found) - len(shown)} more" * (len(found) > len(shown))
        raise AnnotatorError(f"several classes are called {name!r}; give one of {choices}{more}")
    return found[0], label[found[0]]


def short(iri: str) -> str:
    """The briefest name under which `find_class` finds this class."""
    return re.sub(r"^http://(?:www\.wikidata\.org/entity|dbpedia\.org/ontology)/(?=\w+$)", "", iri)


def _classes_among(store: TripleStore, iris: Iterable[str]) -> list[str]:
    own = sorted({iri for iri in iris if is_iri(iri) and iri.startswith(store.class_namespace)})
    used = f"VALUES ?p {{ {nodes(store.words.type + store.words.subclass)} }} ?s ?p ?x"
    found = store.column(f"VALUES ?x {{ {nodes(own)} }} FILTER EXISTS {{ {used} }}") if own else []
    return sorted(found, key=lambda iri: (len(iri), iri))  # Wikidata's older items are the better known


def _texts(store: TripleStore, iris: Sequence[str], predicates: Sequence[str]) -> Mapping[str, list[str]]:
    """Each on one line, with those in the preferred language first."""
    order = {f"@{language}": place for place, language in enumerate(store.languages or ["en"])}
    return {
        iri: [
            " ".join(text.split())[:100]
            for predicate, text, _ in sorted(facts, key=lambda fact: order.get(fact[2], len(order)))
            if predicate in predicates
        ]
        for iri, facts in store.outlines(iris, *store.words.description).items()
    }


class Instances:
    """Those of some classes and of all below them. Making this counts them, and lists none."""

    def __init__(self, store: TripleStore, pages: Pages, tops: Sequence[str]) -> None:
        self._store, self._pages = store, pages
        self._count("Counting", sorted(tops))  # which refuses most large classes at once
        self.classes = self._with_subclasses(tops)
        self._groups = self._count("Counting in subclasses", self.classes)
        # An instance of classes in several groups counts for each.
        self.count = sum(count for _, count in self._groups)

    def listed(self) -> list[str]:
        """By ranges of their hash: unlike pages by offset or by last key, these need no order."""

        def ask(classes: list[str], hashes: list[int], select: Select) -> list[str]:
            part = hashed_within(["?x"], hashes[0], hashes[-1] + 1)
            rows = select(self._store.endpoint, ["?x"], f"{self._pattern(classes)} {part}", "")
            return [row["x"][0] for row in rows]

        found: set[str] = set()
        for number, (classes, count) in enumerate(self._groups, 1):
            if count:
                stage, size = f"Listing {number}/{len(self._groups)}", HASHES * _LISTED_AT_ONCE / count
                found.update(self._pages.fetch(stage, range(HASHES), partial(ask, classes), size, HASHES))
        return sorted(filter(is_iri, found))

    def _pattern(self, classes: Sequence[str]) -> str:
        return f"VALUES ?class {{ {nodes(classes)} }} {self._store.typed('?x', '?class')} FILTER(isIRI(?x))"

    def _count(self, stage: str, classes: Sequence[str]) -> list[tuple[list[str], int]]:
        """Groups of classes, each with its number of instances."""

        def ask(group: list[str], select: Select) -> list[tuple[list[str], int]]:
            enough = f"SELECT DISTINCT ?x {{ {self._pattern(group)} }} LIMIT {MOST_INSTANCES + 1}"
            rows = select(self._store.endpoint, ["?n"], f"SELECT (COUNT(*) AS ?n) {{ {enough} }}", "")
            return [(group, sum(int(row["n"][0]) for row in rows))]

        groups = []
        for group in self._pages.fetch(stage, classes, ask, MOST_KEYS):
            groups.append(group)
            if sum(count for _, count in groups) > MOST_INSTANCES:
                raise TooLarge(f"{MOST_INSTANCES:,} instances")
        return groups

    def _with_subclasses(self, tops: Sequence[str]) -> list[str]:
        """Level by level, since endpoints run out of time or memory on a path of any length."""
        store = self._store

        def ask(classes: list[str], select: Select) -> list[str]:
            below = f"VALUES ?p {{ {nodes(store.words.subclass)} }} ?x ?p ?class FILTER(isIRI(?x))"
            rows = select(store.endpoint, ["?x"], f"VALUES ?class {{ {nodes(classes)} }} {below}", "")
            return [row["x"][0] for row in rows]

        found, level, depth = set(tops), set(tops), 0
        while level:
            above, level, depth = sorted(level), set(), depth + 1
            for iri in self._pages.fetch(f"Subclasses, level {depth}", above, ask):
                if iri not in found and is_iri(iri) and iri.startswith(store.class_namespace):
                    found.add(iri)
                    level.add(iri)
                if len(found) > MOST_CLASSES:
                    raise TooLarge(f"{MOST_CLASSES:,} subclasses")
        return sorted(found)
