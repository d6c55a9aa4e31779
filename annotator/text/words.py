"""Keys as words, and what each word is: its stem, its value as a number, and whether it can be left out."""

from functools import cached_property

import numpy as np
import polars as pl
import Stemmer

from annotator.arrays import Bools, Hashes, Ints, factorize, offsets_of
from annotator.text.hashing import Letters, short

LEGAL_FORM = (
    r"(?:(?:and |(?:public )?limited (?:liability )?)?(?:co|company)"
    r"|corp|corporation|inc|incorporated|ltd|ltda|limited|l ?l ?[cp]|plc|pty|pvt"
    r"|gmbh|a ?g|kg|s ?a|sarl|s ?p ?a|s ?r ?l|b ?v|n ?v|oyj?|ab|aps|asa)"
)
NEGATION = (
    r"(?:^| )(?:non|not|no|never|without|w o|except|excl|excluding|other than|outside"
    r"|ohne|nicht|sans|sin|senza)(?: |$)"
)
BELOW_SPECIES = r" (?:subsp|ssp|var|subvar|forma) "
FUNCTION_WORDS = (
    "the of and in on at to for with by or an de du des la le les del della di da do el los et en y "
    "der die das und im am von van fur og af"
).split()
_CARDINALS = "one two three four five six seven eight nine ten eleven twelve".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
ROMAN = {"x" * (number // 10) + _ROMAN_UNITS[number % 10]: number for number in range(1, 40)}
NUMERALS = ROMAN | {word: at + 1 for words in (_CARDINALS, _ORDINALS) for at, word in enumerate(words)}
# Like numerals, these mean the same in any form, and never what another one does.
_DIRECTIONS = [
    "north northern nord norte noord nordliche septentrional septentrionale",
    "south southern sud sur zuid sudliche meridional meridionale",
    "east eastern est este ost oost ostliche oriental orientale orientaux",
    "west western ouest oeste ovest westliche occidental occidentale occidentaux",
    "upper haut haute alto alta ober",
    "lower bas basse bajo baja nieder",
    "inner",
    "outer",
    "left",
    "right",
]
_VALUES = NUMERALS | {word: 10**18 + at for at, words in enumerate(_DIRECTIONS) for word in words.split()}
_MOST_WORDS = 40  # of one key; comparing words grows with the square of their number


def singular_words(keys: pl.Series) -> pl.Series:
    """Keys with their last word in the singular, by the regular English endings."""
    key = pl.first().str.replace(r"([a-z]{2})ies$", "${1}y").str.replace(r"([lr]|ea|oa)ves$", "${1}f")
    key = key.str.replace(r"([a-z]{2}(?:o|ss|x|ch|sh))es$", "$1").str.replace(r"([a-z]{2}[a-rtv-z])s$", "$1")
    return keys.to_frame().select(key).to_series()


def word_hashes(keys: pl.Series) -> tuple[Ints, Hashes]:
    """For every word, the number of its key and its hash. Letters and digits are words of their own."""
    return Letters.of(_parted(keys)).words()


def words_of(keys: pl.Series) -> tuple[Ints, Ints]:
    """For every word between spaces, the number of its key and the hash that an index has for it."""
    owner, hashes = Letters.of(keys).words()
    return owner, short(hashes)


def _parted(keys: pl.Series) -> pl.Series:
    mixed = keys.str.contains(r"[a-z][0-9]|[0-9][a-z]").arg_true()
    if not len(mixed):
        return keys
    parted = keys.gather(mixed).str.replace_all(r"([0-9])(?:st|nd|rd|th)(?-u:\b)", "$1")
    parted = parted.str.replace_all(r"([a-z])([0-9])", "$1 $2").str.replace_all(r"([0-9])([a-z])", "$1 $2")
    return keys.clone().scatter(mixed, parted)


class WordLists:
    """The words of many keys, as numbers in a vocabulary. The properties describe the vocabulary."""

    def __init__(self, keys: pl.Series) -> None:
        self.keys = _parted(keys)
        owner, hashes = Letters.of(self.keys).words()
        kept = np.flatnonzero(np.arange(len(owner)) - offsets_of(owner, len(keys))[owner] < _MOST_WORDS)
        self.hash, self.word = factorize(hashes[kept])
        self.owner = owner[kept]
        self.offsets = offsets_of(self.owner, len(keys))
        example = np.zeros(len(self.hash), np.int64)
        example[self.word] = kept
        spelt = self.keys.filter(self.keys != "").str.split(" ").explode()
        self.text = spelt.gather(example) if len(example) else keys[:0]
        self.length = self.text.str.len_bytes().to_numpy().astype(np.int64)

    @cached_property
    def start(self) -> Ints:
        """The first two letters as one number, the first in the high byte."""
        return Letters.of(self.text.str.pad_end(2).str.head(2)).data.view(">u2").astype(np.int64)

    @cached_property
    def value(self) -> Ints:
        """Of a number in digits, Roman numerals or English, or one that stands for a direction; else -1."""
        spelt = self.text.replace_strict(_VALUES, default=-1, return_dtype=pl.Int64)
        return self.text.str.head(18).cast(pl.Int64, strict=False).fill_null(spelt).to_numpy()

    @cached_property
    def is_function_word(self) -> Bools:
        return self.text.is_in(FUNCTION_WORDS).to_numpy()

    @cached_property
    def in_legal_form(self) -> Bools:
        """For each word of each key, whether it is part of a closing "Co., Ltd." or the like."""
        count, firms = (
            np.zeros(len(self.keys), np.int64),
            self.keys.str.contains(f" {LEGAL_FORM}$").arg_true(),
        )
        if len(firms):
            closing = self.keys.gather(firms).str.extract(f"((?: {LEGAL_FORM})+)$")
            count[firms] = closing.str.count_matches(" ", literal=True)
        return np.arange(len(self.word)) >= (self.offsets[1:] - count)[self.owner]

    def stems(self, words: Ints) -> Hashes:
        texts = singular_words(self.text.gather(words)).to_list()
        stems = Stemmer.Stemmer("english", 0).stemWords(texts)
        return Letters.of(pl.Series(stems, dtype=pl.String)).hashes()
