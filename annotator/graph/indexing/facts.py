"""The arrays of links in both directions, and of values."""

import numpy as np
import polars as pl

from annotator.arrays import Hashes, Ints, locate
from annotator.graph.index import QUALIFIER, ValueKind
from annotator.graph.indexing.entities import NumberedEntities
from annotator.graph.indexing.nodes import Nodes
from annotator.graph.indexing.properties import PropertyWriter
from annotator.graph.indexing.routing import LONGEST_VALUE
from annotator.graph.indexing.spill_files import SpillFile, in_order
from annotator.graph.indexing.tables import HashTableWriter, hashes_of
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.probes import value_probes
from annotator.graph.storage import HashTable
from annotator.text.hashing import numbered_texts, short
from annotator.text.names import value_keys


def write_links(
    links: SpillFile,
    qualified: SpillFile,
    entities: NumberedEntities,
    properties: PropertyWriter,
    space: Workspace,
) -> SpillFile:
    """Returns a sorted spill file of values, begun with the links that lead to mere addresses."""
    outgoing, incoming, values = (space.sorted_spill_file() for _ in range(3))

    def add(subjects: Ints, used: Ints, objects: Ints) -> None:
        outgoing.add(pl.DataFrame({"entity": subjects, "property": used, "other": objects}))
        incoming.add(pl.DataFrame({"entity": objects, "property": used, "other": subjects}))

    for piece in links.drain():
        targets, predicates, sources = (column.to_numpy() for column in piece)
        subjects, used, objects = entities.of(sources), properties.of(predicates), entities.of(targets)
        kept = (subjects >= 0) & (objects >= 0)
        add(subjects[kept], used[kept], objects[kept])
        loose = (subjects >= 0) & (objects < 0)
        values.add(_addresses(subjects[loose], used[loose], targets[loose], entities))
    for piece in qualified.drain():
        add(piece["entity"].to_numpy(), np.full(len(piece), QUALIFIER, np.int32), piece["other"].to_numpy())
    for name, spill_file in (("outgoing", outgoing), ("incoming", incoming)):
        for piece in space.map(lambda rows: in_order(rows, rows.columns), spill_file.drain()):
            near, used, far = (column.to_numpy() for column in piece)
            space.out.append_records(name, near, property=used, entity=far)
            (properties.count_links if spill_file is outgoing else properties.count_objects)(near, used)
        space.out.close_records(name, "entity", entities.count)
    return values


def _addresses(subjects: Ints, used: Ints, targets: Ints, entities: NumberedEntities) -> pl.DataFrame:
    texts = entities.addresses.take(locate(entities.address_nodes, targets))
    rows = {
        "entity": subjects,
        "property": used,
        "text": texts,
        "kind": np.full(len(texts), ValueKind.TEXT, np.uint8),
        "value": np.full(len(texts), np.nan),
    }
    return pl.DataFrame(rows).filter(texts.str.len_bytes() <= LONGEST_VALUE)


def write_values(
    literals: SpillFile,
    values: SpillFile,
    nodes: Nodes,
    entities: NumberedEntities,
    properties: PropertyWriter,
    space: Workspace,
) -> None:
    def numbered(piece: pl.DataFrame) -> pl.DataFrame:
        is_code = pl.Series(properties.identifier[properties.of(piece["predicate"].to_numpy())])
        piece = pl.concat([piece.filter(is_code), nodes.without_replaced(piece.filter(~is_code))])
        subjects = entities.of(nodes.resolved(piece["subject"]))
        rows = pl.DataFrame({"entity": subjects, "property": properties.of(piece["predicate"].to_numpy())})
        return rows.hstack([piece["text"], piece["kind"], piece["value"].fill_null(np.nan)]).filter(
            subjects >= 0
        )

    for piece in space.map(numbered, literals.drain()):
        values.add(piece)
    holders, out = HashTableWriter(space), space.out
    for piece, keys, entries in space.map(_keyed, values.drain()):
        entity, used, kind, value = (column.to_numpy() for column in piece.drop("text"))
        out.append_records("literals", entity, property=used, kind=kind, value=value, key=keys)
        out.append_strings("literals.text", piece["text"])
        holders.add(entries)
        properties.count_values(entity, used, kind, value)
    out.close_records("literals", "key", entities.count)
    holders.write("literals.postings")


def _keyed(piece: pl.DataFrame) -> tuple[pl.DataFrame, Ints, Hashes]:
    identity = ["entity", "property", "text", "kind", "value"]
    piece = piece.sort(identity)
    piece = piece.filter(pl.any_horizontal(pl.col(identity).ne_missing(pl.col(identity).shift())))
    entity, used, kind, value = (column.to_numpy() for column in piece.drop("text"))
    text, texts = numbered_texts(piece["text"])
    keys = short(hashes_of(value_keys(texts)))[text]
    return piece, keys, HashTable.encode(value_probes(used, kind == ValueKind.TEXT, keys, value), entity)
