"""Entities' ids in the Reconciliation API, and how a client gets from an id to the entity's own address.

A client may percent-encode an id before it puts it into the `view` template. A whole IRI does not survive
that, so the service is also offered with ids that lack the graph's namespace.
"""

import os
from dataclasses import dataclass

import numpy as np
import polars as pl

from annotator.graph.interface import Graph

_LIVE = {"dbpedia": "http://dbpedia.org/resource/", "wikidata": "http://www.wikidata.org/entity/"}
_SAMPLE = 2_000
_NEARLY_ALL = 0.99
_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Identifiers:
    namespace: str = ""  # left out of the ids

    def whole(self, id: str) -> str:
        return id if "://" in id else self.namespace + id

    def short(self, iri: str) -> str:
        return iri.removeprefix(self.namespace)


def has_web_addresses(graph: Graph) -> bool:
    """Whether all entities do. A client makes links of them, and `javascript:` must never be one."""
    if graph.whole is None:
        return graph.vocabulary in _LIVE
    iris = graph.whole.entities.iri
    parts = (iris.take(np.arange(at, min(at + _AT_ONCE, len(iris)))) for at in range(0, len(iris), _AT_ONCE))
    return len(iris) > 0 and all(part.str.contains("^https?://").all() for part in parts)


def namespace(graph: Graph) -> str:
    """The web address with which nearly all entities' IRIs begin, or nothing."""
    if graph.whole is None:
        return _LIVE.get(graph.vocabulary, "")
    iris = graph.whole.entities.iri
    sample = iris.take(np.arange(0, len(iris), 1 + len(iris) // _SAMPLE)).sort()
    if sample.is_empty():
        return ""
    odd = int(len(sample) * (1 - _NEARLY_ALL) / 2)
    shared = os.path.commonprefix([sample[odd], sample[-1 - odd]])  # noqa: RUF071 (these are no paths)
    return pl.Series([shared]).str.extract(r"^(https?://.+[/#])").fill_null("").item()
