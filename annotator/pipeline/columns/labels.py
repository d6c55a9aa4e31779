"""Headers and labels, compared word by word."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz.distance import LCSseq, Prefix
from rapidfuzz.process import cpdist

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    factorize,
    maxima,
    members,
    offsets_of,
    pack,
    spread,
    sums,
    unpack,
)
from annotator.pipeline.batch import Batch
from annotator.tables.profile import ColumnKind
from annotator.text.hashing import Letters, mix, short
from annotator.text.keys import name_keys
from annotator.text.words import words_of

_FILLERS = r"(?-u)\b(?:of|the|in|by|has|is|and|an|for|to|or|on|at|that|this|which|with|was|are|be|it|its)\b"
# Short forms that no likeness of letters would reveal.
_SPELT_OUT = {
    "no": "number",
    "nr": "number",
    "nb": "number",
    "dob": "birth date",
    "zip": "postal code",
    "postcode": "postal code",
    "phone": "telephone",
    "pct": "percentage",
    "percent": "percentage",
    "id": "identifier",
    "website": "url",
}


def evenly(starts: Ints, counts: Ints, limit: int) -> tuple[Ints, Ints]:
    """Like `spread`, but at most `limit` positions of each range, at even steps."""
    taken = np.minimum(counts, limit)
    owner, step = spread(np.zeros_like(taken), taken)
    return owner, starts[owner] + step * counts[owner] // taken[owner]


def plain_words(texts: pl.Series) -> pl.Series:
    """Lower-case words in the singular, without fillers: 'number sale 2' for 'noOfSales2'."""
    split = (
        pl.first()
        .str.replace_all(r"\(s\)|\[[0-9]+\]|https?://[^ ]+", "")
        .str.replace_all(r"([a-zß-ÿ])([A-ZÀ-Þ])|([A-ZÀ-Þ])([A-ZÀ-Þ][a-zß-ÿ]{2})", "$1$3 $2$4")
        .str.replace_many(["%", "#"], [" percentage ", " number "])
    )
    reduced = (
        (" " + pl.first() + " ")
        .str.replace_all(r"([a-z])([0-9])|([0-9])([a-z])", "$1$3 $2$4")
        .str.replace_all(_FILLERS, "")
        .str.replace_all(" +", "  ")
        .str.replace_all(r"([a-z]{3})ies ", "${1}y ")
        .str.replace_all(r"([a-z]{2}[a-rt-z])s ", "$1 ")
        .str.replace_many([f" {word} " for word in _SPELT_OUT], [f" {full} " for full in _SPELT_OUT.values()])
        .str.replace_all(" +", " ")
        .str.strip_chars()
    )
    keys = name_keys(texts.fill_null("").to_frame().select(split).to_series())
    return keys.to_frame().select(reduced).to_series()


def header_words(batch: Batch) -> pl.Series:
    """Each column's header as `plain_words`; empty for a placeholder such as 'col3'."""
    written = [name for task in batch.tasks for name in task.table.header]
    named = (batch.columns.header != "").arg_true()
    blank = pl.Series([""] * len(batch.columns), dtype=pl.String)
    return blank.scatter(named, plain_words(pl.Series(written).gather(named))) if len(named) else blank


def implied_words(batch: Batch, columns: Ints) -> pl.Series:
    """What a header may leave out, since the values show it: 'pages' over numbers is the number of pages."""
    implied = {ColumnKind.NUMBER: "number total", ColumnKind.COUNTER: "number", ColumnKind.DATE: "date"}
    return pl.Series(
        [implied.get(kind, "") for kind in batch.columns.kind[columns].tolist()], dtype=pl.String
    )


def initials(keys: pl.Series) -> pl.Series:
    """'gdp' for 'gross domestic product'; empty for fewer than three words."""
    letters = keys.str.replace_all("([^ ])[^ ]* *", "$1")
    return letters.set(letters.str.len_chars() < 3, "")


def letter_runs(keys: pl.Series, length: int) -> tuple[Ints, Ints]:
    """For every run of this many bytes, the number of its key and its hash."""
    letters = Letters.of(keys)
    owner = np.repeat(np.arange(len(keys)), letters.lengths)
    start = np.flatnonzero(np.arange(len(owner)) + length <= letters.offsets[1:][owner])
    return owner[start], short(mix(letters.spans(start, start + length), length))


@dataclass(frozen=True, eq=False)
class Phrases:
    """Keys as lists of words."""

    keys: pl.Series
    offsets: Ints
    word: Ints  # a place in `spelling`
    spelling: np.ndarray  # the distinct words

    @classmethod
    def of(cls, keys: pl.Series) -> "Phrases":
        owner, hashes = words_of(keys)
        distinct, word = factorize(hashes)
        spelling = np.empty(len(distinct), object)
        spelling[word] = " ".join(keys).split()
        return cls(keys, offsets_of(owner, len(keys)), word, spelling)


@dataclass(frozen=True, eq=False)
class Matches:
    """Every word on one side of some pairs of phrases, and how well the other side has it."""

    pair: Ints
    word: Ints
    likeness: Floats
    pairs: int

    def share(self, weights: Floats | None = None) -> Floats:
        """For each pair, the mean likeness; `weights` is by word."""
        weight = np.ones(len(self.word)) if weights is None else weights[self.word]
        total = sums(self.pair, weight, self.pairs)
        return sums(self.pair, weight * self.likeness, self.pairs) / np.maximum(total, 1e-6)

    def last(self) -> Floats:
        """The likeness of each pair's last word, which in English is the head."""
        return maxima(self.pair, self.likeness * (np.diff(self.pair, append=-1) != 0), self.pairs)

    def exact(self) -> "Matches":
        return Matches(self.pair, self.word, np.floor(self.likeness), self.pairs)

    def either(self, other: "Matches") -> "Matches":
        return Matches(self.pair, self.word, np.maximum(self.likeness, other.likeness), self.pairs)


def align(left: Phrases, one: Ints, right: Phrases, other: Ints) -> tuple[Matches, Matches]:
    """Compare the phrases `one` of `left` with the phrases `other` of `right`."""
    (left_pair, left_at), (right_pair, right_at) = members(left.offsets, one), members(right.offsets, other)
    left_word, right_word = left.word[left_at], right.word[right_at]
    mine, theirs = members(offsets_of(right_pair, len(one)), left_pair)
    compared, place = factorize(pack(left_word[mine], right_word[theirs]))
    first, second = unpack(compared)
    likeness = _likeness(left.spelling[first].tolist(), right.spelling[second].tolist())[place]
    return (
        Matches(left_pair, left_word, maxima(mine, likeness, len(left_word)), len(one)),
        Matches(right_pair, right_word, maxima(theirs, likeness, len(right_word)), len(one)),
    )


def contains(texts: pl.Series, parts: pl.Series) -> Bools:
    """Whether each text holds its own part."""
    return pl.select(pl.lit(texts).str.contains(pl.lit(parts), literal=True)).to_series().to_numpy()


def _likeness(first: list[str], second: list[str]) -> Floats:
    """From 1 for the same word, through inflections and abbreviations, to 0."""
    if not first:
        return np.zeros(0, np.float32)
    one, other = pl.Series(first), pl.Series(second)
    lengths = np.stack([one.str.len_bytes().to_numpy(), other.str.len_bytes().to_numpy()]).astype(np.int64)
    shorter, longer = lengths.min(axis=0), lengths.max(axis=0)
    start, common = (cpdist(first, second, scorer=each.similarity) for each in (Prefix, LCSseq))
    holds = contains(one, other) | contains(other, one)
    begun = contains(one, other.str.head(3)) & (shorter > 3) & (common > 2)
    rules = [
        (start == longer, 1),
        (one.str.contains("^[0-9]").to_numpy(), 0),
        ((start == shorter) & (shorter > 2), 0.85),
        ((start > 3) & (start >= shorter - 2), 0.8),
        (common >= 0.85 * longer, 0.8),
        (holds & (shorter > 2), 0.7),  # "year" in "imdbyear"
        ((common == shorter) & (start > 0) & (shorter > 1), 0.6),
        (begun | (start == shorter), 0.45),  # "sup" of "support" in "famsup"
    ]
    return np.select([holds for holds, _ in rules], [value for _, value in rules]).astype(np.float32)
