"""Every IRI gets a number, and redirects are followed to their ends."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl
from polars import col

from annotator.arrays import Bools, Hashes, Ints, firsts, locate
from annotator.graph.indexing.curies import TERM_IRI
from annotator.graph.indexing.iris import site_of, spelt_names
from annotator.graph.indexing.routing import WEAK_LABEL, Presence, Role, hashed, starts_with_any
from annotator.graph.indexing.spill_files import SpillFile, in_order
from annotator.graph.indexing.workspace import Workspace
from annotator.graph.vocabulary import Vocabulary, profiles
from annotator.text.names import Form

_DOUBLINGS = 32  # enough for a chain through every node
_TRUE = ["true", "True", "TRUE", "1"]


class Flag:
    DESCRIBED = 1  # has a fact or a type
    NAMED = 2
    LINKED = 4  # something points to it
    HOME = 8  # in a namespace of a known graph
    REDIRECT = 16
    BARRED = 32  # never an entity
    SKIPPED = 64  # left out with its facts
    CLASS = 128
    DECLARED_CLASS = 256
    PROPERTY = 512
    DECLARED_PROPERTY = 1024
    REPLACED = 2048  # obsolete, and redirected to its one replacement
    TERM = 4096  # numbered as an ontology's terms are
    TRANSITIVE = 8192
    IDENTIFIER = 16384
    CONCEPT = 1 << 15
    DEFINED = 1 << 16  # has a description
    SUPERSEDED = 1 << 17  # deprecated, or said to be replaced
    DISAMBIGUATION = 1 << 18
    INSTANTIATED = 1 << 19  # a class with an instance, at any depth
    ADMITTED = 1 << 20  # a class that is also an entity

    STATED = DESCRIBED | NAMED


@dataclass(frozen=True)
class Nodes:
    hashes: Hashes  # sorted: a node's number is its place here
    flags: Ints
    target: Ints  # the end of a node's chain of redirects, or the node itself
    sites: set[str]  # where the graph's subjects live
    rows: SpillFile  # node, iri, label, description
    aliases: SpillFile  # node, form, text
    listed: SpillFile  # hash, text: what a disambiguation page lists, and that page's title

    def __len__(self) -> int:
        return len(self.hashes)

    def numbers(self, hashes: pl.Series) -> Ints:
        return _numbers(self.hashes, hashes.to_numpy())

    def resolved(self, hashes: pl.Series) -> Ints:
        return self.target[self.numbers(hashes)]

    def find(self, iris: Iterable[str]) -> Ints:
        """The numbers of those IRIs that the graph has."""
        places = locate(self.hashes, hashed(pl.Series(list(iris), dtype=pl.String)).to_numpy())
        return places[places >= 0]

    def without_replaced(self, triples: pl.DataFrame) -> pl.DataFrame:
        """What is said of an obsolete term need not hold for its replacement."""
        return triples.filter(~triples["subject"].is_in(self._replaced))

    @cached_property
    def _replaced(self) -> pl.Series:
        return pl.Series(self.hashes[self.has(slice(None), Flag.REPLACED)]).implode()

    def has(self, nodes: Ints | slice, flags: int) -> Bools:
        return np.not_equal(self.flags[nodes] & flags, 0)

    def mark(self, nodes: Ints, flags: int) -> None:
        self.flags[nodes] |= flags


def _numbers(known: Hashes, hashes: Hashes) -> Ints:
    order = np.argsort(hashes)  # searching in order keeps to few pages
    numbers = np.empty(len(hashes), np.int32)
    numbers[order] = np.searchsorted(known, hashes[order])
    return numbers


@dataclass(frozen=True)
class _Piece:
    nodes: pl.DataFrame
    flags: Ints
    aliases: pl.DataFrame
    redirects: pl.DataFrame
    listed: pl.DataFrame
    sites: pl.Series


def number_nodes(texts: SpillFile, words: Vocabulary, space: Workspace) -> Nodes:
    rows, aliases, listed, redirects = (space.spill_file() for _ in range(4))
    sites: set[str] = set()
    for piece in space.map(partial(_gather, words=words), texts.drain()):
        number = col("node") + space.scratch.length("hashes")
        space.scratch.append("hashes", piece.nodes["hash"].to_numpy())
        space.scratch.append("flags", piece.flags)
        rows.add(piece.nodes.select(number, "iri", "label", "description"))
        aliases.add(piece.aliases.with_columns(number))
        redirects.add(piece.redirects.with_columns(number))
        listed.add(piece.listed)
        sites.update(piece.sites)
    hashes, flags = space.scratch.read("hashes"), space.scratch.read("flags")
    nodes = Nodes(hashes, flags, space.table(len(hashes), np.int32), sites, rows, aliases, listed)
    _follow_redirects(nodes, redirects, space)
    return nodes


def _gather(texts: pl.DataFrame, words: Vocabulary) -> _Piece:
    """One row for each node, from all that is said of it."""
    texts = in_order(texts, ["hash"])
    owner = (np.cumsum(firsts(texts["hash"].to_numpy())) - 1).astype(np.int32)
    texts = texts.with_columns(node=owner)
    role = texts["role"]
    iris = in_order(texts.filter(role == Role.IRI), ["node", "rank"])
    iris = iris.filter(firsts(iris["node"].to_numpy()))

    def best(wanted: Role) -> pl.DataFrame:
        rivals = texts.filter(role == wanted).sort("node", "rank", "text")
        rivals = rivals.filter(firsts(rivals["node"].to_numpy()))
        places = np.full(len(iris), len(rivals), np.uint32)
        places[rivals["node"].to_numpy()] = np.arange(len(rivals))
        return pl.concat([rivals, rivals.clear(1)])[places]  # nulls for the nodes with none

    stated, redirect = best(Role.LABEL), best(Role.REDIRECT)["text"]
    deprecated = texts.filter(role == Role.DEPRECATED).filter(col("text").is_in(_TRUE))["node"].to_numpy()
    replaced = np.intersect1d(deprecated, _with_one_replacement(texts))
    if len(replaced):
        redirect = redirect.clone().scatter(replaced, best(Role.REPLACED_BY)["text"][replaced])
    unlabelled = iris["text"].set((stated["rank"] < WEAK_LABEL).fill_null(False), None)
    label = spelt_names(unlabelled, words).fill_null(stated["text"])
    nodes = iris.select("hash", "node", iri="text", label=label, description=best(Role.DESCRIPTION)["text"])
    names = texts.filter(role.is_between(Role.LABEL, Role.RELATED))
    lists = texts.filter(role == Role.DISAMBIGUATES)
    flags = _first_flags(iris, words)
    flags[lists["node"].to_numpy()] |= Flag.BARRED | Flag.DISAMBIGUATION
    flags[replaced] |= Flag.REPLACED
    flags[nodes["description"].is_not_null().to_numpy()] |= Flag.DEFINED
    flags[np.concatenate([deprecated, texts.filter(role == Role.REPLACED_BY)["node"].to_numpy()])] |= (
        Flag.SUPERSEDED
    )
    form = pl.when(col("role") == Role.RELATED).then(int(Form.RELATED)).otherwise(int(Form.ALIAS))
    return _Piece(
        nodes,
        flags,
        aliases=names.filter(names["text"].ne_missing(label[names["node"]])).select(
            "node", form.cast(pl.UInt8).alias("form"), "text"
        ),
        redirects=pl.DataFrame({"node": iris["node"], "hash": hashed(redirect)}).filter(
            redirect.is_not_null()
        ),
        listed=pl.DataFrame({"hash": hashed(lists["text"]), "text": label[lists["node"]]}),
        sites=site_of(iris["text"].filter(flags & Flag.STATED != 0)).unique(),
    )


def _with_one_replacement(texts: pl.DataFrame) -> Ints:
    owners = texts.filter(role=Role.REPLACED_BY).unique(["node", "text"])["node"]
    return owners.filter(owners.is_unique()).to_numpy()


def _first_flags(iris: pl.DataFrame, words: Vocabulary) -> Ints:
    homes = [*words.named_namespaces, *filter(None, (p.class_namespace for p in profiles().values()))]
    at_home, is_property, is_term = iris.select(
        home=starts_with_any(col("text"), homes),
        property=starts_with_any(col("text"), words.property_prefixes),
        term=col("text").str.contains(TERM_IRI),
    )
    presence = iris["rank"].to_numpy()
    return np.asarray(
        (presence == Presence.DESCRIBED) * Flag.DESCRIBED
        | (presence == Presence.NAMED) * Flag.NAMED
        | at_home.to_numpy() * Flag.HOME
        | is_term.to_numpy() * Flag.TERM
        | is_property.to_numpy() * (Flag.PROPERTY | Flag.BARRED),
        np.uint32,
    )


def _follow_redirects(nodes: Nodes, redirects: SpillFile, space: Workspace) -> None:
    target = nodes.target
    for span in space.slices(len(nodes)):
        target[span] = np.arange(span.start, span.stop)
    for piece in redirects.drain():
        sources = piece["node"].to_numpy()
        target[sources] = nodes.numbers(piece["hash"])
        nodes.mark(sources, Flag.REDIRECT)
        space.scratch.append("redirects", sources)
    every = space.scratch.read("redirects")
    parts = [every[span] for span in space.slices(len(every))]
    unsettled = parts
    for _ in range(_DOUBLINGS):
        unsettled = [part for part in unsettled if nodes.has(target[part], Flag.REDIRECT).any()]
        for part in unsettled:
            target[part] = target[target[part]]
    # What is left runs in a cycle. Such a node redirects nowhere, and is an entity only if it has facts.
    lost = [part[nodes.has(target[part], Flag.REDIRECT)] for part in unsettled]
    for part in lost:
        target[part] = part
        nodes.flags[part] &= ~np.uint32(Flag.REDIRECT | Flag.REPLACED)
        nodes.mark(part[~nodes.has(part, Flag.DESCRIBED)], Flag.BARRED)
    for part in parts:
        sources = part[nodes.has(part, Flag.REDIRECT)]
        nodes.mark(sources, Flag.BARRED)
        nodes.mark(target[sources], Flag.LINKED)
        nodes.mark(target[sources[nodes.has(sources, Flag.REPLACED)]], Flag.NAMED)  # even in another ontology
