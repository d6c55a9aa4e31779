"""The arrays of classes: their ancestors, and the sets of them that entities have."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from annotator.arrays import Ints, distinct, firsts, locate, members, offsets_of, pack, unpack
from annotator.graph.index import ClassSets
from annotator.graph.indexing.axioms import write_equivalents
from annotator.graph.indexing.entities import NumberedEntities
from annotator.graph.indexing.iris import local_names
from annotator.graph.indexing.nodes import Flag, Nodes
from annotator.graph.indexing.routing import Role
from annotator.graph.indexing.selection import Selection
from annotator.graph.indexing.spill_files import SpillFile
from annotator.graph.indexing.stores import ArrayStore
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.vocabulary import PLAIN, Vocabulary, profiles

_FARTHEST_ANCESTOR = 8  # steps


@dataclass(frozen=True)
class NumberedClasses:
    iris: pl.Series
    typeset: Ints  # for each entity
    of_typeset: ClassSets
    profile: str


def write_classes(
    nodes: Nodes,
    selection: Selection,
    entities: NumberedEntities,
    axioms: pl.DataFrame,
    words: Vocabulary,
    space: Workspace,
) -> NumberedClasses:
    table = entities.schema.filter(nodes.has(entities.schema["node"].to_numpy(), Flag.CLASS)).sort("iri")
    iris, own, out = table["iri"], table["node"].to_numpy(), space.out
    by_node = np.argsort(own)

    def numbers(class_nodes: Ints) -> Ints:
        return by_node[np.searchsorted(own, class_nodes, sorter=by_node)]

    above, below = map(numbers, selection.subclasses)
    _write_ancestors(*unpack(distinct(pack(below, above))), len(table), space)
    general = iris.is_in(list(words.general_classes)).to_numpy()
    by_entity = space.sorted_spill_file()
    for piece in selection.types.drain():
        types = numbers(piece["object"].to_numpy()).astype(np.int32)
        by_entity.add(pl.DataFrame({"entity": entities.of(piece["subject"].to_numpy()), "type": types}))
    sets, typeset, profile = _find_typesets(by_entity, iris, general, entities.count, space)
    instances = np.zeros(len(sets), np.int64)
    for part in space.slices(entities.count):
        out.append("entities.typeset", typeset[part])
        np.add.at(instances, typeset[part], 1)
    out.append_strings("classes.iri", iris)
    out.append_strings("classes.label", table["label"].fill_null(local_names(iris)))
    out.append_strings("classes.description", table["description"])
    write_equivalents("classes", axioms.filter(axioms["role"] == Role.EQUIVALENT_CLASS), iris, out)
    out.append("classes.entity", entities.of(own))
    out.append("classes.size", _write_closures(sets, instances, len(table), space))
    out.append(
        "classes.general", general | ~iris.str.starts_with(profiles()[profile].class_namespace).to_numpy()
    )
    return NumberedClasses(iris, typeset, _read_sets(out, "classes.of_typeset"), profile)


def _write_ancestors(below: Ints, above: Ints, count: int, space: Workspace) -> None:
    """A breadth-first search from many classes at once, several times as fast as networkx's from each."""
    parents = offsets_of(below, count)
    for part in space.slices(count):
        start = np.arange(part.start, part.stop)
        levels = [known := pack(start, start)]
        while len(levels) <= _FARTHEST_ANCESTOR and len(levels[-1]):
            origin, reached = unpack(levels[-1])
            owner, places = members(parents, reached)
            found = distinct(pack(origin[owner], above[places]))
            levels.append(found[locate(known, found) < 0])
            known = np.sort(np.concatenate([known, levels[-1]]))
        distance = np.repeat(np.arange(len(levels)), [len(level) for level in levels])
        _append_sets(space.out, "classes.ancestors", np.concatenate(levels), distance)
    space.out.close_records("classes.ancestors", "type", count)


def _append_sets(out: ArrayStore, name: str, pairs: Ints, distance: Ints) -> tuple[Ints, Ints]:
    """Write packed pairs of an owner and a class, each with its least distance."""
    order = np.lexsort((distance, pairs))
    order = order[firsts(pairs[order])]
    owners, types = unpack(pairs[order])
    out.append_records(name, owners, type=types.astype(np.int32), distance=distance[order].astype(np.uint8))
    return owners, types


def _read_sets(out: ArrayStore, name: str) -> ClassSets:
    return ClassSets(*(out.read(f"{name}.{field}") for field in ("offsets", "type", "distance")))


def _find_typesets(
    by_entity: SpillFile, iris: pl.Series, general: Ints, count: int, space: Workspace
) -> tuple[list[tuple[int, ...]], Ints, str]:
    """The distinct sets of direct classes in order, each entity's set, and the profile that most follow."""
    homes = {
        name: iris.str.starts_with(profile.class_namespace).to_numpy()
        for name, profile in profiles().items()
        if profile.class_namespace
    }
    followers: Counter[str] = Counter()
    seen: dict[tuple[int, ...], int] = {(): 0}
    typeset, typed = space.table(count, np.int32), 0
    for piece in by_entity.drain():
        entities, types = unpack(distinct(pack(*(column.to_numpy() for column in piece))))
        followers.update({name: int(firsts(entities[home[types]]).sum()) for name, home in homes.items()})
        entities, types = entities[~general[types]], types[~general[types]]
        typeset[entities[firsts(entities)]] = _number_sets(entities, types, seen)
        typed += int(firsts(entities).sum())
    sets = sorted(seen)
    renumbered = np.argsort([seen[each] for each in sets])
    for part in space.slices(count):
        typeset[part] = renumbered[typeset[part]]
    profile = max(homes, key=followers.__getitem__)
    return sets, typeset, profile if 2 * followers[profile] > typed else PLAIN


def _number_sets(entities: Ints, types: Ints, seen: dict[tuple[int, ...], int]) -> Ints:
    """A provisional number for each entity's set. Only one example of each set is handled in Python."""
    starts = np.flatnonzero(firsts(entities))
    ends = np.append(starts[1:], len(entities))
    digests = np.add.reduceat(pl.Series(types).hash().to_numpy(), starts)
    _, examples, which = np.unique(digests, return_index=True, return_inverse=True)
    numbers = [seen.setdefault(tuple(types[starts[at] : ends[at]].tolist()), len(seen)) for at in examples]
    return np.array(numbers, np.int32)[which]


def _write_closures(sets: list[tuple[int, ...]], instances: Ints, classes: int, space: Workspace) -> Ints:
    """Write each typeset with all its ancestors, and return the size of each class."""
    ancestors, size = _read_sets(space.out, "classes.ancestors"), np.zeros(classes, np.int64)
    for part in space.slices(len(sets)):
        direct = np.array([each for types in sets[part] for each in types], np.int64)
        typesets = np.repeat(np.arange(part.start, part.stop), [len(types) for types in sets[part]])
        owner, places = ancestors.of(direct)
        pairs = pack(typesets[owner], ancestors.type[places])
        typesets, types = _append_sets(space.out, "classes.of_typeset", pairs, ancestors.distance[places])
        np.add.at(size, types, instances[typesets])
    space.out.close_records("classes.of_typeset", "type", len(sets))
    return size
