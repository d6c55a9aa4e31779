"""Whether a text lists several entities, and which, going by the graph's exact names."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from annotator.arrays import Ints
from annotator.graph.interface import Graph, Sought
from annotator.pipeline.candidates.lookup import Lookup
from annotator.pipeline.candidates.variants import Variants
from annotator.text.hashing import Letters, short
from annotator.text.keys import clean, name_keys
from annotator.text.names import Form

SEPARATOR = r"[;|\n,/&+•·、，；]| and "
_STRONG = re.compile(r"[;|\n•·；]")
_WEAK = re.compile(r",? (?:and|&|\+) |[,/、，]")
_BRACKETED = re.compile(r"\([^()]*\)|&#?\w+;")
_ARRAY = re.compile(r"""\[\s*["'](.*)["']\s*\]""", re.DOTALL)
_BETWEEN_QUOTES = re.compile(r"""["']\s*,\s*["']""")
_HOUSE_NUMBER_OR_POSTCODE = re.compile(r"^\d|\b\d+$|\d{4}|\b[A-Z]{1,2}\d")
_MOST_PIECES_IN_A_NAME = 3
_NAMESAKES = 60


class Verdict(Enum):
    LIST = auto()  # its items name things of one kind
    UNSURE = auto()  # for its column to decide
    ONE_THING = auto()  # later parts say which thing is meant, or where it is


def has_strong_separator(text: str) -> bool:
    """One that is seldom part of a name. Commas and "and" then divide nothing."""
    return bool(_STRONG.search(_masked(text)) or _ARRAY.fullmatch(text))


def _masked(text: str) -> str:
    return _BRACKETED.sub(lambda found: "_" * len(found[0]), text)


def _turned(text: str) -> str:
    return " ".join(text.split(",")[::-1]) if text.count(",") == 1 else text


def _runs(text: str) -> list[list[str]]:
    """For each piece between separators: itself, then itself with more and more of those after it."""
    if array := _ARRAY.fullmatch(text):
        return [[item] for item in _BETWEEN_QUOTES.split(array[1])]
    separator, reach = (_STRONG, 1) if has_strong_separator(text) else (_WEAK, _MOST_PIECES_IN_A_NAME)
    edges = [0, *(edge for found in separator.finditer(_masked(text)) for edge in found.span()), len(text)]
    spans = [
        (start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if text[start:end].strip()
    ]
    return [
        [text[start:end].strip() for _, end in spans[at : at + reach]] for at, (start, _) in enumerate(spans)
    ]


class ListReader:
    """Reads some texts, whose pieces it looks up all at once."""

    def __init__(self, texts: Iterable[str], graph: Graph) -> None:
        self._runs = {text: _runs(text) for text in texts}
        pieces = [piece for runs in self._runs.values() for run in runs for piece in run]
        pieces = list(dict.fromkeys([*self._runs, *map(_turned, self._runs), *pieces]))
        keys = name_keys(clean(pl.Series(pieces, dtype=pl.String)))
        self._key = dict(zip(pieces, keys, strict=True))
        self._hash = dict(zip(pieces, short(Letters.of(keys).hashes()).tolist(), strict=True))
        number = np.arange(len(pieces))
        self._index = graph.whole or graph.index_for(
            Sought(number[:, None].tolist(), [[piece] for piece in pieces])
        )
        variants = Variants.of(number, np.zeros(len(pieces), np.uint8), keys)
        hits = Lookup(self._index, variants).exact(np.flatnonzero(variants.length))
        hits = hits[~np.isin(hits.form, [Form.INITIAL, Form.ACRONYM])]
        hits = hits[np.lexsort((hits.form != Form.LABEL, hits.mention))]
        named, starts = np.unique(hits.mention, return_index=True)
        self._entities = {  # the likeliest first
            pieces[piece]: entities[:_NAMESAKES]
            for piece, entities in zip(named, np.split(hits.entity, starts)[1:], strict=True)
        }

    def items(self, text: str) -> list[str]:
        """Pieces that make a name together, as in "Trinidad and Tobago", stay together."""
        if text in self._entities or _turned(text) in self._entities:
            return [text]
        runs, items = self._runs[text], list[str]()
        at = 0
        while at < len(runs):
            last = max((n for n, run in enumerate(runs[at]) if run in self._entities), default=0)
            items.append(runs[at][last])
            at += last + 1
        return items

    def verdict(self, text: str, linked_label: str) -> Verdict:
        """`linked_label` is the key of the label of what the whole text was linked to, if anything."""
        items = self.items(text)
        unknown = [item for item in items if item not in self._entities]
        if (
            len(items) < 2
            or any(map(_HOUSE_NUMBER_OR_POSTCODE.search, unknown))
            or self._spans_items(linked_label, items)
            or 2 * sum(self._qualifies(*pair) for pair in pairwise(items)) >= len(items) - 1
        ):
            return Verdict.ONE_THING
        likeliest = [self._entities[item][0] for item in items if item in self._entities]
        alike = sum(one != other and self._alike(one, other) for one, other in pairwise(likeliest))
        return Verdict.LIST if 3 * alike >= 2 * (len(items) - 1) else Verdict.UNSURE

    def _spans_items(self, label: str, items: Sequence[str]) -> bool:
        """Whether the label needs words from several items, as a full name does from "Curie, M. S."."""
        shared = [set(label.split()) & set(self._key[item].split()) for item in items]
        return len(set().union(*shared)) > max(map(len, shared))

    def _qualifies(self, item: str, later: str) -> bool:
        """Whether the graph says `later` of something called `item`, and does not say the reverse too."""
        if item not in self._entities:
            return False
        index, own = self._index, self._entities[item]
        others = self._entities.get(later, own[:0])
        if len(others) and self._alike(own[0], others[0]):  # "Mexico, United States" is not a town
            own, others = own[[self._alike(own[0], each) for each in own]], others[:1]
        stated = index.literals.key[index.literals.of(own)[1]] == self._hash[later]
        if stated.any() and not np.isin(others, own).any():
            return True
        return bool(self._properties(own, others) - self._properties(others, own))

    def _properties(self, subjects: Ints, objects: Ints) -> set[int]:
        links = self._index.outgoing
        place = links.of(subjects)[1]
        return set(links.property[place[np.isin(links.entity[place], objects)]].tolist())

    def _alike(self, one: int, other: int) -> bool:
        """Whether either has the other's narrowest class, or the graph hardly uses classes."""
        (narrowest, every), (its_narrowest, its_every) = self._classes(one), self._classes(other)
        if not every and not its_every:
            return self._mostly_untyped
        return bool(narrowest & its_every or its_narrowest & every)

    def _classes(self, entity: int) -> tuple[set[int], set[int]]:
        classes, typeset = self._index.classes, self._index.entities.typeset[entity]
        own = slice(*classes.of_typeset.offsets[typeset : typeset + 2])
        types, distance = classes.of_typeset.type[own], classes.of_typeset.distance[own]
        telling = ~classes.general[types]
        return set(types[telling & (distance == 0)].tolist()), set(types[telling].tolist())

    @cached_property
    def _mostly_untyped(self) -> bool:
        classes = self._index.classes
        return bool(classes.size[~classes.general].max(initial=0) < len(self._index) / 100 + 1)
