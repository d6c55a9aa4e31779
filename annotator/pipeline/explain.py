"""The best candidates of each cell, with the evidence for and against them in words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from annotator.arrays import Ints, factorize, pack, ranks, top
from annotator.graph.index import QUALIFIER
from annotator.pipeline.candidates.variants import VariantKind
from annotator.pipeline.constraints import OPEN
from annotator.pipeline.evidence.kind import LEVELS, Degree
from annotator.pipeline.evidence.names import stated_names
from annotator.pipeline.features.coherence import classes_of
from annotator.pipeline.features.facts import same_property
from annotator.pipeline.ranking.attribution import AGAINST_IT, against_it, decisive_features
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.text.names import Form

_TELLING = 0.4  # of the logarithm of odds
_FORETOLD = "Its {field}, “{stated}”, goes with “{written}” in other rows."
_FORMS = {
    Form.LABEL: "its label",
    Form.BASE: "its label without the qualifier",
    Form.ALIAS: "another of its names",
    Form.LISTED: "a name under which it is listed",
    Form.INITIAL: "its name with an initial",
    Form.ACRONYM: "its initials",
    Form.RELATED: "a related name",
    Form.FORMER: "the name of a term that it replaces",
}
_VARIANT_KINDS = {
    VariantKind.WHOLE: "The cell",
    VariantKind.BARE: "Without its brackets, the cell",
    VariantKind.TURNED: "Turned round, the cell",
    VariantKind.HEAD: "The first part of the cell",
    VariantKind.PART: "A part of the cell",
    VariantKind.TRIMMED: "A part of the cell",
    VariantKind.INITIAL: "As an abbreviation, the cell",
    VariantKind.ARTICLE: "But for “the”, the cell",
    VariantKind.EQUIVALENT: "In another form, the cell",
    VariantKind.REMEMBERED: "Read as in the model's training, the cell",
    VariantKind.RESTATED: "In other words, the cell",
    VariantKind.GENUS: "As a genus, the cell",
    VariantKind.COMPLETED: "Completed from its surroundings, the cell",
}


def rivals(scored: ScoredCandidates, cells: Ints, limit: int) -> tuple[Ints, pl.DataFrame]:
    """The cell of each reported candidate, and the columns of `RIVALS` that describe the candidate."""
    candidates, entities = scored.candidates, scored.scorer.lookup.index.entities
    wanted = np.flatnonzero(np.isin(candidates.cell, cells))
    shown = wanted[top(candidates.cell[wanted], scored.probability[wanted], limit)]
    sentences: dict[int, list[str]] = defaultdict(list)
    for source in (
        _of_names(scored, shown),
        _of_kinds(scored, shown),
        _of_fields(scored, shown),
        _of_rows(scored, shown),
        _of_classes(scored, shown),
        decisive_features(scored, shown[~scored.scorer.constraints.identified[candidates.cell[shown]]]),
    ):
        for candidate, sentence in source:
            sentences[candidate].append(sentence)
    entity = candidates.entity[shown]
    return candidates.cell[shown], pl.DataFrame(
        {
            "rank": ranks(candidates.cell[shown]) + 1,
            "entity": entities.iri.take(entity),
            "label": entities.label.take(entity),
            "confidence": scored.probability[shown].astype(np.float64).round(3),
            "description": entities.description.take(entity),
            "evidence": pl.Series(
                [sorted(sentences[c], key=lambda s: s.startswith(AGAINST_IT)) for c in shown.tolist()],
                dtype=pl.List(pl.String),
            ),
        }
    )


def _of_names(scored: ScoredCandidates, shown: Ints) -> Iterator[tuple[int, str]]:
    scorer, candidates = scored.scorer, scored.candidates
    hits, lookup = candidates.hits[candidates.hit[shown]], scorer.lookup
    cell = candidates.cell[shown]
    names = pl.DataFrame(
        {
            "candidate": shown,
            "name": lookup.index.names.key.take(hits.name),
            "form": hits.form,
            "kind": lookup.variants.kind[hits.variant],
            "edits": hits.edits,
            "near": (hits.similarity >= 0.7) & (hits.edits <= 3),
            "equivalent": scored.features["words.all_firm"][shown].astype(bool),
            "alike": scored.features["name.cosine"][shown] > 0.3,
            "filled": scorer.batch.cells.filled[cell],
            "settled": scorer.constraints.entity[cell] != OPEN,
            "chosen": scorer.constraints.entity[cell] == hits.entity,
            "identified": scorer.constraints.identified[cell],
        }
    )
    for each in names.iter_rows(named=True):
        if each["identified"] and each["chosen"]:
            yield each["candidate"], "The cell is its identifier."
            continue
        if each["settled"] and not each["identified"]:
            yield each["candidate"], "You chose it." if each["chosen"] else "You decided otherwise."
        yield each["candidate"], _of_name(each)


def _of_name(match: dict[str, Any]) -> str:
    if not match["filled"] or match["name"] is None:
        return "It has no name to compare." if match["filled"] else "The cell is blank."
    cell, edits = _VARIANT_KINDS[VariantKind(match["kind"])], match["edits"]
    name = _FORMS[Form(match["form"])] + (f", “{match['name']}”" if edits or match["form"] else "")
    if edits == 0:
        return f"{cell} matches {name}."
    if match["equivalent"]:
        return f"{cell} has the words of {name}, in another form or order."
    if match["near"]:
        return f"{cell} is {edits} letter{'s' * (edits > 1)} away from {name}."
    return (
        f"{cell} is only partly like {name}." if match["alike"] else f"{AGAINST_IT}the cell is unlike {name}."
    )


def _of_kinds(scored: ScoredCandidates, shown: Ints) -> Iterator[tuple[int, str]]:
    scorer, verdicts = scored.scorer, scored.scorer.names
    told = np.flatnonzero(np.isin(verdicts.candidate, shown))
    hits = scorer.found.hits[scored.candidates.hit[verdicts.candidate[told]]]
    written, stated = scorer.batch.mentions.text.gather(hits.mention), stated_names(scorer.lookup.index, hits)
    for candidate, number, *texts in zip(
        verdicts.candidate[told].tolist(), verdicts.level[told].tolist(), written, stated, strict=True
    ):
        sentence = LEVELS[number].sentence.format(written=texts[0], stated=texts[1])
        yield candidate, against_it(sentence) if LEVELS[number].odds < -1.5 else sentence


def _of_fields(scored: ScoredCandidates, shown: Ints) -> Iterator[tuple[int, str]]:
    scorer, odds = scored.scorer, scored.field_odds
    batch, roles, fields = scorer.batch, scorer.roles, scorer.fields
    is_telling = (np.abs(odds) > _TELLING) | (fields.degree >= Degree.EQUIVALENT)
    told = np.flatnonzero(np.isin(fields.matches.candidate, shown) & fields.is_new[fields.slot] & is_telling)
    matches = fields.matches[told]
    texts = batch.texts.gather(batch.cells.text[matches.cell])
    for at, written in enumerate(texts):
        assert roles.entries
        field, level = (
            roles.entries.fields[roles.pairings.field[matches.pairing[at]]],
            LEVELS[matches.level[at]],
        )
        speaks_for = odds[told[at]] > -_TELLING
        sentence = _FORETOLD if speaks_for and level.degree <= Degree.FAINT else level.sentence
        sentence = sentence.format(
            field=field.label, written=written, stated=field.text[int(matches.value[at])]
        )
        yield int(matches.candidate[at]), sentence if speaks_for else against_it(sentence)


def _of_rows(scored: ScoredCandidates, shown: Ints) -> Iterator[tuple[int, str]]:
    scorer, relations = scored.scorer, scored.relations
    batch, index, matches = scorer.batch, scorer.lookup.index, scorer.rows.matches
    same = same_property(index)

    def describe(candidate: Ints, column: Ints, property: Ints) -> Iterator[tuple[int, str, str]]:
        cell = batch.beside(scored.candidates.cell[candidate], column)
        labels = index.properties.label.take(np.where(property == same, -1, property))
        labels = labels.set(pl.Series(property == QUALIFIER), "qualifier")
        return zip(
            candidate.tolist(),
            batch.texts.gather(batch.cells.text[cell]),
            labels,
            strict=True,
        )

    sure = np.append(scored.probability, 1)[matches.partner]
    fair = np.flatnonzero(np.isin(matches.candidate, shown) & (matches.strength > 0.4) & (sure > 0.05))
    side = factorize(pack(matches.candidate[fair], matches.column[fair]))[1]
    best = matches[fair[top(side, (scored.support * matches.strength + sure)[fair], 1)]]
    described = describe(best.candidate, best.column, best.property)
    for (candidate, text, label), inverse, strength in zip(
        described, best.inverse.tolist(), best.strength.tolist(), strict=True
    ):
        if label is None:
            yield candidate, f"“{text}” in the same row names it too."
        elif inverse:
            yield candidate, f"It is the {label} of “{text}” in the same row."
        else:
            how = "agrees with" if strength > 0.75 else "is close to"
            yield candidate, f"Its {label} {how} “{text}” in the same row."
    clashes = scored.clashes[np.isin(scored.clashes.candidate, shown) & (scored.clashes.weight > 0.3)]
    for candidate, text, label in describe(
        clashes.candidate, relations.other[clashes.relation], relations.property[clashes.relation]
    ):
        yield candidate, f"{AGAINST_IT}the graph gives another {label} than “{text}”."


def _of_classes(scored: ScoredCandidates, shown: Ints) -> Iterator[tuple[int, str]]:
    index, entity = scored.scorer.lookup.index, scored.candidates.entity[shown]
    owner, classes, _ = classes_of(index, entity)
    narrowest = top(owner, -index.classes.size[classes], 1)
    typed, labels = shown[owner[narrowest]], index.classes.label.take(classes[narrowest])
    mean, fit, usual = (scored.features[f"class.{name}"][typed] for name in ("mean", "fit", "usual"))
    # In a list of one kind of thing, the class tells nothing.
    telling = (usual > 0.2) & (len(index.classes.size) > 1)
    for candidate, label, fits, misfits in zip(
        typed.tolist(), labels, telling & (mean > 0.55), telling & (mean < 0.45) & (fit < 0.7), strict=True
    ):
        if fits:
            yield candidate, f"Its class, {label}, fits the rest of the column."
        elif misfits:
            yield candidate, f"{AGAINST_IT}its class, {label}, is unlike the rest of the column."
