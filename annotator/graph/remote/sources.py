"""The three kinds of remote graph: which services each asks, and in what order it searches them."""

import dataclasses
import logging
import math
import re
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import quote

from annotator.errors import ServiceError
from annotator.graph.remote import search_texts
from annotator.graph.remote.lookup import DBpediaLookup
from annotator.graph.remote.resemblance import FOUND, MISSPELT
from annotator.graph.remote.service import MovingService, WebService
from annotator.graph.remote.store import Fact, Hit, TripleStore
from annotator.graph.remote.wikidata import WikibaseApi
from annotator.graph.spec import FORMER_WIKIDATA_SPARQL_URL, WIKIDATA_SPARQL_URL, GraphSpec
from annotator.graph.vocabulary import PLAIN, Vocabulary, combined, profiles
from annotator.graph.wikibase import ENTITY, with_parents

Find: TypeAlias = Callable[[list[str]], Mapping[str, Sequence[Hit]]]

_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_ALIAS = "http://www.w3.org/2004/02/skos/core#altLabel"
_REST = 600  # seconds for which a search service that is down is left alone

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SearchStep:
    texts: Callable[[Sequence[str]], list[str]]  # what to try for a mention's spellings
    find: Find
    form: Callable[[str], str] = str  # how this service wants a text written
    unless: float = FOUND  # skipped for a mention that already has a hit this close


@dataclass(frozen=True)
class Backend:
    store: TripleStore
    searches: Sequence[SearchStep]
    facts: Callable[[Iterable[str]], dict[str, list[Fact]]]
    services: Sequence[WebService]  # the first answers the first search
    names_per_request: int = 1  # at best
    vocabulary: str | None = None  # None if the data must tell
    index_words: Vocabulary | None = None
    fallback: WebService | None = None  # is asked for each name that the others do not find


def open_backend(spec: GraphSpec) -> Backend:
    return {"dbpedia": _dbpedia, "wikidata": _wikidata}.get(str(spec.name), _endpoint)(spec)


def open_store(spec: GraphSpec) -> tuple[TripleStore, Vocabulary | None]:
    """The graph's endpoint without its search services, and the backend's `index_words`."""
    if spec.name != "wikidata":
        return (_dbpedia_store if spec.name == "dbpedia" else _endpoint_store)(spec), None
    if spec.wikidata_api_url == GraphSpec.wikidata_api_url:
        return _wikibase_store(spec, ENTITY)
    return _wikibase_store(spec, WikibaseApi(WebService(spec.wikidata_api_url, spec), ()).namespace)


def _endpoint_store(spec: GraphSpec) -> TripleStore:
    languages = (*with_parents(spec.languages), "mul") if spec.languages else ()
    return TripleStore(WebService(str(spec.name), spec), combined(), languages)


def _endpoint(spec: GraphSpec) -> Backend:
    store = _endpoint_store(spec)
    searches = [
        SearchStep(search_texts.titles, store.named, unless=math.inf),
        SearchStep(search_texts.slips, store.named, unless=MISSPELT),
        SearchStep(search_texts.fragments, store.containing),
    ]
    return Backend(store, searches, store.facts, [store.endpoint], names_per_request=20)


def _wikibase_languages(spec: GraphSpec) -> tuple[str, ...]:
    return *with_parents(spec.languages or ["en"]), "mul"


def _wikibase_store(spec: GraphSpec, namespace: str) -> tuple[TripleStore, Vocabulary | None]:
    endpoint = (
        MovingService(WIKIDATA_SPARQL_URL, FORMER_WIKIDATA_SPARQL_URL, spec)
        if spec.wikidata_sparql_url is None
        else WebService(spec.wikidata_sparql_url, spec)
    )
    direct = namespace.removesuffix("entity/") + "prop/direct/"
    words = dataclasses.replace(profiles()["wikidata"], label=(_RDFS + "label",))
    words = dataclasses.replace(words, alias=(_ALIAS, *words.alias))
    store = TripleStore(endpoint, words, _wikibase_languages(spec), direct)
    if namespace == ENTITY:
        return store, None
    words = _wikibase_words(store, namespace)
    return dataclasses.replace(store, words=words), words


def _wikidata(spec: GraphSpec) -> Backend:
    api = WikibaseApi(WebService(spec.wikidata_api_url, spec), _wikibase_languages(spec))
    store, index_words = _wikibase_store(spec, api.namespace)
    facts = store.facts if index_words else api.facts
    searches = [
        SearchStep(search_texts.as_written, api.by_prefix, str.lower, math.inf),
        SearchStep(search_texts.given, api.by_prefix, str.lower),
        SearchStep(search_texts.slips, store.named, unless=MISSPELT),
        SearchStep(search_texts.unstuttered, api.by_prefix, str.lower, MISSPELT),
        SearchStep(search_texts.as_written, api.by_words, search_texts.plain, MISSPELT),
        SearchStep(search_texts.beginnings, api.by_prefix, str.lower, MISSPELT),
        SearchStep(search_texts.long_words, api.by_words, search_texts.plain, MISSPELT),
    ]
    return Backend(
        store, searches, facts, [api.service, store.endpoint], vocabulary="wikidata", index_words=index_words
    )


def _wikibase_words(store: TripleStore, namespace: str) -> Vocabulary:
    """Another Wikibase numbers its properties as it likes, but by custom names these two as Wikidata does."""

    def called(name: str) -> tuple[str, ...]:
        claim = "<http://wikiba.se/ontology#directClaim>"
        return tuple(store.column(f'?property <{_RDFS}label> "{name}"@en ; {claim} ?x'))

    typing, subclassing = called("instance of"), called("subclass of")
    return dataclasses.replace(
        profiles()[PLAIN],
        type=typing,
        subclass=subclassing,
        also_facts=typing + subclassing,
        property_prefixes=(namespace + "P", store.property_namespace + "P"),
    )


def _dbpedia_store(spec: GraphSpec) -> TripleStore:
    profile, plain = profiles()["dbpedia"], profiles()[PLAIN]
    words = dataclasses.replace(
        plain,
        label=(_RDFS + "label", "http://xmlns.com/foaf/0.1/name"),
        alias=(_ALIAS, "http://xmlns.com/foaf/0.1/nick"),
        type=plain.type[:1],
        redirect=profile.redirect,
        disambiguates=profile.disambiguates,
        ignored=profile.ignored,
    )
    languages = with_parents([*spec.languages, "en"])
    endpoint = WebService(spec.dbpedia_sparql_url, spec)
    return TripleStore(endpoint, words, languages, profile.class_namespace, profile.class_namespace)


def _dbpedia(spec: GraphSpec) -> Backend:
    store = _dbpedia_store(spec)
    either = _EitherSearch(
        DBpediaLookup(WebService(spec.lookup_url, spec)),
        WikibaseApi(WebService(spec.wikidata_api_url, spec), store.languages),
    )
    searches = [
        SearchStep(search_texts.as_written, either.in_lookup, search_texts.plain, math.inf),
        SearchStep(search_texts.titles, lambda texts: _only_articles(store.named(texts)), unless=math.inf),
        SearchStep(search_texts.given, either.in_lookup, search_texts.plain),
        SearchStep(search_texts.as_written, either.in_wikidata, str.lower),
    ]
    return Backend(
        store,
        searches,
        store.facts,
        [either.lookup.service, store.endpoint, either.api.service],
        vocabulary="dbpedia",
        fallback=either.api.service,
    )


def _only_articles(found: Mapping[str, list[Hit]]) -> dict[str, list[Hit]]:
    """A category bears the same label as its article, and classes and properties have labels too."""
    article = re.compile(re.escape(_resource("")) + "(?!Category:|Template:|File:)")
    return {text: [hit for hit in hits if article.match(hit[0])] for text, hits in found.items()}


class _EitherSearch:
    """DBpedia's two sources of candidates. A run goes on while one of them is up, and says so."""

    def __init__(self, lookup: DBpediaLookup, api: WikibaseApi) -> None:
        self.lookup, self.api = lookup, api
        self._outages: dict[WebService, tuple[float, ServiceError]] = {}
        for service, find in ((lookup.service, lookup.search), (api.service, api.by_prefix)):
            if service.answers.about.get("missed"):
                # If it is back, the graph's identity changes, so that tables finished without it are redone.
                edition = uuid.uuid4().hex
                if edition in self._unless_down(service, find, [edition]):
                    service.answers.note(edition=edition, missed=False)

    def in_lookup(self, texts: list[str]) -> Mapping[str, Sequence[Hit]]:
        return self._unless_down(self.lookup.service, self.lookup.search, texts)

    def in_wikidata(self, texts: list[str]) -> Mapping[str, Sequence[Hit]]:
        return self._unless_down(self.api.service, self._articles, texts)

    def _articles(self, texts: list[str]) -> dict[str, list[Hit]]:
        found = {text: hits[:10] for text, hits in self.api.by_prefix(texts).items()}
        titles = self.api.english_articles(item for hits in found.values() for item, _ in hits)
        return {
            text: [(_resource(titles[item]), name) for item, name in hits if titles.get(item)]
            for text, hits in found.items()
        }

    def _unless_down(self, service: WebService, find: Find, texts: list[str]) -> Mapping[str, Sequence[Hit]]:
        self._outages = {down: outage for down, outage in self._outages.items() if time.time() < outage[0]}
        if service not in self._outages:
            try:
                return find(texts)
            except ServiceError as error:
                self._outages[service] = time.time() + _REST, error
                if len(self._outages) == 1:
                    _log.warning(
                        f"{error}. Going on without it: some links may be missed until you run again."
                    )
        if len(self._outages) > 1:
            raise ServiceError("; ".join(str(error) for _, error in self._outages.values()))
        service.answers.note(missed=True)
        return {}


def _resource(title: str) -> str:
    name = "".join(quote(letter) if letter in '"%?\\^`' else letter for letter in title.replace(" ", "_"))
    return profiles()["dbpedia"].named_namespaces[0] + name
