"""A graph's classes or properties as terms: their labels and definitions, ready to be searched."""

from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from annotator.arrays import Floats, Ints, distinct, factorize, join, pack, sorting, unpack
from annotator.encoder import Encoder
from annotator.graph.embeddings import EmbeddedTexts, embed_texts, vectors_of
from annotator.graph.index import QUALIFIER, Classes, Index, Properties
from annotator.graph.vocabulary import PLAIN
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.labels import Phrases, align, initials, letter_runs, plain_words
from annotator.pipeline.columns.text_search import NO_SCORES, Scores, TextSearch
from annotator.pipeline.features.feature import FeatureValues
from annotator.text.hashing import Letters, short
from annotator.text.words import words_of

_UNIT = r" \([^()]{1,8}\)$"  # as in "area total (km2)"
_DEFINITION_LETTERS = 240


def is_vocabulary(index: Index) -> bool:
    """Whether most of the graph's terms have no instance and no fact, as in schema.org or a glossary."""
    if index.vocabulary != PLAIN:
        return False
    use = np.concatenate(
        [index.classes.size[~index.classes.general], index.properties.facts[QUALIFIER + 1 :]]
    )
    return bool(2 * np.count_nonzero(use) < len(use))


def is_schema(index: Index) -> bool:
    """Whether it is a vocabulary with properties for columns, and not only terms, as a glossary has."""
    unused = np.count_nonzero(index.properties.facts[QUALIFIER + 1 :] == 0)
    return is_vocabulary(index) and bool(unused > tuning.PROPERTIES_PER_CLASS * len(index.classes.size))


def stems(keys: pl.Series) -> tuple[Ints, Ints]:
    """Tokens that let 'released' find 'release', and yet prefer the very word."""
    return words_of(keys + " " + keys.str.replace_all("([a-z0-9]{1,4})[a-z0-9]*", "${1}-"))


def trigrams(keys: pl.Series) -> tuple[Ints, Ints]:
    return letter_runs(" " + keys.str.replace_all(" ", "", literal=True) + " ", 3)


class Terms:
    """Of a huge graph, only the most used terms can be found by their words."""

    def __init__(self, source: Classes | Properties) -> None:
        self.source = source
        self._embedded: dict[tuple[Encoder, Path | None], tuple[EmbeddedTexts, EmbeddedTexts]] = {}
        if isinstance(source, Classes):
            use, answerable = source.size, ~source.general
        else:
            use, answerable = source.facts, np.arange(len(source.facts)) != QUALIFIER
        order = np.argsort(-use, kind="stable")
        self.searchable = np.sort(order[answerable[order]][: tuning.MOST_TERMS])

    def numbers(self, iris: pl.Series) -> Ints:
        """The term with each IRI, or -1."""
        every = self.source.iri.take(np.arange(len(self.source.iri)))
        held = every.is_in(iris.implode()).arg_true()
        return iris.replace_strict(every.gather(held), held, default=-1, return_dtype=pl.Int64).to_numpy()

    def labels(self, terms: Ints) -> pl.Series:
        return plain_words(self.source.label.take(terms).str.replace(_UNIT, ""))

    def definitions(self, terms: Ints) -> pl.Series:
        return self.source.description.take(terms).str.head(_DEFINITION_LETTERS)

    @cached_property
    def by_word(self) -> TextSearch:
        return self._search(*stems(self._labels + " " + initials(self._labels)))

    @cached_property
    def by_trigram(self) -> TextSearch:
        return self._search(*trigrams(self._labels))

    @cached_property
    def by_definition(self) -> TextSearch:
        return self._search(*stems(self._labels + " " + plain_words(self.definitions(self.searchable))))

    def embedded(self, encoder: Encoder, cache: Path | None) -> tuple[EmbeddedTexts, EmbeddedTexts]:
        """The searchable terms' labels, and their labels with definitions."""
        if (encoder, cache) not in self._embedded:
            defined = self._labels + ": " + self.definitions(self.searchable)
            labels, definitions = (_searchable(each, encoder, cache) for each in (self._labels, defined))
            self._embedded[encoder, cache] = labels, definitions
        return self._embedded[encoder, cache]

    def spelt_by(self, owner: Ints, words: Ints) -> tuple[Ints, Ints]:
        """The distinct pairs of a word's owner and a term whose whole label is that word, sorted."""
        hashes, terms = self._whole_labels
        sought, place = join(hashes, words)
        return unpack(distinct(pack(owner[sought], terms[place])))

    def named_by(self, headers: pl.Series) -> Scores:
        """Pairs of a header and a term whose label shares a word with it."""
        owner, tokens = stems(headers)
        return self.by_word.cosines(owner, tokens) if len(owner) else NO_SCORES

    def header_features(
        self, headers: pl.Series, header: Ints, term: Ints, topics: pl.Series | None = None
    ) -> FeatureValues:
        """How well each header spells a term's label. `topics` say what each header's table is about."""
        present = (headers != "").to_numpy()[header]
        measures = np.zeros((6, len(header)), np.float32)
        if present.any():
            terms, label = factorize(term[present])
            measures[:, present] = self._compare(headers, header[present], self.labels(terms), label, topics)
        names = ("in_label", "holds_label", "with_topic", "is_label", "head", "initials")
        return {"header.present": present, **{f"header.{a}": b for a, b in zip(names, measures, strict=True)}}

    def _compare(
        self, headers: pl.Series, header: Ints, labels: pl.Series, label: Ints, topics: pl.Series | None
    ) -> list[Floats]:
        written, known, letters = Phrases.of(headers), Phrases.of(labels), Phrases.of(initials(labels))
        in_label, in_header = align(written, header, known, label)
        shortened, abbreviated = (each.exact() for each in align(written, header, letters, label))
        with_topic = in_header
        if topics is not None:
            with_topic = in_header.either(align(Phrases.of(topics), header, known, label)[1])
        own, theirs = (self._rarities(each) for each in (written, known))
        tight = [each.str.replace_all(" ", "", literal=True) for each in (headers, labels)]
        return [
            in_label.either(shortened).share(own),
            np.maximum(in_header.share(theirs), abbreviated.share()),
            np.maximum(with_topic.share(theirs), abbreviated.share())
            * (in_label.either(shortened).share() > 0),
            (tight[0].gather(header) == tight[1].gather(label)).to_numpy(),
            in_label.last() * in_header.last(),
            abbreviated.share(),
        ]

    def _rarities(self, phrases: Phrases) -> Floats:
        words = pl.Series(phrases.spelling.tolist(), dtype=pl.String)
        return self.by_word.rarity(short(Letters.of(words).hashes()))

    @cached_property
    def _labels(self) -> pl.Series:
        return self.labels(self.searchable)

    @cached_property
    def _whole_labels(self) -> tuple[Ints, Ints]:
        hashes = short(Letters.of(self._labels).hashes())
        order = sorting(hashes)
        return hashes[order], self.searchable[order]

    def _search(self, owner: Ints, tokens: Ints) -> TextSearch:
        return TextSearch(self.searchable[owner], tokens, len(self.searchable))


def _searchable(texts: pl.Series, encoder: Encoder, cache: Path | None) -> EmbeddedTexts:
    if cache:
        return embed_texts(texts, encoder, cache)
    return EmbeddedTexts(encoder, texts.gather, np.arange(len(texts)), [vectors_of(texts, encoder)])


@lru_cache(maxsize=4)
def terms_of(source: Classes | Properties) -> Terms:
    return Terms(source)
