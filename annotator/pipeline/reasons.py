"""The best candidates of each cell, with the evidence for and against them in words."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from annotator.arrays import Ints, factorize, pack, ranks, top
from annotator.graph.index import QUALIFIER
from annotator.pipeline.evidence import Linked
from annotator.pipeline.facts import same_property
from annotator.pipeline.readings import Way
from annotator.pipeline.rows import Relations
from annotator.pipeline.settled import OPEN
from annotator.pipeline.traits import classes_of
from annotator.text.names import Form

_FORMS = {
    Form.LABEL: "its label",
    Form.BASE: "its label without the qualifier",
    Form.ALIAS: "another of its names",
    Form.LISTED: "a name under which it is listed",
    Form.INITIAL: "its name with an initial",
    Form.ACRONYM: "its initials",
}
_WAYS = {
    Way.WHOLE: "The cell",
    Way.BARE: "Without its brackets, the cell",
    Way.TURNED: "Turned round, the cell",
    Way.HEAD: "The first part of the cell",
    Way.PART: "A part of the cell",
    Way.TRIMMED: "A part of the cell",
    Way.INITIAL: "As an abbreviation, the cell",
    Way.ARTICLE: "But for “the”, the cell",
    Way.GENUS: "As a genus, the cell",
    Way.COMPLETED: "Completed from its surroundings, the cell",
}


def rivals(linked: Linked, relations: Relations, cells: Ints, limit: int) -> tuple[Ints, pl.DataFrame]:
    """The cell of each reported candidate, and the columns of `RIVALS` that describe the candidate."""
    pool, entities = linked.pool, linked.evidence.lookup.index.entities
    wanted = np.flatnonzero(np.isin(pool.cell, cells))
    shown = wanted[top(pool.cell[wanted], linked.probability[wanted], limit)]
    sentences: dict[int, list[str]] = defaultdict(list)
    for source in (_of_names(linked, shown), _of_rows(linked, relations, shown), _of_columns(linked, shown)):
        for candidate, sentence in source:
            sentences[candidate].append(sentence)
    entity = pool.entity[shown]
    return pool.cell[shown], pl.DataFrame(
        {
            "rank": ranks(pool.cell[shown]) + 1,
            "entity": entities.iri.take(entity),
            "label": entities.label.take(entity),
            "confidence": linked.probability[shown].astype(np.float64).round(3),
            "description": entities.description.take(entity),
            "evidence": pl.Series([sentences[c] for c in shown.tolist()], dtype=pl.List(pl.String)),
        }
    )


def _of_names(linked: Linked, shown: Ints) -> Iterator[tuple[int, str]]:
    evidence, pool = linked.evidence, linked.pool
    hits, lookup = pool.hits[pool.hit[shown]], evidence.lookup
    chosen = evidence.settled.entity[pool.cell[shown]]
    for candidate, name, form, way, edits, similarity, filled, settled, entity in zip(
        shown.tolist(),
        lookup.index.names.key.take(hits.name),
        hits.form.tolist(),
        lookup.readings.way[hits.reading].tolist(),
        hits.edits.tolist(),
        hits.similarity.tolist(),
        evidence.batch.cells.filled[pool.cell[shown]].tolist(),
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
            f"{_WAYS[Way(way)]} {how} {_FORMS[Form(form)]}" + (f", “{name}”." if edits or form else "."),
        )


def _of_rows(linked: Linked, relations: Relations, shown: Ints) -> Iterator[tuple[int, str]]:
    evidence = linked.evidence
    batch, index, matches = evidence.batch, evidence.lookup.index, evidence.rows.matches
    same = same_property(index)

    def describe(candidate: Ints, column: Ints, relation: Ints) -> Iterator[tuple[int, str, str, int]]:
        cell = batch.beside(linked.pool.cell[candidate], column)
        labels = index.properties.label.take(np.where(relation // 2 == same, -1, relation // 2))
        labels = labels.set(pl.Series(relation // 2 == QUALIFIER), "qualifier")
        return zip(
            candidate.tolist(),
            batch.texts.gather(batch.cells.text[cell]),
            labels,
            relation.tolist(),
            strict=True,
        )

    sure = np.append(linked.probability, 1)[matches.partner]
    fair = np.flatnonzero(np.isin(matches.candidate, shown) & (matches.strength > 0.4) & (sure > 0.05))
    side = factorize(pack(matches.candidate[fair], matches.column[fair]))[1]
    best = matches[fair[top(side, (linked.support * matches.strength + sure)[fair], 1)]]
    described = describe(best.candidate, best.column, best.relation)
    for (candidate, text, label, relation), strength in zip(described, best.strength.tolist(), strict=True):
        if label is None:
            yield candidate, f"“{text}” in the same row names it too."
        elif relation % 2:
            yield candidate, f"It is the {label} of “{text}” in the same row."
        else:
            how = "agrees with" if strength > 0.75 else "is close to"
            yield candidate, f"Its {label} {how} “{text}” in the same row."
    clashes = linked.clashes[np.isin(linked.clashes.candidate, shown) & (linked.clashes.weight > 0.3)]
    for candidate, text, label, _ in describe(
        clashes.candidate, relations.other[clashes.relation], relations.relation[clashes.relation]
    ):
        yield candidate, f"Against it: the graph gives another {label} than “{text}”."


def _of_columns(linked: Linked, shown: Ints) -> Iterator[tuple[int, str]]:
    index, entity = linked.evidence.lookup.index, linked.pool.entity[shown]
    owner, classes, _ = classes_of(index, entity)
    narrowest = top(owner, -index.classes.size[classes], 1)
    own = np.full(len(shown), -1)
    own[owner[narrowest]] = classes[narrowest]
    clues = {name: linked.features[name][shown].tolist() for name in _CLUES}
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
