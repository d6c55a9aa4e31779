"""Column pairs to properties: by the facts that the rows repeat or, failing those, by header and values."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import (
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
from annotator.pipeline.columns.cta import Types
from annotator.pipeline.columns.labels import label_features, named_by
from annotator.pipeline.features.feature import FeatureValues
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.model import Choice, Model
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.records import Records
from annotator.tables.profile import ColumnKind

_USUAL_PROPERTIES = 30


@dataclass(frozen=True, eq=False)
class PairProperties(Records):
    """The best property of each column pair that has any."""

    subject: Ints
    object: Ints
    property: Ints
    probability: Floats


def find_properties(
    scored: ScoredCandidates, relations: Relations, types: Types, pairs: Ints, model: Model
) -> PairProperties:
    """`pairs` is sorted, and holds `pack` of a subject and an object column."""
    batch, index = scored.scorer.batch, scored.scorer.lookup.index
    known, settled = index.properties, scored.scorer.constraints.properties
    property = relations.property
    asked = locate(pairs, pack(relations.column, relations.other)) >= 0
    relations = relations[asked & (property != QUALIFIER) & (property < len(known.kind))]
    held, as_subject = _held(scored), _usage(index, known.by_subject, types)
    keys = _options(scored, relations, pairs, [held, as_subject])
    pair, property = unpack(keys)
    subject, target = unpack(pairs[pair])
    having = held.of(subject, property)
    label = label_features(batch.columns.header, target, known.label, property)
    features = {
        **_fact_features(index, relations, pairs, keys, having),
        "usage.held": np.sqrt(having),
        "usage.subject": np.sqrt(as_subject.of(subject, property)),
        "usage.object": np.sqrt(_usage(index, known.by_object, types).of(target, property)),
        "usage.facts": np.log1p(known.facts[property]) / np.log(len(index) + 2),
        "usage.none": known.facts[property] == 0,
        **_schema_features(index, types, pairs, keys),
        "header.best": maxima(pair, label["header.likeness"], len(pairs))[pair],
        **label,
        **_value_features(batch, index, target, property),
    }
    choice = Choice(batch, pairs[pair], factorize(pair)[1], property, features)
    probability = model.probabilities("property", choice)
    for (own, other), chosen in settled.items():
        fixed = (subject == own) & (target == other)
        probability[fixed] = property[fixed] == chosen
    best = top(pair, probability, 1)
    return PairProperties(subject[best], target[best], property[best], probability[best])


@dataclass(frozen=True, eq=False)
class _Shares:
    """How usual properties are in columns."""

    keys: Ints  # sorted pairs of a column and a property
    share: Floats

    def of(self, column: Ints, property: Ints) -> Floats:
        return pick(self.share, locate(self.keys, pack(column, property)))

    def commonest(self) -> tuple[Ints, Ints]:
        return unpack(self.keys[np.sort(top(unpack(self.keys)[0], self.share, _USUAL_PROPERTIES))])


def _options(scored: ScoredCandidates, relations: Relations, pairs: Ints, usual: list[_Shares]) -> Ints:
    """Sorted pairs of a place in `pairs` and a property that facts, the header, habit or the user suggest."""
    scorer, (subjects, objects) = scored.scorer, unpack(pairs)
    forward = relations[~relations.inverse]
    shown = locate(pairs, pack(forward.column, forward.other))
    named = named_by(scorer.batch.columns.header.gather(objects), scorer.lookup.index.properties)
    settled = [
        (*columns, max(chosen, QUALIFIER)) for columns, chosen in scorer.constraints.properties.items()
    ]
    own, other, chosen = np.array(settled, np.int64).reshape(-1, 3).T
    options = [
        pack(shown, forward.property),
        pack(*named),
        pack(locate(pairs, pack(own, other)), chosen),
    ]
    unshown = np.flatnonzero(maxima(shown, forward.coverage, len(pairs)) < 0.6)
    for column, property in map(_Shares.commonest, usual):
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


def _held(scored: ScoredCandidates) -> _Shares:
    """The share of each column's entities that have each property."""
    coherence = scored.scorer.coherence
    votes = coherence.votes(scored.probability)
    hit, property = unpack(scored.scorer.rows.held)
    likely = votes[hit] > 0.05
    keys, place = factorize(pack(coherence.column[hit[likely]], property[likely]))
    voters = sums(coherence.column, votes, len(scored.scorer.batch.columns))
    return _Shares(keys, sums(place, votes[hit[likely]], len(keys)) / (voters[unpack(keys)[0]] + 0.01))


def _usage(index: Index, usage: Usage, types: Types) -> _Shares:
    """How usual each property is for each column's classes."""
    likely = types[types.holds > 0.3]
    owner, place = usage.of(likely.type)
    keys, at = factorize(pack(likely.column[owner], usage.property[place]))
    share = usage.count[place] / np.maximum(index.classes.size[likely.type[owner]], 1)
    return _Shares(keys, maxima(at, share * likely.holds[owner], len(keys)))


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
    return {
        "values.entity": is_name & (wanted == ValueKind.ENTITY),
        "values.name_as_text": is_name & (wanted == ValueKind.TEXT),
        "values.text": ~is_name & ~is_date & ~is_number & (wanted == ValueKind.TEXT),
        "values.number": is_number & (wanted == ValueKind.NUMBER),
        "values.number_as_text": is_number & (wanted == ValueKind.TEXT),
        "values.date": is_date & (wanted == ValueKind.DATE),
        "values.years": only_years & (wanted == ValueKind.DATE),
        "values.size": np.nan_to_num(1 / (1 + np.minimum(*gaps) ** 2)) * (numbers[column] > 0),
    }
