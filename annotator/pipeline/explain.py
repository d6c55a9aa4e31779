"""The best candidates of each cell, with the evidence for and against them in words."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from annotator.arrays import Ints, factorize, pack, ranks, top
from annotator.graph.index import QUALIFIER
from annotator.pipeline.candidates.variants import VariantKind
from annotator.pipeline.constraints import OPEN
from annotator.pipeline.features.coherence import classes_of
from annotator.pipeline.features.facts import same_property
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.text.names import Form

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
    VariantKind.REMEMBERED: "Read as in the model's training, the cell",
    VariantKind.GENUS: "As a genus, the cell",
    VariantKind.COMPLETED: "Completed from its surroundings, the cell",
}


def rivals(
    scored: ScoredCandidates, relations: Relations, cells: Ints, limit: int
) -> tuple[Ints, pl.DataFrame]:
    """The cell of each reported candidate, and the columns of `RIVALS` that describe the candidate."""
    candidates, entities = scored.candidates, scored.scorer.lookup.index.entities
    wanted = np.flatnonzero(np.isin(candidates.cell, cells))
    shown = wanted[top(candidates.cell[wanted], scored.probability[wanted], limit)]
    sentences: dict[int, list[str]] = defaultdict(list)
    for source in (_of_names(scored, shown), _of_rows(scored, relations, shown), _of_columns(scored, shown)):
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
            "evidence": pl.Series([sentences[c] for c in shown.tolist()], dtype=pl.List(pl.String)),
        }
    )


def _of_names(scored: ScoredCandidates, shown: Ints) -> Iterator[tuple[int, str]]:
    scorer, candidates = scored.scorer, scored.candidates
    hits, lookup = candidates.hits[candidates.hit[shown]], scorer.lookup
    chosen = scorer.constraints.entity[candidates.cell[shown]]
    for candidate, name, form, kind, edits, similarity, filled, settled, entity in zip(
        shown.tolist(),
        lookup.index.names.key.take(hits.name),
        hits.form.tolist(),
        lookup.variants.kind[hits.variant].tolist(),
        hits.edits.tolist(),
        hits.similarity.tolist(),
        scorer.batch.cells.filled[candidates.cell[shown]].tolist(),
        chosen.tolist(),
        hits.entity.tolist(),
        strict=True,
    ):
        if settled != OPEN:
            yield candidate, "You chose it." if settled == entity else "You decided otherwise."
        if not filled or name is None:
            yield candidate, "It has no name to compare." if filled else "The cell is blank."
            continue
        letters = f"is {edits} letter{'s' * (edits > 1)} away from"
        how = "matches" if edits == 0 else letters if similarity >= 0.7 else "is only partly like"
        yield (
            candidate,
            f"{_VARIANT_KINDS[VariantKind(kind)]} {how} {_FORMS[Form(form)]}"
            + (f", “{name}”." if edits or form else "."),
        )


def _of_rows(scored: ScoredCandidates, relations: Relations, shown: Ints) -> Iterator[tuple[int, str]]:
    scorer = scored.scorer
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
        yield candidate, f"Against it: the graph gives another {label} than “{text}”."


def _of_columns(scored: ScoredCandidates, shown: Ints) -> Iterator[tuple[int, str]]:
    index, entity = scored.scorer.lookup.index, scored.candidates.entity[shown]
    owner, classes, _ = classes_of(index, entity)
    narrowest = top(owner, -index.classes.size[classes], 1)
    own = np.full(len(shown), -1)
    own[owner[narrowest]] = classes[narrowest]
    clues = {name: scored.features[name][shown].tolist() for name in _CLUES}
    for place, (candidate, label) in enumerate(
        zip(shown.tolist(), index.classes.label.take(own), strict=True)
    ):
        clue = {name: values[place] for name, values in clues.items()}
        if label is None:
            yield candidate, "The graph gives it no class."
        elif clue["class.usual"] < 0.2:
            yield candidate, f"Its class is {label}."
        elif clue["class.best"] > 0.3:
            yield candidate, f"Its class, {label}, fits the rest of the column."
        else:
            yield candidate, f"Against it: its class, {label}, is unlike the rest of the column."
        yield from (
            (candidate, text) for name, (least, text) in _CLUES.items() if text and clue[name] > least
        )


# Feature: the value above which it is worth a sentence, and the sentence.
_CLUES = {
    "class.usual": (0.0, ""),
    "class.best": (0.0, ""),
    "header.class": (0.5, "The header names its class."),
    "qualifier.in_row": (0.4, "The row mentions the qualifier in its label."),
    "neighbour.best": (0.4, "It links to something that much of the column links to."),
    "qualifier.best": (0.3, "Its label has the same qualifier as many others in the column."),
    "word.best": (0.3, "Its label shares a word with many others in the column."),
    "repeat.same_text": (0.6, "The same text means it in most other rows."),
    "popularity.links.lead": (0.2, "The graph links to it far more often than to its rivals."),
}
