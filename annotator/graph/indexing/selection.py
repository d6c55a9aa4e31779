"""Which nodes are classes, properties, or not to be entities, and how often each is linked to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from annotator.arrays import Ints, distinct, firsts, pack, unpack
from annotator.graph.indexing.nodes import Flag, Nodes
from annotator.graph.indexing.routing import Routed
from annotator.graph.indexing.spill_files import SpillFile, in_order
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.vocabulary import Vocabulary

_LARGE_ONTOLOGY = 200  # classes
_INSTANCES_PER_CLASS = 5  # at most, in an ontology: such as its units and tags
_SMALL_GLOSSARY = 5000  # terms
_CLASSES_PER_INSTANCE = 10  # in a smaller ontology


@dataclass(frozen=True)
class Selection:
    types: SpillFile  # subject, object
    links: SpillFile  # object, predicate, subject; each once
    subclasses: tuple[Ints, Ints]  # the class above and the class below, in that order
    popularity: Ints


def select(
    routed: Routed, nodes: Nodes, words: Vocabulary, skipped: Sequence[str], space: Workspace
) -> Selection:
    """Set the nodes' flags, and turn hashes into the numbers of nodes."""
    pieces = (nodes.without_replaced(piece) for piece in routed.subclasses.drain())
    edges = [pack(nodes.resolved(piece["object"]), nodes.resolved(piece["subject"])) for piece in pieces]
    subclasses = unpack(distinct(np.concatenate(edges)))
    unwanted = nodes.target[nodes.find(skipped)]
    nodes.mark(np.concatenate([*subclasses, unwanted]), Flag.CLASS)
    nodes.mark(nodes.find(routed.predicates), Flag.PROPERTY | Flag.BARRED)
    meanings = {
        Flag.CLASS | Flag.DECLARED_CLASS: nodes.find(words.class_classes),
        Flag.PROPERTY | Flag.DECLARED_PROPERTY | Flag.BARRED: nodes.find(words.property_classes),
        Flag.TRANSITIVE: nodes.find(words.transitive_classes),
        Flag.IDENTIFIER: nodes.find(words.identifier_classes),
        Flag.CONCEPT: nodes.find(words.concept_classes),
        # Not their subclasses, under which Wikidata has awards, offices and more.
        Flag.BARRED: nodes.find(words.unanswerable_classes),
        Flag.BARRED | Flag.SKIPPED: _with_descendants(unwanted, subclasses),
    }
    stated, types = _mark_instances(routed.types, meanings, nodes, space), space.spill_file()
    _admit_or_bar_classes(nodes, subclasses, words, space)
    _link_terms(subclasses, routed, nodes, words)
    for piece in stated.drain():
        piece = piece.filter(~nodes.has(piece["subject"].to_numpy(), Flag.BARRED))
        nodes.mark(piece["object"].to_numpy(), Flag.CLASS)
        types.add(piece)
    _admit_concepts_as_classes(nodes, space)
    links, popularity = _count_links(routed.links, nodes, space)
    return Selection(types, links, subclasses, popularity)


def _with_descendants(classes: Ints, subclasses: tuple[Ints, Ints]) -> Ints:
    if not len(classes):
        return classes
    import networkx  # slow to import, and most builds skip no class

    hierarchy: networkx.DiGraph[int] = networkx.DiGraph(
        zip(*(end.tolist() for end in subclasses), strict=True)
    )
    hierarchy.add_nodes_from(tops := classes.tolist())
    return np.concatenate(list(networkx.bfs_layers(hierarchy, tops)))


def _mark_instances(types: SpillFile, meanings: dict[int, Ints], nodes: Nodes, space: Workspace) -> SpillFile:
    def numbered(piece: pl.DataFrame) -> pl.DataFrame:
        subjects = nodes.numbers(piece["subject"])
        rows = pl.DataFrame({"subject": subjects, "object": nodes.resolved(piece["object"])})
        return rows.filter(~nodes.has(subjects, Flag.REDIRECT))

    kept = space.spill_file()
    for piece in space.map(numbered, types.drain()):
        subjects, classes = (column.to_numpy() for column in piece)
        for flags, meaning in meanings.items():
            nodes.mark(subjects[np.isin(classes, meaning)], flags)
        nodes.mark(classes, Flag.INSTANTIATED)
        kept.add(piece)
    return kept


def _mark_instantiated(subclasses: tuple[Ints, Ints], nodes: Nodes) -> None:
    above, below = subclasses
    while (rising := nodes.has(below, Flag.INSTANTIATED) & ~nodes.has(above, Flag.INSTANTIATED)).any():
        nodes.mark(above[rising], Flag.INSTANTIATED)


def _admit_or_bar_classes(
    nodes: Nodes, subclasses: tuple[Ints, Ints], words: Vocabulary, space: Workspace
) -> None:
    """An ontology with few or no instances is itself what tables are linked to.

    In a small one with some, that holds for the classes that have none.
    """
    instances = declared = of_known_graph = 0
    for part in space.slices(len(nodes)):
        is_declared = nodes.has(part, Flag.DECLARED_CLASS)
        instances += (nodes.has(part, Flag.STATED) & ~nodes.has(part, Flag.BARRED | Flag.CLASS)).sum()
        declared += is_declared.sum()
        of_known_graph += (is_declared & nodes.has(part, Flag.HOME)).sum()
    some = declared * _INSTANCES_PER_CLASS >= instances and 2 * of_known_graph <= declared
    every = some and declared >= min(_LARGE_ONTOLOGY, _CLASSES_PER_INSTANCE * instances)
    if some and not every:
        _mark_instantiated(subclasses, nodes)
    for part in space.slices(len(nodes)):
        is_declared = nodes.has(part, Flag.DECLARED_CLASS)
        is_bare = is_declared & ~nodes.has(part, Flag.INSTANTIATED | Flag.HOME)
        is_term = nodes.has(part, Flag.CLASS) & (every | nodes.has(part, Flag.TERM) | (some & is_bare))
        nodes.mark(np.flatnonzero(is_term) + part.start, Flag.NAMED | Flag.ADMITTED)
        nodes.mark(np.flatnonzero(is_declared & ~is_term) + part.start, Flag.BARRED)
    if some:
        general = nodes.find(words.general_classes)
        nodes.mark(general[nodes.has(general, Flag.ADMITTED) | every], Flag.BARRED)


def _admit_concepts_as_classes(nodes: Nodes, space: Workspace) -> None:
    """A glossary's terms say what a column holds: those with a definition, and all of a small glossary."""
    concepts = others = 0
    for part in space.slices(len(nodes)):
        is_entity, is_concept = (
            nodes.has(part, Flag.STATED) & ~nodes.has(part, Flag.BARRED),
            nodes.has(part, Flag.CONCEPT),
        )
        concepts += (is_entity & is_concept).sum()
        others += (is_entity & ~is_concept & ~nodes.has(part, Flag.CLASS)).sum()
    needed = Flag.CONCEPT if not others and concepts <= _SMALL_GLOSSARY else Flag.DEFINED
    for part in space.slices(len(nodes)):
        is_term = nodes.has(part, Flag.CONCEPT) & nodes.has(part, needed) & ~nodes.has(part, Flag.BARRED)
        nodes.mark(np.flatnonzero(is_term) + part.start, Flag.CLASS)


def _link_terms(subclasses: tuple[Ints, Ints], routed: Routed, nodes: Nodes, words: Vocabulary) -> None:
    """Between classes that are entities, being a subclass is also a fact."""
    above, below = subclasses
    kept = above != below
    for end in subclasses:
        kept &= nodes.has(end, Flag.ADMITTED) & ~nodes.has(end, Flag.BARRED | Flag.HOME)
    if kept.any():
        number = routed.predicates.setdefault(words.subclass[0], len(routed.predicates))
        predicate = np.full(kept.sum(), number, np.int32)
        rows = {
            "subject": nodes.hashes[below[kept]],
            "predicate": predicate,
            "object": nodes.hashes[above[kept]],
        }
        routed.links.add(pl.DataFrame(rows))


def _count_links(stated: SpillFile, nodes: Nodes, space: Workspace) -> tuple[SpillFile, Ints]:
    def numbered(piece: pl.DataFrame) -> pl.DataFrame:
        piece = nodes.without_replaced(piece)
        subjects = nodes.resolved(piece["subject"])
        rows = {
            "object": nodes.resolved(piece["object"]),
            "predicate": piece["predicate"],
            "subject": subjects,
        }
        return pl.DataFrame(rows).filter(~nodes.has(subjects, Flag.SKIPPED))

    def once_each(piece: pl.DataFrame) -> pl.DataFrame:
        piece = in_order(piece, piece.columns)
        return piece.filter(np.logical_or.reduce([firsts(column.to_numpy()) for column in piece]))

    by_object, links = space.sorted_spill_file(), space.spill_file()
    for piece in space.map(numbered, stated.drain()):
        by_object.add(piece)
    popularity = space.table(len(nodes), np.int32)
    for piece in space.map(once_each, by_object.drain()):
        objects, counts = np.unique(piece["object"].to_numpy(), return_counts=True)
        popularity[objects] = counts
        nodes.mark(objects, Flag.LINKED)
        # A disambiguation page that a fact points to is what a table made from that fact means.
        pages = objects[nodes.has(objects, Flag.DISAMBIGUATION) & ~nodes.has(objects, Flag.SKIPPED)]
        nodes.flags[pages] &= ~np.uint32(Flag.BARRED)
        links.add(piece)
    return links, popularity
