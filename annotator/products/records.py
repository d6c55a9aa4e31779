"""Offers, or any other records, compared as wholes: their words, their codes and their columns."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from annotator.arrays import Bools, Floats, Ints, distinct, locate, pack, pick
from annotator.products.attributes import FACTS, SECOND_HAND, facts, part_numbers, plain
from annotator.products.codes import Codes
from annotator.products.columns import ColumnContent, ComparedColumn
from annotator.products.compare import Features, agreement, unordered
from annotator.products.vectors import Sparse, find_each, rarity, row_sums, terms, unit
from annotator.text.alignment import AlignedWords, align
from annotator.text.keys import name_keys
from annotator.text.sizes import Sizes
from annotator.text.words import WordLists, word_hashes

_IMAGINED_RECORDS = 50  # so that in a small table no word seems common
_LONG_WORD = 4  # letters; such a word also counts as found inside another


@dataclass(frozen=True)
class Comparison:
    features: Features
    left_over: (
        Sparse  # pairs by `ComparedRecords.words`: the words of either title that the other record lacks
    )


class ComparedRecords:
    def __init__(
        self, offers: pl.DataFrame, kinds: dict[str, ColumnContent], known: "ComparedRecords | None" = None
    ) -> None:
        """What is rare is counted among the `known` records, or else among these."""
        known = known or self
        title = short = plain(offers["title"])
        prose = plain(offers["description"]) + " " + plain(offers["specs"])
        for name, kind in kinds.items():
            if kind in (ColumnContent.TEXT, ColumnContent.WHOLE_NUMBER):
                short = short + " | " + plain(offers[name])
            elif kind == ColumnContent.PROSE:
                prose = prose + " " + plain(offers[name])
        whole = name_keys(short + " " + prose)
        self.count, self.words = offers.height, WordLists(_word_keys(title))
        self._letters = whole.str.replace_all(" ", "")
        self.columns: list[ComparedColumn] = [
            ComparedColumn(offers[name], kind, self._letters, None if known is self else known.columns[place])
            for place, (name, kind) in enumerate(kinds.items())
        ]
        self._facts = [terms(texts) for texts in facts(title).select(FACTS)]
        self.sizes = Sizes(_word_keys(title))
        self._second_hand = short.str.contains(SECOND_HAND).to_numpy()
        self._new = ~self._second_hand & ~prose.str.contains(SECOND_HAND).to_numpy()

        owner, hashes = word_hashes(_word_keys(short + " " + prose))
        word = locate(self.words.hash, hashes)
        self._held = distinct(pack(owner[word >= 0], word[word >= 0]))
        titled = distinct(pack(self.words.word, self.words.owner)) >> 32
        self._word_holders = np.bincount(titled, minlength=len(self.words.hash))
        holders = np.maximum(pick(known._word_holders, locate(known.words.hash, self.words.hash)), 2)
        most = known.count + _IMAGINED_RECORDS
        self._rarity = (np.log(most / holders) / np.log(most / 2)).astype(np.float32)
        self._is_number = self.words.text.str.contains(r"\d").to_numpy()

        self._codes: Codes = Codes(
            part_numbers(short, offers["title"]), whole, None if known is self else known._codes
        )

        views = {
            "title": terms(name_keys(title).str.replace_all(" ", ""), "char", (3, 4)),
            "fields": terms(name_keys(short).str.replace_all(" ", ""), "char", (4, 4)),
            "text": terms(whole.str.extract_all(r"[a-z]+|\d+").list.join(" ")),
        }
        self._term_rarity = {name: rarity(rows, 4, _IMAGINED_RECORDS) for name, rows in views.items()}
        self._views = {name: unit(rows, known._term_rarity[name]) for name, rows in views.items()}

    def search_vectors(self) -> Sparse:
        shares = {"title": 0.5, "fields": 0.35, "text": 0.15}
        return sparse.hstack([self._views[name] * shares[name] ** 0.5 for name in shares], "csr", np.float32)

    def compare(self, left: Ints, right: Ints) -> Comparison:
        features = {
            f"{name}_similarity": row_sums(rows[left].multiply(rows[right]))
            for name, rows in self._views.items()
        }
        shape = len(left), len(self._rarity)
        left_over, shares, gaps = [], [], []
        for side, others in zip(align(self.words, left, right), (right, left), strict=True):
            lacking = 1 - side.strength
            doubtful = np.flatnonzero(lacking)
            lacking[doubtful] *= ~self._holds(others[side.pair[doubtful]], side.word[doubtful])
            weights = self._rarity[side.word]
            missed, total = (np.bincount(side.pair, each, len(left)) for each in (weights * lacking, weights))
            shares.append(np.divide(missed, total, out=np.ones(len(left)), where=total > 0))
            gone = lacking > 0.5
            gaps.append(self._gaps(side, gone))
            ones = np.ones(gone.sum(), np.float32)
            left_over.append(sparse.csr_matrix((ones, (side.pair[gone], side.word[gone])), shape).sign())
        features |= unordered("left_over", *shares)
        features |= unordered(
            "numbers_left_over", *(np.sign(each @ (1.0 * self._is_number)) for each in left_over)
        )
        features |= unordered(
            "words_left_over", *(each @ (self._rarity * ~self._is_number) for each in left_over)
        )
        features["conflicts"] = np.sum(
            [agreement(each[left], each[right]) == 0 for each in self._facts], axis=0
        )
        features |= _replacements(gaps[0], gaps[1], len(left)) | self._codes.features(left, right)
        replaced = np.maximum(features["number_replaced"], features["words_replaced"])
        features["variant"] = replaced * (1 - features["code_found_whole"])
        return Comparison(features, left_over[0] + left_over[1])

    def differ_in_condition(self, left: Ints, right: Ints) -> Bools:
        """Whether one is sold as refurbished or the like, and the other nowhere says so."""
        return (self._second_hand[left] & self._new[right]) | (self._second_hand[right] & self._new[left])

    def _holds(self, rows: Ints, words: Ints) -> np.ndarray:
        """Whether a record has the word anywhere."""
        held = locate(self._held, pack(rows, words)) >= 0
        long = np.flatnonzero(~held & (self.words.length[words] >= _LONG_WORD) & ~self._is_number[words])
        held[long] = find_each(
            self._letters.gather(rows[long]), self.words.text.gather(words[long])
        ).is_not_null()
        return held

    def _gaps(self, side: AlignedWords, gone: Bools) -> pl.DataFrame:
        """Each word that is left over, with the nearest words before and after it that are not."""
        anchor = pl.when(~pl.col("gone")).then(pl.max_horizontal("word", "partner"))
        words = pl.DataFrame({"pair": side.pair, "word": side.word, "partner": side.partner, "gone": gone})
        owner = pl.when(~pl.col("gone")).then("pair")
        return words.select(
            "pair",
            before=pl.when(owner.forward_fill() == pl.col("pair")).then(anchor.forward_fill()).otherwise(-1),
            after=pl.when(owner.backward_fill() == pl.col("pair")).then(anchor.backward_fill()).otherwise(-1),
            number=self._is_number[side.word],
            word=~self._is_number[side.word] & (self.words.length[side.word] > 2),
        ).filter(gone)


def _replacements(one: pl.DataFrame, other: pl.DataFrame, count: int) -> Features:
    """Whether one title has another number, or other words, in the same place as the other title."""

    def meet(kind: str, *anchors: str) -> Floats:
        pairs = one.filter(kind).join(other.filter(kind), ["pair", *anchors], how="semi")["pair"]
        return np.sign(np.bincount(pairs, minlength=count))

    return {
        "number_replaced": np.maximum(meet("number", "before"), meet("number", "after")),
        "words_replaced": meet("word", "before", "after"),
    }


def _word_keys(texts: pl.Series) -> pl.Series:
    """Keys in which 5.0 is 5, and 1,000 is one word."""
    return name_keys(texts.str.replace_all(r"(\d) ?\.0+\b", "$1").str.replace_all(r"(\d),(\d{3})\b", "$1$2"))
