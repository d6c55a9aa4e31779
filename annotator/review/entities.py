"""Telling whether an id still means the entity that was chosen, and finding that entity if it does not.

An IRI is an identity. A list's id is not: rows are renumbered, and other lists have the same ids.
"""

import re
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from urllib.parse import unquote

import numpy as np
import polars as pl

from annotator.arrays import Ints
from annotator.graph.index import QUALIFIER, Index
from annotator.graph.interface import Graph
from annotator.graph.lists import LIST, is_list
from annotator.review.content import tidy
from annotator.review.fingerprints import fingerprint
from annotator.review.kinds import PORTRAITS, Portrait, Reference
from annotator.text.hashing import Letters

_FACTS = 8  # in a portrait
_FACTS_READ, _NAMES_READ = 200, 12  # of one entity
_SAMPLE = 16  # entities of a reference

Choice = tuple[str, Portrait | None]  # an id, and what it meant


class Entities:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._list = graph.whole if graph.whole is not None and is_list(graph.whole) else None
        self.is_list, self.facts = self._list is not None, lru_cache(4096)(self._facts)

    @cached_property
    def reference(self) -> Reference:
        if (index := self.graph.whole) is None or not len(index):
            return Reference(self.graph.vocabulary)
        spread = np.arange(0, len(index), 1 + (len(index) - 1) // _SAMPLE)
        if self._list is None:
            namespaces = index.entities.iri.take(spread).str.replace(r"[^/#:]*$", "").unique().sort()
            return Reference(self.graph.vocabulary, tuple(map(fingerprint, namespaces)))
        lists = [unquote(iri.removeprefix(LIST)) for iri in index.classes.iri.all() if iri.startswith(LIST)]
        return Reference(
            ", ".join(lists), tuple(f"{each:08x}" for each in self._name_hashes[spread].tolist())
        )

    def is_same_reference(self, other: Reference) -> bool:
        """Without a sample, as of a remote graph, nothing speaks against it."""
        own = self.reference
        if not other.sample or not own.sample or other == own:
            return True
        if self._list is None:
            return not set(own.sample).isdisjoint(other.sample)
        return bool(np.isin([int(each, 16) for each in other.sample], self._name_hashes).mean() >= 0.5)

    def portraits(self, ids: pl.Series) -> pl.DataFrame:
        """PORTRAITS, for each `entity` among these that a list has."""
        if self._list is None:
            return pl.DataFrame(schema={"entity": pl.String(), **PORTRAITS})
        return self._entries.filter(pl.col("entity").is_in(ids.implode()))

    def follow(self, choices: Collection[Choice]) -> dict[Choice, str | None]:
        """The id that each entity has now, or None."""
        ids = pl.Series(sorted({id for id, _ in choices}), dtype=pl.String)
        if self._list is None:
            known = (
                set(ids.filter(self.graph.index_around(ids.to_list()).find_iris(ids) >= 0)) if choices else ()
            )
            return {choice: choice[0] if choice[0] in known else None for choice in choices}
        return {choice: self._followed(*choice) for choice in choices}

    def _followed(self, id: str, was: Portrait | None) -> str | None:
        now = self._by_id.get(id)
        if was is None or now == was:
            return now and id
        shared = {
            each: len(self._all_facts(each) & {*was.facts})
            for each in self._by_name.get(_plain(was.name), ())
        }
        if not shared:
            return id if now and _is_renamed(was, now.name, self._all_facts(id)) else None
        best = [each for each in shared if shared[each] == max(shared.values())]
        if id in best and was.has_namesakes:
            return id if shared[id] and len(best) == 1 else None
        if id in best:
            # A row number or a name as an id goes to any namesake. If all its facts are new, it is one.
            is_replaced = (id.isdecimal() or id == was.name) and min(
                len(was.facts), len(self._all_facts(id))
            ) > 1
            return id if shared[id] or not was.facts or (len(shared) == 1 and not is_replaced) else None
        is_borne_out = shared[best[0]] > len(was.facts) / 2 if was.facts else not was.has_namesakes
        return best[0] if len(best) == 1 and is_borne_out else None

    @cached_property
    def _name_hashes(self) -> Ints:
        assert self._list is not None
        return _hashes(self._list.entities.label.all())

    @cached_property
    def _fact_hashes(self) -> pl.DataFrame:
        """Each `fact` of each `owner`, by owner. An id is no fact."""
        index = self._list
        assert index is not None
        every, parts = np.arange(len(index)), []
        for stored in (index.literals, index.outgoing):
            owner, place = stored.of(every, _FACTS_READ)
            kept = (stored.property[place] != QUALIFIER) & ~index.properties.identifier[
                stored.property[place]
            ]
            owner, place = owner[kept], place[kept]
            is_literal = stored is index.literals
            fact = (
                index.literals.key[place] if is_literal else self._name_hashes[index.outgoing.entity[place]]
            )
            parts.append(pl.DataFrame({"owner": owner, "fact": fact}).cast(pl.Int64))
        return pl.concat(parts).unique().sort("owner", "fact")

    @cached_property
    def _entries(self) -> pl.DataFrame:
        index = self._list
        assert index is not None
        entries = pl.DataFrame({"entity": index.entities.iri.all(), "name": index.entities.label.all()})
        entries = entries.with_columns(
            owner=pl.int_range(pl.len()), has_namesakes=pl.col("name").is_duplicated()
        )
        facts = self._fact_hashes.join(entries.select("owner", "name"), on="owner", maintain_order="left")
        own = facts.filter(pl.len().over("name", "fact") == 1)
        # The rarest facts say most.
        own = (
            own.sort(pl.len().over("fact"), "fact")
            .group_by("owner")
            .agg(facts=pl.col("fact").head(_FACTS).sort())
        )
        entries = entries.join(own, on="owner", how="left", maintain_order="left")
        return entries.with_columns(pl.col("facts").fill_null([])).select("entity", *PORTRAITS)

    @cached_property
    def _by_id(self) -> dict[str, Portrait]:
        return dict(portraits_by_id(self._entries))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for id, portrait in self._by_id.items():
            found.setdefault(_plain(portrait.name), []).append(id)
        return found

    @cached_property
    def _owners(self) -> tuple[dict[str, int], Ints, Ints]:
        owner, fact = self._fact_hashes.to_numpy().T
        return {id: number for number, id in enumerate(self._by_id)}, np.ascontiguousarray(owner), fact

    def _all_facts(self, id: str) -> set[int]:
        numbers, owner, fact = self._owners
        start, stop = owner.searchsorted([numbers[id], numbers[id] + 1])
        return set(fact[start:stop].tolist())

    def _facts(self, id: str | None) -> set[str]:
        """Fingerprints of an entity's values, as cells would have them."""
        if id is None:
            return set()
        index = self.graph.index_around([id])
        found = index.find_iris(pl.Series([id]))
        texts = tidy(fact_texts(index, found[found >= 0])["text"])
        return {fingerprint(each) for text in texts for each in (text, text.upper(), text.title())}


def fact_texts(index: Index, entities: Ints) -> pl.DataFrame:
    """Each value, and each name of a linked entity, as a `text` with the place of its `owner`."""
    owner, literal = index.literals.of(entities, _FACTS_READ)
    linker, link = index.outgoing.of(entities, _FACTS_READ)
    bearer, name = index.entities.names.of(others := index.outgoing.entity[link], _NAMES_READ)
    texts = [
        index.literals.text.take(literal),
        index.entities.label.take(others),
        index.names.key.take(index.entities.names.name[name]),  # in lower case
    ]
    return pl.DataFrame({"owner": np.concatenate([owner, linker, linker[bearer]]), "text": pl.concat(texts)})


def portraits_by_id(portraits: pl.DataFrame) -> Iterable[tuple[str, Portrait]]:
    return ((id, Portrait(name, tuple(facts), many)) for id, name, facts, many in portraits.iter_rows())


_LAST: dict[str, Entities] = {}


def entities_of(graph: Graph) -> Entities:
    """Kept for the last few graphs, since a run fits decisions to one table after another."""
    known = _LAST.get(graph.identity)
    if known is None or (graph.whole is None and known.graph is not graph):
        for identity in list(_LAST)[:-3]:
            _LAST.pop(identity, None)
        known = _LAST[graph.identity] = Entities(graph)
    return known


def _hashes(names: pl.Series) -> Ints:
    return (Letters.of(names).hashes() >> np.uint64(32)).astype(np.int64)


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def _is_renamed(was: Portrait, name: str, facts: set[int]) -> bool:
    """As when a firm's name gains or loses its legal form, and all else stays."""
    old, new = (set(re.findall(r"\w+", each.casefold())) for each in (was.name, name))
    return bool(was.facts) and facts.issuperset(was.facts) and (old <= new or new <= old)
