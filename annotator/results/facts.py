"""Facts from the graph about linked entities, to add to a table as columns."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from annotator.arrays import Ints
from annotator.errors import AnnotatorError
from annotator.graph.index import QUALIFIER, Classes, Index, Properties
from annotator.graph.interface import Graph
from annotator.graph.lists import is_list
from annotator.graph.wikibase import ENTITY
from annotator.pipeline.annotation import Annotation

_UNIT_ITEM = re.compile(r"(?<=\d )Q\d+(?=;|$)")


class Facts(dict[str, Mapping[str, str]]):
    """By a property's label or a list's header, the values of each entity."""

    def __init__(self, of_list: bool = False) -> None:
        self.link_titles = ("id", "name") if of_list else ("IRI", "label")


def find_terms(terms: Classes | Properties, wanted: str) -> Ints:
    """The classes or properties with this IRI, last part of an IRI, or label, in any letter case."""
    every = np.arange(len(terms.iri))
    iris, labels = (names.take(every).str.to_lowercase() for names in (terms.iri, terms.label))
    name = wanted.strip().lower()
    return every[((iris == name) | (iris.str.replace(r"^.*[/#]", "") == name) | (labels == name)).to_numpy()]


def is_addable(graph: Graph, name: str) -> bool:
    """Of a remote graph, that cannot be known beforehand."""
    return graph.whole is None or len(_properties(graph.whole, name)) > 0 or any(_written(graph, name))


def check_properties(graph: Graph, wanted: Sequence[str]) -> None:
    for name in wanted:
        if not is_addable(graph, name):
            if graph.whole is not None and is_list(graph.whole):
                raise AnnotatorError(f"the list has no column {name!r}")
            raise AnnotatorError(f"the graph has no property {name!r}; give its IRI or its label")


def find_facts(annotations: Sequence[Annotation], graph: Graph, wanted: Sequence[str]) -> Facts:
    """The wanted values of all linked entities; a list's as they are written. Several are joined by "; "."""
    facts = Facts(graph.whole is not None and is_list(graph.whole))
    links = [links["entity"] for each in annotations if wanted for links in (each.cells, each.listed)]
    if not links or (linked := pl.concat(links).drop_nulls().unique().sort()).is_empty():
        return facts
    index = graph.index_around(linked)
    entities = index.find_iris(linked)
    for name in wanted:
        title, values = None, {}
        if len(properties := _properties(index, name)):
            title = index.properties.label.take(properties).item(0)
            values = _with_unit_names(_values(index, entities[entities >= 0], properties), graph)
        for header, cells in _written(graph, name):
            own = cells.filter(pl.col("iri").is_in(linked.implode())).drop_nulls().group_by("iri")
            title = header
            values |= dict(own.agg(pl.col("text").unique(maintain_order=True).str.join("; ")).iter_rows())
        if title is not None:
            facts[title] = values
    return facts


def _written(graph: Graph, name: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """From each list with such a column, its header, and each row's `iri` and `text`."""
    from annotator.graph.local.written_lists import written_lists

    for listed in written_lists(graph):
        spelt = {header.casefold(): header for header in listed.rows.columns}
        if header := name if name in listed.rows else spelt.get(name.strip().casefold()):
            iris = listed.ids if listed.iris is None else listed.iris
            yield header, pl.DataFrame({"iri": iris, "text": listed.rows[header]})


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
            labels, iris = index.entities.label.take(objects), index.entities.iri.take(objects)
            texts.append(iris if is_list(index) else labels.zip_with(labels != "", iris))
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
