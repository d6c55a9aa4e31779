"""Column pairs to properties: by the facts that the rows repeat or, failing those, by header and values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from annotator.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    factorize,
    join,
    locate,
    maxima,
    pack,
    pick,
    sums,
    top,
    unpack,
)
from annotator.graph.index import QUALIFIER, Index, Usage, ValueKind
from annotator.pipeline.batch import Batch
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.cta import Types
from annotator.pipeline.columns.labels import header_words, implied_words
from annotator.pipeline.columns.terms import terms_of
from annotator.pipeline.columns.text_search import Scores
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.records import Records
from annotator.tables.profile import ColumnKind


@dataclass(frozen=True, eq=False)
class PairProperties(Records):
    """Possible properties of column pairs, by pair and property."""

    subject: Ints
    object: Ints
    property: Ints
    probability: Floats
    by_facts: Bools  # some of the rows repeat facts of it
    guessed: Bools  # neither facts, nor the header, nor the user back it

    def best(self) -> "PairProperties":
        return self[top(factorize(pack(self.subject, self.object))[1], self.probability, 1)]

    def settled(self, chosen: Mapping[tuple[int, int], int]) -> "PairProperties":
        """With the user's choices, of which one is to have no property."""
        property, fixed = self.property.copy(), np.zeros(len(self), bool)
        for (subject, target), wanted in chosen.items():
            own = (self.subject == subject) & (self.object == target)
            property[own], fixed[own] = wanted, True
        probability = np.maximum(self.probability, fixed)
        return replace(self, property=property, probability=probability, guessed=self.guessed & ~fixed)[
            property >= 0
        ]


def find_properties(
    scored: ScoredCandidates, relations: Relations, types: Types, pairs: Ints, model: Model
) -> PairProperties:
    """`pairs` is sorted, and holds `pack` of a subject and an object column."""
    batch, index = scored.scorer.batch, scored.scorer.lookup.index
    known = index.properties
    property = relations.property
    asked = locate(pairs, pack(relations.column, relations.other)) >= 0
    relations = relations[asked & (property != QUALIFIER) & (property < len(known.kind))]
    held, as_subject = _held(scored), _usage(index, known.by_subject, types)
    headers, terms = header_words(batch), terms_of(known)
    named = terms.named_by(headers.gather(unpack(pairs)[1]))
    keys = _options(scored, relations, pairs, named, [held, as_subject])
    pair, property = unpack(keys)
    subject, target = unpack(pairs[pair])
    having = held.of(subject, property)
    topics = _topics(index, types, unpack(pairs)[0]) + " " + implied_words(batch, unpack(pairs)[1])
    label = terms.header_features(headers.gather(unpack(pairs)[1]), pair, property, topics)
    values = _value_features(batch, index, target, property)
    for name in label.keys() - {"header.present"}:  # "per capita" is no capital, since it heads numbers
        label[name] = label[name] * (1 - tuning.CLASH_DISCOUNT * values["values.clash"])
    naming = label["header.in_label"] * label["header.with_topic"]
    features = {
        **_fact_features(index, relations, pairs, keys, having),
        "usage.held": np.sqrt(having),
        "usage.subject": np.sqrt(as_subject.of(subject, property)),
        "usage.object": np.sqrt(_usage(index, known.by_object, types).of(target, property)),
        "usage.facts": np.log1p(known.facts[property]) / np.log(len(index) + 2),
        "usage.none": known.facts[property] == 0,
        **_schema_features(index, types, pairs, keys),
        "header.cosine": named.of(pair, property),
        "header.naming": naming,
        "header.best": maxima(pair, naming, len(pairs))[pair],
        **label,
        **values,
    }
    features |= _rival_features(pairs, keys, features)
    choice = Choice(batch, pairs[pair], factorize(pair)[1], property, features)
    probability = model.probabilities("property", choice)
    by_facts = features["facts.coverage"] >= np.maximum(tuning.BACKED_BY_FACTS * having, tuning.FEWEST_FACTS)
    by_header = np.where(probability < tuning.BACKED_BY_CONFIDENCE, naming, label["header.in_label"])
    guessed = ~by_facts & (by_header < tuning.BACKED_BY_HEADER)
    return PairProperties(subject, target, property, probability, by_facts, guessed)


def _topics(index: Index, types: Types, columns: Ints) -> pl.Series:
    """The label of each column's class: in a table of currencies, 'code' means 'currency code'."""
    best = types[types.best()]
    return terms_of(index.classes).labels(pick(best.type, locate(best.column, columns), -1))


def _rival_features(pairs: Ints, keys: Ints, features: FeatureValues) -> FeatureValues:
    """Two columns seldom hold the same property of one subject."""
    pair, property = unpack(keys)
    claims, claim = factorize(pack(unpack(pairs)[0][pair], property))
    strength = np.maximum(features["facts.root"], features["header.naming"] * features["header.holds_label"])
    fits = np.maximum(features["schema.in_domain"], ~features["schema.has_domain"])
    return {
        "rival.lead": maxima(claim, strength, len(claims))[claim] - strength,
        "header.in_domain": features["header.in_label"] * fits,
        "header.used": features["header.in_label"] * features["usage.subject"],
        "header.in_own_domain": features["header.naming"] * features["schema.in_domain"],
        "schema.off_domain": 1 - fits,
    }


def _options(
    scored: ScoredCandidates, relations: Relations, pairs: Ints, named: Scores, usual: list[Scores]
) -> Ints:
    """Sorted pairs of a place in `pairs` and a property that facts, the header, habit or the user suggest."""
    scorer, subjects = scored.scorer, unpack(pairs)[0]
    forward = relations[~relations.inverse]
    shown = locate(pairs, pack(forward.column, forward.other))
    settled = [
        (*columns, max(chosen, QUALIFIER)) for columns, chosen in scorer.constraints.properties.items()
    ]
    own, other, chosen = np.array(settled, np.int64).reshape(-1, 3).T
    is_open = maxima(shown, forward.coverage, len(pairs)) < tuning.SETTLING_COVERAGE
    unshown = np.flatnonzero(is_open)
    options = [
        pack(shown, forward.property),
        named.best(np.where(is_open, tuning.PROPERTIES_BY_HEADER, tuning.PROPERTIES_BESIDE_FACTS)),
        pack(locate(pairs, pack(own, other)), chosen),
    ]
    for column, property in (unpack(each.best(tuning.USUAL_PROPERTIES)) for each in usual):
        pair, place = join(column, subjects[unshown])
        options.append(pack(unshown[pair], property[place]))
    keys = distinct(np.concatenate(options))
    return keys[(keys >= 0) & (unpack(keys)[1] != QUALIFIER)]


def _fact_features(
    index: Index, relations: Relations, pairs: Ints, keys: Ints, having: Floats
) -> FeatureValues:
    pair, property = unpack(keys)
    forward, backward = (relations.find(*unpack(pairs[pair]), property, inverse) for inverse in (False, True))
    coverage = pick(relations.coverage, forward)
    best = maxima(pair, coverage, len(pairs))[pair]
    parent = locate(keys, pack(pair, index.properties.parent[property].clip(0)))
    return {
        "facts.coverage": coverage,
        "facts.root": np.sqrt(coverage),
        "facts.count": np.log1p(np.minimum(pick(relations.agreeing, forward), 50)) / 3,
        "facts.of_best": coverage / (best + 0.002),
        "facts.is_best": (coverage >= best) & (coverage > 0),
        "facts.best": np.sqrt(best),
        "facts.of_holders": np.minimum(coverage / (having + 0.02), 1),
        "facts.backward": np.sqrt(pick(relations.coverage, backward)),
        "facts.parent": pick(coverage, parent),
        "facts.child": maxima(parent[parent >= 0], coverage[parent >= 0], len(keys)),
    }


def _schema_features(index: Index, types: Types, pairs: Ints, keys: Ints) -> FeatureValues:
    known, (pair, property) = index.properties, unpack(keys)
    # Of twins such as .../volume and .../Lake/volume, the plain one is meant.
    shallow = 99 - known.iri.take(property).str.count_matches("/", literal=True).to_numpy().astype(np.float32)
    features: FeatureValues = {"schema.nested": shallow < maxima(pair, shallow, len(pairs))[pair]}
    ends = zip(("domain", "range"), unpack(pairs[pair]), (known.domain, known.range), strict=True)
    for name, column, declared in ends:
        place = locate(pack(types.column, types.type), pack(column, declared[property].clip(0)))
        features[f"schema.has_{name}"] = declared[property] >= 0
        features[f"schema.in_{name}"] = pick(types.holds, place) * (declared[property] >= 0)
    return features


def _held(scored: ScoredCandidates) -> Scores:
    """The share of each column's entities that have each property."""
    coherence = scored.scorer.coherence
    votes = coherence.votes(scored.probability)
    hit, property = unpack(scored.scorer.rows.held)
    likely = votes[hit] > 0.05
    keys, place = factorize(pack(coherence.column[hit[likely]], property[likely]))
    voters = sums(coherence.column, votes, len(scored.scorer.batch.columns))
    return Scores(keys, sums(place, votes[hit[likely]], len(keys)) / (voters[unpack(keys)[0]] + 0.01))


def _usage(index: Index, usage: Usage, types: Types) -> Scores:
    """How usual each property is for each column's classes."""
    likely = types[types.holds > 0.3]
    owner, place = usage.of(likely.type)
    keys, at = factorize(pack(likely.column[owner], usage.property[place]))
    share = usage.count[place] / np.maximum(index.classes.size[likely.type[owner]], 1)
    return Scores(keys, maxima(at, share * likely.holds[owner], len(keys)))


def _value_features(batch: Batch, index: Index, column: Ints, property: Ints) -> FeatureValues:
    """Whether a column's values are of the property's kind and usual size."""
    cells, count = batch.cells, len(batch.columns)
    kind, wanted = batch.columns.kind[column], index.properties.kind[property]
    sized = np.flatnonzero(np.abs(cells.number) > 0)
    numbers = np.bincount(cells.column[sized], minlength=count)
    low, middle, high = index.properties.magnitudes[property].T
    gaps = []
    for values in (cells.number[sized], cells.number[sized] * cells.unit_factor[sized]):
        size = sums(cells.column[sized], np.log10(np.abs(values)), count) / np.maximum(numbers, 1)
        gaps.append(np.abs(size[column] - middle) / (0.5 + (high - low) / 2))
    years = sums(cells.column, (cells.date != 0) & (cells.date % 10_000 == 0), count)
    is_name, is_date = kind == ColumnKind.NAME, kind == ColumnKind.DATE
    is_number = (kind == ColumnKind.NUMBER) | (kind == ColumnKind.COUNTER)
    only_years = (2 * years > sums(cells.column, cells.date != 0, count))[column]
    is_text = ~is_date & ~is_number & (numbers[column] == 0) & (kind != ColumnKind.EMPTY)
    clashes = [
        (wanted == ValueKind.ENTITY) & (is_number | is_date),
        (wanted == ValueKind.DATE) & (is_text | (is_number & ~only_years)),
        (wanted == ValueKind.NUMBER) & (is_text | (is_date & ~only_years)),
    ]
    return {
        "values.clash": np.any(clashes, axis=0),
        "values.odd_size": np.nan_to_num(np.minimum(np.minimum(*gaps), 3) / 2) * is_number,
        "values.entity": is_name & (wanted == ValueKind.ENTITY),
        "values.name_as_text": is_name & (wanted == ValueKind.TEXT),
        "values.text": ~is_name & ~is_date & ~is_number & (wanted == ValueKind.TEXT),
        "values.number": is_number & (wanted == ValueKind.NUMBER),
        "values.number_as_text": is_number & (wanted == ValueKind.TEXT),
        "values.date": is_date & (wanted == ValueKind.DATE),
        "values.years": only_years & (wanted == ValueKind.DATE),
        "values.size": np.nan_to_num(1 / (1 + np.minimum(*gaps) ** 2)) * (numbers[column] > 0),
    }
