"""Questions about the classes and glossary terms of columns, and the properties of column pairs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from annotator.arrays import unpack
from annotator.graph.index import Index
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.columns.labels import plain_words
from annotator.pipeline.columns.terms import Terms, terms_of
from annotator.pipeline.judge.details import fitted
from annotator.pipeline.judge.opinions import is_open
from annotator.pipeline.judge.questions import Candidate, Kind, Place, Question, clipped, fingerprint
from annotator.pipeline.judge.settings import CANDIDATES, SURE
from annotator.pipeline.task import Task
from annotator.tables.table import Table

_CLOSE = 0.7  # the cosine of a name and a label
_FEW_TERMS = 150  # so many are listed in full, once in each request
_HOST = re.compile(r"https?://(?:www\.)?([\w.-]+)/")
_LETTERS = 640  # for the candidates
_VALUES, _VALUE_LETTERS, _OTHER_LETTERS = 4, 40, 120


def term_questions(
    tasks: Sequence[Task], found: Sequence[Annotation]
) -> tuple[list[Question], list[Question]]:
    """The doubtful and the sure ones. A class is in doubt if a narrower or a wider one may be meant."""
    doubtful: list[Question] = []
    sure: list[Question] = []
    for number, (task, annotation) in enumerate(zip(tasks, found, strict=True)):
        for (subject, column), rivals in annotation.term_rivals.group_by(
            "subject", "column", maintain_order=True
        ):
            if is_open(task, subject, column):
                rows = rivals.head(CANDIDATES).select("term", "label", "probability", "description").rows()
                candidates = [Candidate(iri, label or "", p, about or "") for iri, label, p, about in rows]
                kind = Kind.CLASS if subject is None else Kind.PROPERTY
                question = Question(kind, {}, candidates, [Place(number, column, subject=subject)])
                (sure if candidates[0].probability >= SURE else doubtful).append(question)
    return doubtful, sorted(sure, key=lambda each: fingerprint(each.candidates[0].id, repr(each.places)))


def in_full(questions: Sequence[Question], found: Sequence[Annotation], graph: Graph) -> list[Question]:
    """With the table's name, headers and values, and what helps to name a term that is not on offer."""
    names = {
        kind: [
            clipped(label, _VALUE_LETTERS * 2)
            for label in terms.source.label.take(terms.searchable).unique().sort()
        ]
        for kind, terms in (_terms(graph) if questions else {}).items()
        if CANDIDATES < len(terms.searchable) <= _FEW_TERMS
    }
    full = []
    for question in questions:
        place, own = question.places[0], names.get(question.kind, [])
        home = None if own else _HOST.match(question.candidates[0].id)
        about = _about(found[place.table].table, place) | {"vocabulary": home and home[1]}
        full.append(
            replace(question, about=about, candidates=fitted(question.candidates, _LETTERS), names=own)
        )
    return full


def _terms(graph: Graph) -> dict[Kind, Terms]:
    if (index := graph.whole) is None:
        return {}
    return {Kind.CLASS: terms_of(index.classes), Kind.PROPERTY: terms_of(index.properties)}


def _about(table: Table, place: Place) -> dict[str, Any]:
    def values(column: int, count: int) -> list[str]:
        texts = table.column(column).head(200).unique(maintain_order=True)
        return [clipped(text, _VALUE_LETTERS) for text in texts.filter(texts != "").head(count)]

    def title(column: int) -> str:
        return clipped(table.header[column], _VALUE_LETTERS) or "".join(values(column, 1))

    others = [title(other) for other in range(min(table.width, 30)) if other != place.column]
    return {
        "table": clipped(table.name.rpartition("/")[2], 2 * _VALUE_LETTERS),
        "header": clipped(table.header[place.column], 2 * _VALUE_LETTERS),
        "values": values(place.column, _VALUES),
        "subjects": place.subject is not None and (values(place.subject, 2) or title(place.subject)),
        "other columns": clipped("; ".join(filter(None, others)), _OTHER_LETTERS),
    }


def look_up(names: Mapping[Question, str], graph: Graph) -> dict[Question, Candidate]:
    """The term whose label is each name, or else the likest, if it is close."""
    found = {}
    for kind, terms in (_terms(graph) if names else {}).items():
        if own := [each for each in names if each.kind is kind]:
            keys = plain_words(pl.Series([names[each] for each in own]))
            scores, labels = terms.named_by(keys), terms.labels(terms.searchable)
            places, likest = unpack(scores.best(1))
            for place, term, cosine in zip(
                places.tolist(), likest, scores.of(places, likest).tolist(), strict=True
            ):
                equal = terms.searchable[(labels == keys[place]).to_numpy()]
                if len(equal) or cosine >= _CLOSE:
                    best = equal[:1] if len(equal) else np.array([term])
                    iri, label = terms.source.iri.take(best).item(), terms.source.label.take(best).item()
                    found[own[place]] = Candidate(
                        iri, label, 1 / len(equal) if len(equal) else min(cosine, 1)
                    )
    return found


def with_ancestors(index: Index, iri: str) -> list[str]:
    """The class, and those above it that are worth stating, narrowest first."""
    classes = index.classes
    own = terms_of(classes).numbers(pl.Series([iri]))
    above = classes.ancestors.type[classes.ancestors.of(own[own >= 0])[1]]
    above = above[~classes.general[above]]
    ordered = above[np.argsort(-classes.ancestors.counts(above), kind="stable")]
    return list(dict.fromkeys([iri, *classes.iri.take(ordered)]))
