"""Putting each kind of question to the services behind a graph, about a name that the graph should have."""

import dataclasses
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

from annotator.errors import ServiceError
from annotator.graph.remote.lookup import DBpediaLookup
from annotator.graph.remote.service import MovingService, WebService
from annotator.graph.remote.sources import open_backend
from annotator.graph.remote.store import TripleStore
from annotator.graph.remote.wikidata import SCHOLARLY_ELSEWHERE, WikibaseApi
from annotator.graph.spec import LIVE_GRAPHS, GraphSpec

Probe: TypeAlias = tuple[WebService, str, Callable[[], Mapping[Any, Any]]]

_WELL_KNOWN = "Berlin"


def check_services(spec: GraphSpec) -> Iterator[tuple[Literal["ok", "FAILED", "note"], str]]:
    """Whether each question got a useful answer, and a line that says so. No stored reply is used."""
    refusal = None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        for probes in (_endpoint_probes, _lookup_probes, _api_probes):
            try:
                for service, question, ask in probes(dataclasses.replace(spec, cache=Path(cache))):
                    answered = any(ask().values())
                    if isinstance(service, MovingService) and service.refusal not in (None, refusal):
                        refusal = service.refusal
                        yield "note", f"{refusal}. Until June 2027, {service.name} answers instead"
                    finding = f"{service.name}: {question}"
                    yield ("ok", finding) if answered else ("FAILED", f"{finding}: nothing found")
            except ServiceError as error:
                yield "FAILED", str(error)
    if spec.name == "wikidata" and spec.wikidata_sparql_url is None:
        yield "note", SCHOLARLY_ELSEWHERE


def _endpoint_probes(spec: GraphSpec) -> Iterator[Probe]:
    store = open_backend(spec).store
    name = _WELL_KNOWN if spec.name in LIVE_GRAPHS else _some_name(store)
    yield store.endpoint, f"what is named {name!r}", lambda: store.named([name])
    iris = [iri for iri, _ in store.named([name])[name]][:20]
    yield store.endpoint, "its names and classes", lambda: store.outlines(iris)
    yield store.endpoint, "its facts", lambda: store.facts(iris)
    # Nothing need link to it, so for these two any well-formed answer will do.
    yield store.endpoint, "how much links to it", lambda: {"": store.popularity(iris)}
    fewest = sorted(iris, key=store.popularity(iris).__getitem__)[:1]
    yield store.endpoint, "what links to it", lambda: {"": store.linking_to(fewest)}


def _some_name(store: TripleStore) -> str:
    names = store.column(f"SELECT (STR(?o) AS ?x) {{ {store.any_name} }} LIMIT 1")
    if not names:
        raise ServiceError(
            f"{store.endpoint.name}: holds no names, such as rdfs:label, in the chosen language"
        )
    return names[0]


def _lookup_probes(spec: GraphSpec) -> Iterator[Probe]:
    if spec.name == "dbpedia":
        lookup = DBpediaLookup(WebService(spec.lookup_url, spec))
        yield lookup.service, f"search for {_WELL_KNOWN!r}", lambda: lookup.search([_WELL_KNOWN])


def _api_probes(spec: GraphSpec) -> Iterator[Probe]:
    if spec.name in LIVE_GRAPHS:
        api = WikibaseApi(WebService(spec.wikidata_api_url, spec), ("en", "mul"))
        yield api.service, f"prefix search for {_WELL_KNOWN!r}", lambda: api.by_prefix([_WELL_KNOWN])
        items = [iri for iri, _ in api.by_prefix([_WELL_KNOWN])[_WELL_KNOWN]][:5]
        if spec.name == "dbpedia":
            yield api.service, "its Wikipedia article", lambda: api.english_articles(items)
        else:
            yield api.service, "full-text search", lambda: api.by_words([_WELL_KNOWN])
            yield api.service, "its statements", lambda: api.facts(items)
