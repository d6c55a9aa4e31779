"""The entities among the nodes, numbered by falling popularity."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
from polars import col

from annotator.arrays import Bools, Hashes, Ints, locate
from annotator.graph.indexing.iris import guessed_names, site_of
from annotator.graph.indexing.nodes import Flag, Nodes
from annotator.graph.indexing.routing import hashed
from annotator.graph.indexing.spill_files import SpillFile, compacted
from annotator.graph.indexing.tables import HashTableWriter, hashes_of
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.storage import HashTable, Strings
from annotator.text.names import Form

_MOST_LINKS = 2**31 - 1
_OBSOLETE = r"(?i)^(?:obsolete|deprecated)[\s_:.-]+|\s*[(\[](?:obsolete|deprecated)[)\]]$"
# Text that sorts as the entities do: this less the popularity, which always has ten digits, then the IRI.
_COUNTDOWN, _DIGITS = 9_999_999_999, 10


@dataclass(frozen=True)
class NumberedEntities:
    count: int
    named: int  # how many have a label that is not guessed from their IRI
    successor: Ints  # for each node, its entity's number plus one, so that 0 means none
    titles: SpillFile  # entity, form, text: sorted; each entity has one row for its label, which may be null
    schema: pl.DataFrame  # node, iri, label, description: the classes and properties
    address_nodes: Ints  # sorted: links to these are text values
    addresses: Strings
    superseded: Ints  # the entities that are deprecated, and that nothing has replaced

    def of(self, nodes: Ints) -> Ints:
        """Each node's entity, or -1."""
        return self.successor[nodes] - 1


def write_entities(
    nodes: Nodes, popularity: Ints, known: Mapping[str, int], space: Workspace
) -> NumberedEntities:
    listed = _mark_listed(nodes, space)
    _raise_popularity(nodes, popularity, known)
    ranked, redirects, schema = _choose(nodes, popularity, space)
    successor, titles, by_iri = (
        space.table(len(nodes), np.int32),
        space.sorted_spill_file(),
        HashTableWriter(space),
    )
    out, count, named = space.out, 0, 0
    for piece, hashes, stated in space.map(_arranged, ranked.drain()):
        numbers, own = np.arange(count, count := count + len(piece), dtype=np.int32), piece["node"].to_numpy()
        successor[own] = numbers + 1
        named += stated
        space.scratch.append("superseded", numbers[nodes.has(own, Flag.SUPERSEDED)])
        for name in ("iri", "label", "description"):
            out.append_strings(f"entities.{name}", piece[name])
        out.append("entities.popularity", popularity[own])
        by_iri.add(HashTable.encode(hashes, numbers))
        is_page = pl.Series(nodes.has(own, Flag.DISAMBIGUATION))
        titles.add(_titles(numbers, Form.LABEL, piece["label"].set(is_page, None)))
        titles.add(_titles(numbers, Form.LISTED, piece["label"]).filter(is_page).drop_nulls())
    by_iri.write("entities.by_iri")
    _write_redirects(redirects, successor, space)
    for piece in chain(nodes.aliases.drain(), listed.drain()):
        own, form, texts = piece["node"].to_numpy(), piece["form"].to_numpy(), piece["text"]
        if (former := nodes.has(own, Flag.REPLACED)).any():
            form = np.where(former, Form.FORMER, form)
            texts = texts.str.replace(_OBSOLETE, "").zip_with(pl.Series(former), texts)
        form = np.where(nodes.has(nodes.target[own], Flag.DISAMBIGUATION), Form.LISTED, form)
        numbers = successor[nodes.target[own]] - 1
        titles.add(_titles(numbers, form, texts).filter(numbers >= 0).drop_nulls())
    addresses = Strings(space.scratch.read("addresses.data"), space.scratch.read("addresses.offsets"))
    address_nodes, superseded = map(space.scratch.read, ("addresses.node", "superseded"))
    return NumberedEntities(count, named, successor, titles, schema, address_nodes, addresses, superseded)


def _write_redirects(redirects: SpillFile, successor: Ints, space: Workspace) -> None:
    by_owner = space.sorted_spill_file()
    for piece in redirects.drain():
        owners = successor[piece["target"].to_numpy()] - 1
        by_owner.add(pl.DataFrame({"owner": owners, "iri": piece["iri"]}).filter(owners >= 0))
    for piece in by_owner.drain():
        owners, iris = piece.sort("owner", "iri")
        space.out.append("entities.redirects.owner", owners.to_numpy())
        space.out.append_strings("entities.redirects.iri", iris)


def _titles(entities: Ints, form: Form | Ints, texts: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"entity": entities, "form": np.full(len(texts), form, np.uint8), "text": texts})


def _form(form: Form) -> pl.Expr:
    return pl.lit(int(form), pl.UInt8)


def _mark_listed(nodes: Nodes, space: Workspace) -> SpillFile:
    listed = space.spill_file()
    for piece in nodes.listed.drain():
        targets = nodes.resolved(piece["hash"])
        nodes.mark(targets, Flag.LINKED)
        listed.add(
            pl.DataFrame({"node": targets, "text": piece["text"]}).with_columns(form=_form(Form.LISTED))
        )
    return listed


def _raise_popularity(nodes: Nodes, popularity: Ints, known: Mapping[str, int]) -> None:
    places = locate(nodes.hashes, hashed(pl.Series(list(known), dtype=pl.String)).to_numpy())
    counts = np.minimum(np.fromiter(known.values(), np.int64), _MOST_LINKS)
    np.maximum.at(popularity, places[places >= 0], counts[places >= 0].astype(np.int32))


def _choose(nodes: Nodes, popularity: Ints, space: Workspace) -> tuple[SpillFile, SpillFile, pl.DataFrame]:
    ranked, redirects, schema = space.sorted_spill_file(), space.spill_file(), []
    sites = pl.Series(list(nodes.sites), dtype=pl.String)
    for piece in nodes.rows.drain():
        own = piece["node"].to_numpy()
        eligible = nodes.has(own, Flag.STATED | Flag.LINKED) & ~nodes.has(own, Flag.BARRED)
        bare = eligible & ~nodes.has(own, Flag.STATED) & piece["label"].is_null().to_numpy()
        is_address = _are_addresses(piece["iri"], bare, sites)
        space.scratch.append("addresses.node", own[is_address])
        space.scratch.append_strings("addresses", piece["iri"].filter(is_address))
        moved = piece.filter(nodes.has(own, Flag.REDIRECT))
        nodes.aliases.add(moved.select("node", form=_form(Form.ALIAS), text="label"))
        redirects.add(pl.DataFrame({"target": nodes.target[moved["node"].to_numpy()], "iri": moved["iri"]}))
        in_schema = piece.filter(nodes.has(own, Flag.CLASS | Flag.PROPERTY))
        schema.append(compacted(in_schema))
        countdown = pl.Series(_COUNTDOWN - popularity[own].astype(np.int64)).cast(pl.String)
        ordered = piece.select((countdown + piece["iri"]).alias("order"), col("node", "label", "description"))
        ranked.add(ordered.filter(eligible & ~is_address))
    return ranked, redirects, pl.concat(schema)


def _are_addresses(iris: pl.Series, bare: Bools, sites: pl.Series) -> Bools:
    """An IRI of which nothing is said, on a site that the graph does not describe, is a mere address."""
    found = bare.copy()
    found[bare] = ~site_of(iris.filter(bare)).is_in(sites.implode()).to_numpy()
    return found


def _arranged(piece: pl.DataFrame) -> tuple[pl.DataFrame, Hashes, int]:
    piece = piece.sort("order").with_columns(iri=col("order").str.slice(_DIGITS))
    iris, labels = piece["iri"], piece["label"]
    if labels.has_nulls():
        piece = piece.with_columns(labels.fill_null(guessed_names(iris.set(labels.is_not_null(), None))))
    return piece, hashes_of(iris), labels.count()
