"""The rows of a long table whose links need no more than the rough odds."""

from functools import partial

import numpy as np
import polars as pl

from annotator.arrays import Bools, Ints, sums, top
from annotator.graph.index import Index
from annotator.odds import logistic
from annotator.pipeline.annotation import CELLS, RIVALS, Annotation
from annotator.pipeline.cascade.dividing import LEAST_MATCHES, LEAST_SAMPLE, NO_CANDIDATE, Guesses, divide
from annotator.pipeline.cascade.fields import Agreement
from annotator.pipeline.cascade.scoring import CodedTable, RoughMatcher, RoughPairs
from annotator.pipeline.cascade.trust import as_in_sample
from annotator.pipeline.chunks import Settled
from annotator.pipeline.evidence.comparing import DIFFERENT, SAME, SLIP
from annotator.pipeline.evidence.entries import entries_of
from annotator.pipeline.ranking.attribution import against_it
from annotator.pipeline.settings import SETTINGS
from annotator.pipeline.task import Options, Task
from annotator.tables.table import Table

_SURE = 0.7  # the engine's confidence in an answer that a rough one may stand in for
_OF_NAMES = pl.Series([None, "The cell is near one of its names.", "The cell matches one of its names."])
_SENTENCES = {
    Agreement.SAME: SAME.sentence,
    Agreement.SLIP: SLIP.sentence,
    Agreement.DIFFERENT: against_it(DIFFERENT.sentence),
}


def may_settle(task: Task, index: Index | None, options: Options) -> bool:
    """The rough odds know nothing of what the user has taught or required."""
    constraints = task.constraints
    if task.targets or constraints.required or constraints.types or options.generators or options.model:
        return False
    return task.table.height > 10 * LEAST_SAMPLE and index is not None and entries_of(index) is not None


def settle(task: Task, first: Annotation, index: Index | None, options: Options) -> Settled | None:
    """`first` is the engine's annotation of a sample of the rows."""
    if index is None or not may_settle(task, index, options):
        return None
    positions, entries = first.columns.filter(kind="entity")["column"], entries_of(index)
    confidence, answer = (
        first.cells["confidence"].to_numpy(),
        index.find_iris(first.cells["entity"].fill_null("")),
    )
    known = np.flatnonzero((answer >= 0) & (confidence >= _SURE))
    if len(positions) != 1 or len(answer) < LEAST_SAMPLE or len(known) < LEAST_MATCHES or not entries:
        return None
    position = positions[0]
    guess = partial(_guess, RoughMatcher(index, entries, first.table, position, known, answer[known]))
    sample = guess(first.table)
    agreed = (
        (_entities(sample) == answer)
        & (confidence >= _SURE)
        & ~np.isin(first.table.rows, first.broader["row"])
    )
    if not (division := divide(task, sample, agreed, guess, _near_decisions(task, position))):
        return None
    shown = sample.odds[division.vouched], (confidence * agreed)[division.vouched]
    cells, rivals = [], [first.rivals.clear()]
    for part, is_settled in division.settled:
        entity, odds = _entities(part)[is_settled], part.odds[is_settled]
        found = {
            "row": part.table.rows[is_settled],
            "column": position,
            "text": part.table.column(position).filter(is_settled),
            "entity": index.entities.iri.take(entity),
            "label": index.entities.label.take(entity),
            "confidence": as_in_sample(odds, *shown, logistic(np.abs(odds))).astype(np.float64).round(3),
        }
        cells.append(pl.DataFrame(found).cast(CELLS))
        if options.rivals:
            pairs = part.pairs[is_settled[part.pairs.row]]
            rivals.append(
                _rivals(part.table, index, part.coded, pairs, cells[-1][(is_settled.cumsum() - 1)[pairs.row]])
            )
    annotation = Annotation(task.table, pl.concat(cells), first.columns, first.relations, pl.concat(rivals))
    return Settled(annotation, division.rest)


def _guess(matcher: RoughMatcher, table: Table) -> Guesses:
    """The odds are those of a row's best pair against its others and against none."""
    pairs = matcher.pairs(coded := matcher.coded(table))
    leading, others = top(pairs.row, pairs.odds, 1), np.exp(pairs.odds.clip(max=60))
    best, others[leading], odds = pairs[leading], 0, np.full(table.height, NO_CANDIDATE, np.float32)
    lead = best.odds - np.log1p(sums(pairs.row, others, table.height))[best.row]
    # A row with rivals is in doubt, and not the nearer to having no entry.
    odds[best.row] = np.maximum(lead, best.odds.clip(max=0))
    return Guesses(table, coded, best, odds)


def _entities(guesses: Guesses) -> Ints:
    """For each row; -1 for no link."""
    found = np.full(guesses.table.height, -1)
    found[guesses.pairs.row] = guesses.pairs.entity
    return np.where(guesses.odds > 0, found, -1)


def _near_decisions(task: Task, position: int) -> Bools:
    """The rows with a decision, and those with the same text."""
    table = task.table
    places = table.rows.searchsorted([row for row, _ in task.constraints.cells])
    texts = table.column(position)
    return texts.is_in(texts.gather(places).implode()).to_numpy()


def _rivals(
    table: Table, index: Index, coded: CodedTable, pairs: RoughPairs, cells: pl.DataFrame
) -> pl.DataFrame:
    """Each settled row's best entry."""
    quality = coded.names.quality(pairs.row, pairs.entity) if coded.names else 0 * pairs.odds
    sentences = [_OF_NAMES.gather((quality > 0) * 1 + (quality >= SETTINGS.exact_quality))]
    for held, agreement in zip(coded.fields, pairs.agreement.T, strict=True):
        field, said = held.listed.field, pl.lit(None, pl.String)
        values = pl.DataFrame(
            {
                "field": field.label,
                "written": table.column(held.position).gather(pairs.row),
                "stated": field.text.gather(held.listed.value[pairs.entity]),
                "agreement": agreement,
            }
        )
        for level, sentence in _SENTENCES.items():
            said = pl.when(agreement=level).then(pl.format(sentence)).otherwise(said)
        sentences.append(values.select(said).to_series())
    is_link = pl.col("entity").is_not_null()
    return (
        cells.with_columns(
            rank=1,
            entity=index.entities.iri.take(pairs.entity),
            label=index.entities.label.take(pairs.entity),
            confidence=pl.when(is_link).then("confidence").otherwise((1 - pl.col("confidence")).round(3)),
            description=index.entities.description.take(pairs.entity),
            evidence=pl.concat_list(sentences).list.drop_nulls(),
        )
        .select(RIVALS.names())
        .cast(RIVALS)
    )
