"""What a graph's own names teach about its words.

Two names that differ in one word alone show that the words mean the same if one entity has both names
(tumour, neoplasm), and that they make a difference if two entities do (north, south). The same goes for
a word and its absence.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from annotator.arrays import (
    Floats,
    Hashes,
    Ints,
    distinct,
    factorize,
    firsts,
    locate,
    members,
    offsets_of,
    pack,
    pick,
    sums,
    unpack,
)
from annotator.graph.index import Index
from annotator.pipeline.candidates.ngrams import studied_names
from annotator.text.hashing import mix
from annotator.text.names import Form
from annotator.text.words import word_hashes

_MOST_NAMES, _MOST_WORDS = 500_000, 10
_WINDOW = 3  # among many names that differ in one word, each is paired with so many others


@dataclass(frozen=True, eq=False)
class Lexicon:
    words: Hashes  # sorted; the other arrays go by places in it
    omissible: Floats  # how surely a name without the word means the same
    contrastive: Floats  # how often another word in its place names something else
    pairs: Ints  # sorted; `pack` of two words, the lower first
    synonymy: Floats

    def find(self, hashes: Hashes) -> Ints:
        return locate(self.words, hashes)

    def synonymy_of(self, one: Ints, other: Ints) -> Floats:
        """For pairs of places from `find`."""
        pair = pack(np.minimum(one, other), np.maximum(one, other).clip(0))
        return pick(self.synonymy, locate(self.pairs, pair))


@lru_cache(maxsize=2)
def lexicon(index: Index) -> Lexicon:
    count = min(studied_names(index), _MOST_NAMES)
    name, place = index.names.postings.of(np.arange(count))
    spelt = np.isin(index.names.postings.form[place], [Form.LABEL, Form.BASE, Form.ALIAS, Form.FORMER])
    entity = index.names.postings.entity[place[spelt]]
    names, name = factorize(name[spelt])
    owner, hashes = word_hashes(index.names.key.take(names))
    words, word = factorize(hashes)
    offsets, salted = offsets_of(owner, len(names)), mix(hashes >> np.uint64(17))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(salted)])
    whole, sizes = np.diff(running[offsets])[name], np.diff(offsets)[name]  # whatever the order of the words

    posting, at = members(offsets, name, sizes * ((sizes > 1) & (sizes <= _MOST_WORDS)))
    # A frame is a name less one word.
    _, numbers = factorize(np.concatenate([whole[posting] - salted[at], whole]))
    frame, as_frame = numbers[: len(at)], numbers[len(at) :]
    slots, slot = factorize(pack(frame, entity[posting]))
    slot, word = unpack(distinct(pack(slot, word[at])))
    frame, owner = unpack(slots[slot])
    is_own_name = locate(distinct(pack(as_frame, entity)), slots[slot]) >= 0
    is_other_name = (np.bincount(as_frame, minlength=len(numbers))[frame] > 0) & ~is_own_name
    same, different = (sums(word, each, len(words)) for each in (is_own_name, is_other_name))

    pairs, together, apart, contrasted = _swaps(frame, owner, word)
    uses = np.bincount(word, minlength=len(words))
    return Lexicon(
        words,
        omissible=same / (same + different + 1),
        contrastive=sums(word, contrasted, len(words)) / (uses + 1),
        pairs=pairs,
        synonymy=together / (together + apart + 2),
    )


def _swaps(frame: Ints, entity: Ints, word: Ints) -> tuple[Ints, Floats, Floats, Floats]:
    """Word pairs that fill one frame; how often for one entity, and for two; the uses that differ so."""
    shared = np.flatnonzero(~firsts(frame))
    later = np.concatenate([shared[shared >= step] for step in range(1, _WINDOW + 1)])
    earlier = np.concatenate([shared[shared >= step] - step for step in range(1, _WINDOW + 1)])
    swapped = (frame[later] == frame[earlier]) & (word[later] != word[earlier])
    later, earlier = later[swapped], earlier[swapped]
    pairs, pair = factorize(
        pack(np.minimum(word[later], word[earlier]), np.maximum(word[later], word[earlier]))
    )
    apart, contrasted = entity[later] != entity[earlier], np.zeros(len(word), np.float32)
    contrasted[later[apart]] = contrasted[earlier[apart]] = 1
    return pairs, sums(pair, ~apart, len(pairs)), sums(pair, apart, len(pairs)), contrasted
