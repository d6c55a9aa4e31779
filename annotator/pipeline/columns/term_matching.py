"""Columns against the terms of a vocabulary, by what the table and the terms say of themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from annotator.arrays import Bools, Floats, Ints, distinct, factorize, join, locate, maxima, pack, top, unpack
from annotator.encoder import Encoder
from annotator.graph.embeddings import paired_cosines
from annotator.graph.index import Index, Properties, ValueKind
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.column_texts import ColumnTexts
from annotator.pipeline.columns.domains import Domains
from annotator.pipeline.columns.features import term_steps
from annotator.pipeline.columns.labels import contains, implied_words, plain_words
from annotator.pipeline.columns.terms import Terms, stems, terms_of, trigrams
from annotator.pipeline.columns.text_search import NO_SCORES, Scores
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.ranking.model import Choice, Model
from annotator.tables.profile import ColumnKind

# Words by which a term's label, or the label of its range, says what its values are.
_DATE_WORDS = r"\b(?:date|year|time|timestamp)\b"
_NUMBER_WORDS = r"\b(?:number|integer|float|count|amount|quantity|quantitative|percentage|total|rate|price)\b"
_NOT_NUMBER_WORDS = r"\b(?:person|organi[sz]ation|place|country|city|name|url|description|email)\b"
_NAMELESS = r"\b(?:name|title|identifier|number|label|code)\b"  # all that a subject's header often says


@dataclass(frozen=True, eq=False)
class TermMatcher:
    texts: ColumnTexts
    index: Index
    model: Model
    encoder: Encoder | None
    cache: Path | None

    def classes(self, columns: Ints, subject: Bools, domains: Domains | None) -> Scores:
        """The probabilities of pairs of a column and a class. The title may name a `subject`."""
        texts, terms = self.texts, terms_of(self.index.classes)
        headers = self._subject_names().zip_with(pl.Series(subject), texts.header).gather(columns)
        shares, direct = (domains.shares, domains.direct_shares) if domains else (NO_SCORES, NO_SCORES)
        owner, implied = unpack(shares.keys)
        seeds = pack(locate(columns, owner), implied)
        options = _Options(self, terms, columns, headers, seeds[seeds >= 0])
        column = columns[options.owner]
        options.features |= {
            "domain.share": shares.of(column, options.term),
            "domain.direct": direct.of(column, options.term),
            "column.is_subject": subject[column],
        }
        options.weigh(columns, texts.batch.columns.table[columns], lambda _: {})
        return Scores(pack(column, options.term), options.probability)

    def properties(self, pairs: Ints, known: Scores) -> tuple[Scores, Domains]:
        """The probabilities for places in `pairs` and properties, given the linked columns' classes."""
        (subject, target), terms = unpack(pairs), terms_of(self.index.properties)
        subjects = distinct(subject)
        titled = terms_of(self.index.classes).named_by(self._subject_names().gather(subjects))
        place, type_ = unpack(titled.keys)
        column, linked = unpack(known.keys)
        own = locate(subjects, column) >= 0
        named = Scores.summed(
            np.append(subjects[place], column[own]),
            np.append(type_, linked[own]),
            np.append(titled.value**3, known.value[own]),
        )
        options = _Options(self, terms, target, self.texts.header.gather(target), pairs[:0])

        def domains(probability: Floats) -> Domains:
            return Domains(self.index, subject, options.owner, options.term, probability, named)

        options.weigh(pairs, subject, lambda probability: {"domain.doubt": domains(probability).doubt()})
        return Scores(options.keys, options.probability), domains(options.probability)

    def _subject_names(self) -> pl.Series:
        header = self.texts.header.str.replace_all(_NAMELESS, "").str.replace_all(" +", " ").str.strip_chars()
        return header.zip_with(header != "", self.texts.title)


class _Options:
    """Pairs of a place in `columns` and a term that might be the column's."""

    def __init__(
        self, matcher: TermMatcher, terms: Terms, columns: Ints, headers: pl.Series, seeds: Ints
    ) -> None:
        self._matcher, self._terms, self._columns, self._headers = matcher, terms, columns, headers
        texts = matcher.texts
        shapes = texts.shape.gather(columns)
        searches = {
            "header.cosine": terms.named_by(headers),
            "header.trigrams": terms.by_trigram.cosines(*trigrams(headers)),
            "definition.header": terms.by_definition.cosines(*stems(headers)),
            "definition.holds_header": terms.by_definition.coverage(*stems(headers)),
            "shape.label": terms.named_by(shapes),
        }
        found = [seeds, *(each.best(tuning.TERMS_BY_HEADER) for each in searches.values())]
        _, example, table = np.unique(
            texts.batch.columns.table[columns], return_index=True, return_inverse=True
        )
        titles, topics = (each.gather(columns[example]) for each in (texts.title, texts.topic))
        of_table = {
            "definition.title": terms.by_definition.cosines(*stems(titles)),
            "definition.holds_title": terms.by_definition.coverage(*stems(titles)),
            "definition.table": terms.by_definition.cosines(*stems(topics.str.replace_all("[:,]", ""))),
        }
        # A cryptic header finds its term only among those about the table's topic.
        topical = [each.best(tuning.TERMS_BY_TOPIC) for each in of_table.values()]
        # So that there is always a best guess.
        found.append(pack(np.arange(len(columns)), np.full(len(columns), terms.searchable[0])))
        embedded = len(terms.searchable) <= tuning.MOST_EMBEDDED_TERMS
        self._encoder = matcher.encoder if embedded else None
        if self._encoder:
            self._labels, self._definitions = terms.embedded(self._encoder, matcher.cache)
            titled = (texts.title.gather(columns) + ": " + headers).str.strip_chars(": ")
            named = headers != ""
            self._queries = [each.zip_with(named, texts.values.gather(columns)) for each in (headers, titled)]
            for stored, query in zip((self._labels, self._definitions), self._queries, strict=True):
                owner, place, _ = stored.nearest(query, tuning.TERMS_BY_MEANING)
                found.append(pack(owner, terms.searchable[place]))
            told = np.flatnonzero((topics != "").to_numpy())
            owner, place, _ = self._definitions.nearest(topics.gather(told), tuning.TERMS_BY_TOPIC)
            topical.append(pack(told[owner], terms.searchable[place]))
        about, term = unpack(distinct(np.concatenate(topical)))
        owner, place = join(about, np.where((headers != "").to_numpy(), table, -1))
        self.keys = distinct(np.concatenate([*found, pack(owner, term[place])]))
        self.owner, self.term = unpack(self.keys)
        self.features: FeatureValues = {
            name: each.of(self.owner, self.term) for name, each in searches.items()
        }
        self.features |= {name: 3 * each.of(table[self.owner], self.term) for name, each in of_table.items()}
        self.features |= self._header_features() | self._value_features() | self._meaning_features()

    def weigh(self, about: Ints, table: Ints, further: Callable[[Floats], FeatureValues]) -> None:
        """Each column alone, and then beside the others of its `table`."""
        blank = np.zeros(len(self.keys), np.float32)
        absent = dict.fromkeys(("domain.share", "domain.direct", "domain.doubt", "column.is_subject"), blank)
        alone, together = term_steps(encoded=self._encoder is not None)

        def probabilities(step: str, features: FeatureValues) -> Floats:
            choice = Choice(self._matcher.texts.batch, about[self.owner], self.owner, self.term, features)
            return self._matcher.model.probabilities(step, choice)

        first = probabilities(alone, absent | self.features)
        context = self._table_features(factorize(table)[1], first) | further(first)
        probability = probabilities(together, absent | self.features | context)
        # A header that is a term's very label, with no rival near, names it whatever the table is called.
        share = probability / np.maximum(np.bincount(self.owner, probability)[self.owner], 1e-6)
        is_label = self.features["header.is_label"] == 1
        least = tuning.TERM_AS_HEADER * share * (is_label & (share > 0.9))
        self.probability = np.maximum(probability, least).astype(np.float32)

    def _header_features(self) -> FeatureValues:
        texts, terms, owner, term = self._matcher.texts, self._terms, self.owner, self.term
        topics = (
            (texts.title + " " + texts.shape).gather(self._columns)
            + " "
            + implied_words(texts.batch, self._columns)
        )
        features = terms.header_features(self._headers, owner, term, topics)
        distinct_terms, place = factorize(term)
        labels = terms.labels(distinct_terms)
        header, label = self._headers.gather(owner), labels.gather(place)
        tight = header.str.replace_all(" ", "", literal=True)
        common = cpdist(tight.to_list(), label.to_list(), scorer=LCSseq.similarity)
        same_start = (header.str.head(1) == label.str.head(1)).to_numpy()
        first_letters = labels.str.replace_all(r"(\w)\w*\W*", "$1")
        numbers = [each.str.replace_all(r"\D", "") for each in (self._headers, labels)]
        written, known = numbers[0].gather(owner), numbers[1].gather(place)
        return features | {
            "header.naming": features["header.in_label"] * features["header.with_topic"],
            "header.abbreviates": same_start & (common == tight.str.len_bytes().to_numpy()),
            "header.letters": common / np.maximum(tight.str.len_bytes().to_numpy(), 1),
            "header.first_letters": (tight == first_letters.gather(place)).to_numpy(),
            "header.same_number": ((written == known) & (written != "")).to_numpy(),
            "header.other_number": ((written != known) & (known != "")).to_numpy(),
            "term.words": np.log1p(labels.str.count_matches(" ").to_numpy()[place]),
            "term.defined": terms.source.description.counts(term) > terms.source.label.counts(term) + 3,
        }

    def _value_features(self) -> FeatureValues:
        texts, terms, owner = self._matcher.texts, self._terms, self.owner
        term, place = factorize(self.term)
        words, source = terms.labels(term), terms.source
        declared, superseded, breadth = np.full(len(term), -1), np.zeros(len(term), bool), np.zeros(len(term))
        ranges = pl.Series([""] * len(term), dtype=pl.String)
        if isinstance(source, Properties):
            classes = self._matcher.index.classes
            ranged, at = source.ranges.of(term)
            named = pl.DataFrame(
                {"term": ranged, "label": plain_words(classes.label.take(source.ranges.type[at]))}
            )
            named = named.group_by("term").agg(pl.col("label").str.join(" "))
            ranges = ranges.scatter(named["term"], named["label"])
            declared, superseded = source.kind[term], source.superseded[term]
            breadth = np.log1p(source.domains.counts(term))
        words = words + " " + ranges
        wants_date = (words.str.contains(_DATE_WORDS).to_numpy() | (declared == ValueKind.DATE))[place]
        wants_number = (words.str.contains(_NUMBER_WORDS).to_numpy() | (declared == ValueKind.NUMBER))[place]
        wants_words = words.str.contains(_NOT_NUMBER_WORDS).to_numpy()[place] & ~wants_number & ~wants_date
        kind, shape = texts.batch.columns.kind[self._columns][owner], texts.shape.gather(self._columns)
        is_date, is_number = kind == ColumnKind.DATE, np.isin(kind, [ColumnKind.NUMBER, ColumnKind.COUNTER])
        is_words = np.isin(kind, [ColumnKind.NAME, ColumnKind.PROSE])
        in_range = contains(ranges.gather(place), shape.gather(owner)) & (shape != "").to_numpy()[owner]
        unnamed = (self._headers == "").to_numpy()[owner]
        return {
            "values.fit": (is_date & wants_date) | (is_number & wants_number) | (is_words & wants_words),
            "values.clash": (is_words & (wants_date | (declared == ValueKind.NUMBER)[place]))
            | ((is_number | is_date) & wants_words),
            "values.undated": is_date & ~wants_date,
            "shape.range": in_range,
            "shape.alone": self.features["shape.label"] ** 2 * unnamed,
            "term.superseded": superseded[place],
            "term.is_property": np.full(len(owner), isinstance(source, Properties)),
            "term.domains": breadth[place],
        }

    def _meaning_features(self) -> FeatureValues:
        if not self._encoder:
            return {}
        owner, place = self.owner, locate(self._terms.searchable, self.term).clip(0)
        header, titled = self._queries
        named, topic = (
            (self._headers != "").to_numpy()[owner],
            self._matcher.texts.topic.gather(self._columns),
        )
        label, definition = (each.cosines(header, owner, place) for each in (self._labels, self._definitions))
        cosines = {
            "label": label * named,
            "definition": definition * named,
            "titled": self._definitions.cosines(titled, owner, place) * named,
            "titled_label": self._labels.cosines(titled, owner, place) * named,
            "table": self._definitions.cosines(topic, owner, place) * named,
            "values": (label + definition) / 2 * ~named,
        }
        return {f"meaning.{name}": 4 * values for name, values in cosines.items()}

    def _table_features(self, table: Ints, probability: Floats) -> FeatureValues:
        """What the likeliest terms of the table's other columns say."""
        owner, term, terms = self.owner, self.term, self._terms
        claimed = Scores.summed(table[owner], term, probability).of(table[owner], term)
        best = top(owner, probability, 1)
        sure = probability[best]
        others = (np.bincount(table, sure)[table] - sure + 1)[owner]
        akin = terms.by_definition.cosines(*stems(plain_words(terms.definitions(term[best]))))
        column, other = unpack(akin.keys)
        akin = Scores(akin.keys, akin.value * (other != term[best][column]))  # no term is its own company
        summed = Scores.summed(table[column], other, akin.value * sure[column])
        features = {
            "table.taken": np.minimum(claimed - probability, 1),
            "table.definitions": 5
            * (summed.of(table[owner], term) - akin.of(owner, term) * sure[owner])
            / others,
        }
        # A term often has one close relative in its table, such as "low" beside "high".
        option, beside = _neighbours(table, owner)
        apart = sure[beside] * (term[best][beside] != term[option])
        features["table.relative"] = 3 * maxima(option, akin.of(beside, term[option]) * apart, len(term))
        if self._encoder:
            distinct_terms, place = factorize(locate(terms.searchable, term).clip(0))
            vectors = self._definitions.vectors(distinct_terms)
            own = (
                vectors[place[best]]
                / np.linalg.norm(vectors[place[best]], axis=1, keepdims=True)
                * sure[:, None]
            )
            total = np.zeros((table.max() + 1, own.shape[1]))
            np.add.at(total, table, own)
            rest = total[table] - own
            close = np.linalg.norm(rest, axis=1)[owner] * paired_cosines(rest + 1e-6, owner, vectors, place)
            cosine = paired_cosines(vectors, place[option], vectors, place[best][beside])
            features["meaning.relative"] = 3 * maxima(option, cosine * apart, len(term))
            same = Scores.summed(table, term[best], sure).of(table[owner], term)
            features["meaning.others"] = (
                3 * (close - same + (term == term[best][owner]) * sure[owner]) / others
            )
        return features


def _neighbours(table: Ints, owner: Ints) -> tuple[Ints, Ints]:
    """Pairs of an option and one of the columns nearest to its own, in the same table."""
    steps = np.array([step for step in range(-tuning.NEIGHBOURS, tuning.NEIGHBOURS + 1) if step])
    option, beside = np.repeat(np.arange(len(owner)), len(steps)), (owner[:, None] + steps).ravel()
    inside = (
        (beside >= 0)
        & (table[beside.clip(0, len(table) - 1)] == table[owner[option]])
        & (beside < len(table))
    )
    return option[inside], beside[inside]
