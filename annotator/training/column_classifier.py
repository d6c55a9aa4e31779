"""Fitting the classifiers of columns and column pairs: ridge regression, calibrated on what it leaves out."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.arrays import Bools, Floats, Ints, factorize, members, offsets_of
from annotator.encoder import Encoder, load_encoder
from annotator.graph.index import Index
from annotator.pipeline.batch import make_batch
from annotator.pipeline.chunks import chunk
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.classifier import (
    ColumnClassifier,
    ColumnVectors,
    calibrated,
    centred,
    label_terms,
)
from annotator.pipeline.columns.column_texts import ColumnTexts, meanings
from annotator.pipeline.columns.column_tokens import column_tokens
from annotator.pipeline.columns.terms import terms_of
from annotator.pipeline.task import Task

_TOKENS_AT_ONCE = 4096
_MOST_TWINS = 5
_USUAL_SHARPNESS, _USUAL_NONE = 12.0, 0.2


def fit_column_classifiers(
    tasks: Sequence[Task], index: Index, encoder: str | None
) -> dict[str, NDArray[Any]]:
    """A model's arrays, from the classes and properties in the tasks' constraints.

    A column's label may also be a property. A step with fewer than two labels gets no classifier.
    """
    labelled: dict[str, list[tuple[int, int, int, str | None]]] = {
        "type": [(n, c, c, iri) for n, task in enumerate(tasks) for c, iri in task.constraints.types.items()],
        "property": [
            (n, subject, c, iri)
            for n, task in enumerate(tasks)
            for (subject, c), iri in task.constraints.properties.items()
        ],
    }
    schema = {"table": pl.Int64, "subject": pl.Int64, "column": pl.Int64, "iri": pl.String}
    widths = np.array([task.table.width for task in tasks])
    arrays: dict[str, NDArray[Any]] = {}
    for step, rows in labelled.items():
        examples = pl.DataFrame(rows, schema, orient="row").drop_nulls()
        inside = (
            examples.select(pl.max_horizontal("subject", "column")).to_series().to_numpy()
            < widths[examples["table"]]
        )
        examples = examples.filter(inside & (label_terms(index, examples["iri"], step == "type") >= 0))
        if examples["iri"].n_unique() > 1:
            fitted = _fit(tasks, _capped(examples), index, load_encoder(encoder) if encoder else None, step)
            arrays |= fitted.arrays(step)
    return arrays


def _capped(examples: pl.DataFrame) -> pl.DataFrame:
    """Time grows with the cube of the examples, so the commonest labels give up some of theirs."""
    turn = pl.int_range(pl.len()).shuffle(seed=0).over("iri")
    return examples.sort(turn, maintain_order=True).head(tuning.MOST_TRAINING_COLUMNS).sort("table", "column")


def _fit(
    tasks: Sequence[Task], examples: pl.DataFrame, index: Index, encoder: Encoder | None, step: str
) -> ColumnClassifier:
    numbers, table = factorize(examples["table"].to_numpy())
    texts = ColumnTexts(make_batch([chunk(Task(tasks[number].table), 0) for number in numbers]))
    first = texts.batch.columns.first_of_table[table]
    roles = [(first + examples["column"].to_numpy(), 1.0)]
    if step == "property":
        roles.append((first + examples["subject"].to_numpy(), tuning.SUBJECT_WEIGHT))
    iris = examples["iri"].unique().sort()
    label = iris.search_sorted(examples["iri"]).to_numpy().astype(np.int64)
    wanted = np.eye(len(iris), dtype=np.float32)[label]

    tokens, rarity = _common_tokens(texts)
    vectors = ColumnVectors.of(texts, tokens, rarity)
    meaning, centre = np.zeros((texts.count, 0), np.float32), np.zeros(0, np.float32)
    if encoder:
        meaning = meanings(texts.values, encoder)
        centre = meaning.mean(axis=0)
        meaning = centred(meaning, centre)
    likeness = np.zeros((len(label), len(label)), np.float32)
    for columns, weight in roles:
        for block in _dense_blocks(vectors, columns, texts.count, len(tokens)):
            likeness += weight * (block @ block.T)
        likeness += weight * tuning.MEANING_WEIGHT * (meaning[columns] @ meaning[columns].T)
    inverse = np.linalg.inv(likeness + tuning.RIDGE * np.eye(len(label), dtype=np.float32))
    dual = inverse @ wanted

    by_token = [
        np.vstack(
            [weight * block.T @ dual for block in _dense_blocks(vectors, columns, texts.count, len(tokens))]
        )
        for columns, weight in roles
    ]
    by_meaning = np.stack(
        [weight * tuning.MEANING_WEIGHT * meaning[columns].T @ dual for columns, weight in roles]
    )
    defined = _defined_meanings(index, iris, encoder)
    by_meaning[0] += tuning.DEFINITION_WEIGHT * defined.T
    prior = tuning.DEFINITION_WEIGHT * meaning[roles[0][0]] @ defined.T
    counts = np.zeros((len(numbers), len(iris)), np.float32)
    np.add.at(counts, (table, label), 1)
    return ColumnClassifier(
        iris=np.frombuffer("\n".join(iris).encode(), np.uint8),
        tokens=tokens,
        rarity=rarity,
        by_token=np.stack(by_token),
        centre=centre,
        by_meaning=by_meaning,
        company=_company(counts > 0, defined, wanted.T @ meaning[roles[-1][0]]),
        repeats=((counts > 1).sum(axis=0) / (counts > 0).sum(axis=0)).astype(np.float32),
        calibration=_calibration(likeness, inverse, dual, wanted, prior),
    )


def _common_tokens(texts: ColumnTexts) -> tuple[Ints, Floats]:
    """The sorted tokens that most columns have, and their rarity."""
    tokens, counts = np.unique(
        np.concatenate([token for *_, token in column_tokens(texts)]), return_counts=True
    )
    kept = np.sort(np.argsort(-counts, kind="stable")[: tuning.MOST_TOKENS])
    return tokens[kept], (1 + np.log(texts.count / counts[kept]).clip(0)).astype(np.float32)


def _dense_blocks(vectors: ColumnVectors, columns: Ints, count: int, tokens: int) -> Iterator[Floats]:
    row, place = members(offsets_of(vectors.column, count), columns)
    token, value = vectors.token[place], vectors.value[place]
    for start in range(0, tokens, _TOKENS_AT_ONCE):
        block = np.zeros((len(columns), min(_TOKENS_AT_ONCE, tokens - start)), np.float32)
        inside = token // _TOKENS_AT_ONCE == start // _TOKENS_AT_ONCE
        block[row[inside], token[inside] - start] = value[inside]
        yield block


def _defined_meanings(index: Index, iris: pl.Series, encoder: Encoder | None) -> Floats:
    """What the graph says of each label, which makes up a little for having few examples."""
    if encoder is None:
        return np.zeros((len(iris), 0), np.float32)
    texts = pl.Series([""] * len(iris))
    for terms in map(terms_of, (index.properties, index.classes)):
        number = terms.numbers(iris)
        texts = (terms.labels(number) + ": " + terms.definitions(number)).zip_with(
            pl.Series(number >= 0), texts
        )
    vectors = meanings(texts, encoder)
    return centred(vectors, vectors.mean(axis=0))


def _company(present: Bools, defined: Floats, topics: Floats) -> Floats:
    """Labels go together if they share tables or companions, or if their definitions or tables are alike."""
    shared = present.T.astype(np.float32) @ present
    tables = np.sqrt(shared.diagonal())
    direct = np.sqrt(shared / tables / tables[:, None])
    company = direct.copy()
    for vectors, weight in zip((direct, defined, topics), tuning.COMPANY_BY, strict=True):
        unit = centred(vectors, np.zeros(1, np.float32))
        company += weight * unit @ unit.T
    np.fill_diagonal(company, 0)
    return company


def _calibration(likeness: Floats, inverse: Floats, dual: Floats, wanted: Floats, prior: Floats) -> Floats:
    """The sharpness and the score of "none" under which held-out columns are likeliest.

    Ridge regression tells exactly what it would have predicted without some examples.
    """
    label = wanted.argmax(axis=1)
    others = np.bincount(label)[label] > 1
    alone, unknown = prior + wanted, prior - 9 * wanted
    for own in map(np.flatnonzero, wanted.T):
        unknown[own] -= np.linalg.solve(inverse[np.ix_(own, own)], dual[own])
        # Tables of one source are much alike, so a column's nearest twins are held out with it.
        twins = likeness[np.ix_(own, own)] + 9 * np.eye(len(own))
        held = own[np.argsort(-twins, axis=1)[:, : 1 + min(len(own) // 4, _MOST_TWINS)]]
        alone[own] -= np.linalg.solve(inverse[held[:, :, None], held[:, None, :]], dual[held])[:, 0]
    alone = alone[others]

    def cost(setting: tuple[float, float]) -> float:
        right = calibrated(alone, *setting)[np.arange(len(alone)), label[others]]
        none = 1 - calibrated(unknown, *setting).sum(axis=1)
        surprise = np.log(right + 1e-3).sum() + tuning.UNKNOWN_LABELS * np.log(none + 1e-3).sum()
        # A handful of examples must not move the settings far.
        return float(
            ((setting[0] - _USUAL_SHARPNESS) / 3) ** 2 + ((setting[1] - _USUAL_NONE) / 0.2) ** 2 - surprise
        )

    return np.array(min(product(range(6, 21), np.arange(0, 0.7, 0.04).tolist()), key=cost))
