"""The arrays of names: their keys, postings and probes, and each entity's own."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from polars import col

from annotator.arrays import Hashes, Ints, factorize, firsts
from annotator.graph.indexing.entities import NumberedEntities
from annotator.graph.indexing.forms import Labelled, name_forms
from annotator.graph.indexing.spill_files import SpillFile, in_order
from annotator.graph.indexing.tables import BATCH, HashTableWriter, hashes_of
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.probes import near_probes, whole_probes, word_probes
from annotator.graph.storage import HashTable
from annotator.text.hashing import Letters, short
from annotator.text.keys import mended, name_keys
from annotator.text.names import Form

_LONGEST_NAME = 250
_QUALIFIES = 255  # in place of a form: the key is what the entity's label is qualified by
# Of an entity's forms with one key, a name that the graph states goes before one that is derived.
_PRECEDENCE = np.arange(256, dtype=np.uint8)
_PRECEDENCE[[Form.INITIAL, Form.ACRONYM]] += len(Form)
_DIRECTNESS = np.maximum(np.arange(len(Form), dtype=np.uint8), int(Form.ALIAS))
_DIRECTNESS[[Form.RELATED, Form.FORMER]] = Form.LISTED


def write_names(entities: NumberedEntities, space: Workspace) -> SpillFile:
    """Returns the links from qualified entities to their qualifiers, as `entity` and `other`."""
    by_first_bearer, qualified = space.sorted_spill_file(), space.spill_file()
    grouped = partial(_grouped, superseded=entities.superseded)
    for borne, links in space.map(grouped, _write_label_parts(entities, space).drain()):
        by_first_bearer.add(borne)
        qualified.add(links)
    for piece in _write_keys(by_first_bearer, space).drain():
        entity, form, name = (column.to_numpy() for column in in_order(piece, piece.columns))
        space.out.append_records("entities.names", entity, name=name, form=form)
    space.out.close_records("entities.names", "name", entities.count)
    return qualified


@dataclass(frozen=True)
class _LabelParts:
    borne: pl.DataFrame  # hash, key, entity, form
    qualified: Ints
    qualifier_words: Ints
    ends: Ints


def _write_label_parts(entities: NumberedEntities, space: Workspace) -> SpillFile:
    by_key, out = space.sorted_spill_file(), space.out
    expand = partial(_expanded, popularity=out.read("entities.popularity"))
    for parts in space.map(expand, entities.titles.drain()):
        by_key.add(parts.borne)
        out.append_records("entities.qualifier", parts.qualified, word=parts.qualifier_words)
        out.append("entities.ends", parts.ends)
    out.close_records("entities.qualifier", "word", entities.count)
    return by_key


def _expanded(titles: pl.DataFrame, popularity: Ints) -> _LabelParts:
    titles, form = titles.with_columns(text=mended(titles["text"])), titles["form"]  # as cells are
    labels = in_order(titles.filter(form == Form.LABEL), ["entity"])
    numbers = labels["entity"].to_numpy()
    own = Labelled(labels["entity"], labels["text"].fill_null(""), popularity[numbers])
    aliases = titles.filter(form != Form.LABEL)
    aliases = aliases.filter(
        (aliases["text"] != own.label[np.searchsorted(numbers, aliases["entity"].to_numpy())])
        | (aliases["form"] == Form.LISTED)
    )
    has_qualifier = own.parts[1] != ""
    qualifiers, qualified = own.parts[1].filter(has_qualifier), own.entity.filter(has_qualifier)
    forms = [
        *name_forms(own, aliases),
        (qualified, name_keys(qualifiers.str.replace(r"^.*, ", "")), _QUALIFIES),
    ]
    borne = pl.concat(
        pl.DataFrame({"key": keys, "entity": bearers, "form": np.full(len(keys), form, np.uint8)})
        for bearers, keys, form in forms
    ).filter(col("key").str.len_bytes().is_between(1, _LONGEST_NAME))
    owner, words = Letters.of(name_keys(qualifiers)).words()
    ends = own.base_key.str.extract_groups(r"^(\S+) (?:.* )?(\S+)$").struct.unnest().fill_null("")
    return _LabelParts(
        borne.select(col("key").hash().alias("hash"), pl.all()),
        qualified.to_numpy()[owner],
        short(words),
        np.stack([short(hashes_of(end)) for end in ends], axis=1),
    )


def _grouped(piece: pl.DataFrame, superseded: Ints) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each key's entities under its first one, and for each qualifier the most popular entity so labelled."""
    piece = piece.with_columns(
        group=factorize(piece["hash"].to_numpy())[1], precedence=_PRECEDENCE[piece["form"].to_numpy()]
    )
    piece = in_order(piece, ["group", "entity", "precedence"])
    is_qualifier = piece["form"] == _QUALIFIES
    borne, sought = piece.filter(~is_qualifier), piece.filter(is_qualifier)
    borne = borne.filter(firsts(borne["group"].to_numpy()) | firsts(borne["entity"].to_numpy()))
    if len(superseded):  # a deprecated entity yields a name to a live one
        is_old = pl.Series(np.isin(borne["entity"].to_numpy(), superseded))
        taken = borne["group"].filter(~is_old & borne["form"].is_in([Form.LABEL, Form.ALIAS]))
        borne = borne.filter(~(is_old & borne["group"].is_in(taken.implode())))

    def first_bearers(rows: pl.DataFrame) -> Ints:
        groups, entities = rows["group"].to_numpy(), rows["entity"].to_numpy()
        found, starts = np.full(len(piece), -1, np.int32), firsts(groups)
        found[groups[starts]] = entities[starts]
        return found

    others = first_bearers(borne.filter(borne["form"] <= Form.BASE))[sought["group"].to_numpy()]
    return (
        borne.select(
            first=first_bearers(borne)[borne["group"].to_numpy()], key="key", entity="entity", form="form"
        ),
        pl.DataFrame({"entity": sought["entity"], "other": others}).filter(others >= 0),
    )


def _places(keys: pl.Series) -> pl.Series:
    """Each key's place among the sorted distinct keys."""
    return keys.rank("dense") - 1


@dataclass(frozen=True)
class _Keys:
    """Names, numbered from 0 within a piece."""

    keys: pl.Series
    bearers: pl.DataFrame  # entity, form, name
    signatures: Hashes
    probes: Hashes


def _write_keys(by_first_bearer: SpillFile, space: Workspace) -> SpillFile:
    by_entity, probes, out, count = space.sorted_spill_file(), HashTableWriter(space), space.out, 0
    for piece in space.map(_keyed, by_first_bearer.drain()):
        bearers = piece.bearers.with_columns(col("name") + count)
        entity, form, name = (column.to_numpy() for column in bearers)
        out.append_strings("names.key", piece.keys)
        out.append("names.signature", piece.signatures)
        out.append_records("names.postings", name, entity=entity, form=form)
        probes.add(piece.probes + np.uint64(count))  # the id is the low half of an entry
        by_entity.add(bearers)
        count += len(piece.keys)
    out.close_records("names.postings", "entity", count)
    probes.write("names.probes")
    return by_entity


def _keyed(piece: pl.DataFrame) -> _Keys:
    piece = piece.with_columns(place=_places(piece["key"]), directness=_DIRECTNESS[piece["form"].to_numpy()])
    piece = in_order(piece, ["first", "place", "directness", "entity"])
    starts = firsts(piece["place"].to_numpy())
    keys = piece["key"].filter(starts)
    directness = piece["directness"].to_numpy()[starts]
    signatures, entries = [], []
    for at in range(0, len(keys) or 1, BATCH):
        letters = Letters.of(keys.slice(at, BATCH))
        squeezed = letters.squeezed()
        signatures.append(squeezed.signatures())
        owner, hashes = whole_probes(squeezed)
        entries.append(HashTable.encode(hashes, owner + at))
        near, words = near_probes(squeezed), word_probes(letters)
        for (owner, hashes), least_direct in ((near, Form.INITIAL), (words, Form.LISTED)):
            filed = directness[owner + at] <= least_direct
            entries.append(HashTable.encode(hashes[filed], owner[filed] + at))
    bearers = piece.select("entity", "form", name=(np.cumsum(starts) - 1).astype(np.int32))
    return _Keys(keys, bearers, np.concatenate(signatures), np.concatenate(entries))
