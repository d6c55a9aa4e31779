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
from annotator.pipeline.column_types import Types
from annotator.pipeline.labels import label_features, named_by
from annotator.pipeline.linking import Linked
from annotator.pipeline.model import Choice, Features, Model
from annotator.pipeline.records import Records
from annotator.pipeline.rows import Relations
from annotator.tables.profile import ColumnKind

_USUAL_PROPERTIES = 30


@dataclass(frozen=True, eq=False)
class Properties(Records):
    """The best property of each column pair that has any."""

    subject: Ints
    object: Ints
    property: Ints
    probability: Floats


def find_properties(
    linked: Linked, relations: Relations, types: Types, pairs: Ints, model: Model
) -> Properties:
    """`pairs` is sorted, and holds `pack` of a subject and an object column."""
    evidence = linked.evidence
    batch, index = evidence.batch, evidence.lookup.index
    known = index.properties
    subjects, objects = unpack(pairs)
    relations = relations[
        (relations.relation // 2 != QUALIFIER) & (relations.relation // 2 < len(known.kind))
    ]
    pair_of = locate(pairs, pack(relations.column, relations.other))
    relations, pair_of = relations[pair_of >= 0], pair_of[pair_of >= 0]
    forward = relations.relation % 2 == 0
    shown = pack(pair_of, relations.relation // 2)

    held, held_share = _held(linked)
    as_subject, subject_use = _usage(index, known.by_subject, types)
    as_object, object_use = _usage(index, known.by_object, types)
    headed = np.flatnonzero((batch.columns.header.gather(objects) != "").to_numpy())
    header, named = named_by(batch.columns.header.gather(objects[headed]), known)
    fixed = {pack(*np.array([[s], [o]]))[0]: p for (s, o), p in evidence.settled.properties.items()}
    options = [shown[forward], pack(headed[header], named)]
    unshown = np.flatnonzero(maxima(pair_of, relations.coverage * forward, len(pairs)) < 0.6)
    for keys, weight in ((held, held_share), (as_subject, subject_use)):
        usual = keys[np.sort(top(unpack(keys)[0], weight, _USUAL_PROPERTIES))]
        pair, place = join(unpack(usual)[0], subjects[unshown])
        options.append(pack(unshown[pair], unpack(usual[place])[1]))
    options.append(
        pack(locate(pairs, np.array(list(fixed), np.int64)), np.array(list(fixed.values()), np.int64).clip(0))
    )
    keys = distinct(np.concatenate(options))
    keys = keys[unpack(keys)[1] != QUALIFIER]
    pair, property = unpack(keys)
    subject, target = subjects[pair], objects[pair]

    def of_relations(values: Floats, which: Ints) -> Floats:
        return pick(values[which], locate(shown[which], keys))

    coverage, agreeing = of_relations(relations.coverage, forward), of_relations(relations.agreeing, forward)
    having = pick(held_share, locate(held, pack(subject, property)))
    parent = locate(keys, pack(pair, known.parent[property].clip(0)))
    has_parent = np.flatnonzero(parent >= 0)
    best_coverage = maxima(pair, coverage, len(pairs))[pair]
    classes = pack(types.column, types.type)
    in_domain, in_range = (
        pick(types.holds, locate(classes, pack(column, declared[property].clip(0))))
        * (declared[property] >= 0)
        for column, declared in ((subject, known.domain), (target, known.range))
    )
    depth = known.iri.take(property).str.count_matches("/", literal=True).to_numpy()
    label = label_features(batch.columns.header, target, known.label, property)
    features = {
        "facts.coverage": coverage,
        "facts.root": np.sqrt(coverage),
        "facts.count": np.log1p(np.minimum(agreeing, 50)) / 3,
        "facts.of_best": coverage / (best_coverage + 0.002),
        "facts.is_best": (coverage >= best_coverage) & (coverage > 0),
        "facts.best": np.sqrt(best_coverage),
        "facts.of_holders": np.minimum(coverage / (having + 0.02), 1),
        "facts.backward": np.sqrt(of_relations(relations.coverage, ~forward)),
        "facts.parent": pick(coverage, parent),
        "facts.child": maxima(parent[has_parent], coverage[has_parent], len(keys)),
        "usage.held": np.sqrt(having),
        "usage.subject": np.sqrt(pick(subject_use, locate(as_subject, pack(subject, property)))),
        "usage.object": np.sqrt(pick(object_use, locate(as_object, pack(target, property)))),
        "usage.facts": np.log1p(known.facts[property]) / np.log(len(index) + 2),
        "usage.none": known.facts[property] == 0,
        "schema.nested": depth > -maxima(pair, 99 - depth, len(pairs))[pair] + 99,
        "schema.has_domain": known.domain[property] >= 0,
        "schema.in_domain": in_domain,
        "schema.has_range": known.range[property] >= 0,
        "schema.in_range": in_range,
        "header.best": maxima(pair, label["header.likeness"], len(pairs))[pair],
        **label,
        **_value_features(batch, index, target, property),
    }
    probability = model.probabilities(
        "property", Choice(batch, pairs[pair], factorize(pair)[1], property, features)
    )
    for key, chosen in fixed.items():
        probability = np.where(pairs[pair] == key, property == chosen, probability).astype(np.float32)
    best = top(pair, probability, 1)
    return Properties(subject[best], target[best], property[best], probability[best])


def _held(linked: Linked) -> tuple[Ints, Floats]:
    """Sorted pairs of a column and a property, and the share of the column's entities that have it."""
    traits = linked.evidence.traits
    votes = traits.votes(linked.probability)
    hit, property = unpack(linked.evidence.rows.held)
    likely = votes[hit] > 0.05
    keys, place = factorize(pack(traits.column[hit[likely]], property[likely]))
    voters = sums(traits.column, votes, len(linked.evidence.batch.columns))
    return keys, sums(place, votes[hit[likely]], len(keys)) / (voters[unpack(keys)[0]] + 0.01)


def _usage(index: Index, usage: Usage, types: Types) -> tuple[Ints, Floats]:
    """Sorted pairs of a column and a property, and how usual the property is for the column's classes."""
    likely = types[types.holds > 0.3]
    owner, place = usage.of(likely.type)
    keys, at = factorize(pack(likely.column[owner], usage.property[place]))
    share = usage.count[place] / np.maximum(index.classes.size[likely.type[owner]], 1)
    return keys, maxima(at, share * likely.holds[owner], len(keys))


def _value_features(batch: Batch, index: Index, column: Ints, property: Ints) -> Features:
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
