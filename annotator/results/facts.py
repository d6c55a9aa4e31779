"""Facts from the graph about linked entities, to add to a table as columns."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from annotator.arrays import Ints
from annotator.errors import AnnotatorError
from annotator.graph.index import QUALIFIER, Classes, Index, Properties
from annotator.graph.interface import Graph
from annotator.graph.wikibase import ENTITY
from annotator.pipeline.annotation import Annotation

Facts: TypeAlias = Mapping[str, Mapping[str, str]]  # property's label: {entity's IRI: its values}
_UNIT_ITEM = re.compile(r"(?<=\d )Q\d+(?=;|$)")


def find_terms(terms: Classes | Properties, wanted: str) -> Ints:
    """The classes or properties with this IRI, last part of an IRI, or label, in any letter case."""
    every = np.arange(len(terms.iri))
    iris, labels = (names.take(every).str.to_lowercase() for names in (terms.iri, terms.label))
    name = wanted.strip().lower()
    return every[((iris == name) | (iris.str.replace(r"^.*[/#]", "") == name) | (labels == name)).to_numpy()]


def check_properties(graph: Graph, wanted: Sequence[str]) -> None:
    """Refuse a name that no property has. Of a remote graph, that cannot be known beforehand."""
    for name in wanted:
        if graph.whole is not None and not len(_properties(graph.whole, name)):
            raise AnnotatorError(f"the graph has no property {name!r}; give its IRI or its label")


def find_facts(annotations: Sequence[Annotation], graph: Graph, wanted: Sequence[str]) -> Facts:
    """The values of the wanted properties for all linked entities. Several values are joined by "; "."""
    if not wanted:
        return {}
    linked = (
        pl.concat(links["entity"] for each in annotations for links in (each.cells, each.listed))
        .drop_nulls()
        .unique()
        .sort()
    )
    if linked.is_empty():
        return {}
    index = graph.index_around(linked)
    entities = index.find_iris(linked)
    return {
        index.properties.label.take(properties).item(0): _with_unit_names(
            _values(index, entities[entities >= 0], properties), graph
        )
        for name in wanted
        if len(properties := _properties(index, name))
    }


def _properties(index: Index, name: str) -> Ints:
    found = find_terms(index.properties, name)
    return found[found != QUALIFIER]


def _values(index: Index, entities: Ints, properties: Ints) -> dict[str, str]:
    owners, texts = [], []
    for facts in (index.outgoing, index.literals):
        owner, places = facts.of(entities)
        kept = np.isin(facts.property[places], properties)
        owners.append(entities[owner[kept]])
        if facts is index.literals:
            texts.append(index.literals.text.take(places[kept]))
        else:
            objects = index.outgoing.entity[places[kept]].astype(np.int64)
            labels = index.entities.label.take(objects)
            texts.append(labels.zip_with(labels != "", index.entities.iri.take(objects)))
    values = pl.DataFrame({"iri": index.entities.iri.take(np.concatenate(owners)), "text": pl.concat(texts)})
    return dict(values.group_by("iri").agg(pl.col("text").unique().sort().str.join("; ")).iter_rows())


def _with_unit_names(values: dict[str, str], graph: Graph) -> dict[str, str]:
    """Wikidata's rarer units are stored by their ids: "5 Q4916" becomes "5 euro"."""
    items = sorted({item for text in values.values() for item in _UNIT_ITEM.findall(text)})
    if not items:
        return values
    iris = ENTITY + pl.Series(items)
    index = graph.index_around(iris)
    labels = dict(zip(items, index.entities.label.take(index.find_iris(iris)), strict=True))
    return {
        iri: _UNIT_ITEM.sub(lambda item: labels[item[0]] or item[0], text) for iri, text in values.items()
    }
