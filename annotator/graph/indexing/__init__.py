"""Triples to the arrays of an index.

Each stage streams pieces from one spill file to the next, so the same code serves a few triples in memory
and a dump that spills to disk. Nothing in the result depends on the order or the size of the pieces.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from annotator.graph.index import Index
from annotator.graph.indexing.classes import write_classes
from annotator.graph.indexing.entities import write_entities
from annotator.graph.indexing.facts import write_links, write_values
from annotator.graph.indexing.indirect_names import add_indirect_names
from annotator.graph.indexing.names import write_names
from annotator.graph.indexing.nodes import number_nodes
from annotator.graph.indexing.properties import PropertyWriter
from annotator.graph.indexing.routing import route
from annotator.graph.indexing.selection import select
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.vocabulary import Vocabulary, combined

STAGES = ("nodes", "popularity", "entities", "names", "classes", "links", "values", "properties")


@dataclass(frozen=True)
class IndexRecipe:
    languages: Sequence[str] = ()
    skipped_classes: Sequence[str] = ()  # IRIs
    popularity: Mapping[str, int] = field(default_factory=dict)
    words: Vocabulary = field(default_factory=combined)
    label_predicates: Sequence[str] = ()


@dataclass(frozen=True)
class Findings:
    profile: str  # of the vocabulary that the graph follows
    named: int  # the entities that the graph gives a name
    has_chosen_labels: bool  # whether it uses any of the recipe's `label_predicates`


def index_in_memory(
    triples: Iterable[pl.DataFrame],
    *,
    languages: Sequence[str] = (),
    popularity: Mapping[str, int] | None = None,
    vocabulary: Vocabulary | None = None,
) -> Index:
    """Index a small graph. `popularity` gives incoming links that the triples do not show, by IRI."""
    space = Workspace()
    found = build(triples, IndexRecipe(languages, (), popularity or {}, vocabulary or combined()), space)
    return Index.from_arrays(space.out.read_all(), found.profile, space.out.identity())


def build(
    triples: Iterable[pl.DataFrame],
    recipe: IndexRecipe,
    space: Workspace,
    begin: Callable[[str], object] = lambda stage: None,
) -> Findings:
    """Write the arrays to `space.out`. `begin` hears of each of `STAGES`."""
    words = recipe.words
    routed = route(triples, words, recipe.languages, recipe.label_predicates, space)
    begin("nodes")
    axioms = pl.concat(routed.axioms.drain())
    add_indirect_names(routed, axioms, space)
    nodes = number_nodes(routed.texts, words, space)
    begin("popularity")
    selection = select(routed, nodes, words, recipe.skipped_classes, space)
    begin("entities")
    entities = write_entities(nodes, selection.popularity, recipe.popularity, space)
    begin("names")
    qualified = write_names(entities, space)
    begin("classes")
    classes = write_classes(nodes, selection, entities, axioms, words, space)
    begin("links")
    properties = PropertyWriter(routed, nodes, entities.schema, axioms, classes, words, space)
    values = write_links(selection.links, qualified, entities, properties, space)
    begin("values")
    write_values(routed.literals, values, nodes, entities, properties, space)
    begin("properties")
    properties.write_statistics()
    return Findings(classes.profile, entities.named, bool(routed.chosen_labels))
