"""The rows of a long table whose links need no more than the rough odds."""

from typing import NamedTuple

import numpy as np
import polars as pl

from annotator.arrays import Bools, Floats, Ints, pick, sums, top
from annotator.graph.index import Index
from annotator.odds import logistic
from annotator.pipeline.annotation import CELLS, RIVALS, Annotation
from annotator.pipeline.cascade.fields import Agreement
from annotator.pipeline.cascade.scoring import CodedTable, RoughMatcher, RoughPairs
from annotator.pipeline.cascade.trust import LEAST_SAMPLE, Trust, as_in_sample
from annotator.pipeline.chunks import Settled, within
from annotator.pipeline.evidence.comparing import DIFFERENT, SAME, SLIP
from annotator.pipeline.evidence.entries import entries_of
from annotator.pipeline.ranking.attribution import against_it
from annotator.pipeline.settings import SETTINGS
from annotator.pipeline.task import Options, Task
from annotator.tables.table import Table

_SURE = 0.7  # the engine's confidence in an answer that a rough one may stand in for
_MOST_DOUBTFUL = 0.12  # of the rows; with more, little is saved
_TEACHING_PER_DOUBTFUL, _LEAST_TEACHING = 4, 300  # rows
_CELLS_AT_ONCE = 1_000_000
_NO_CANDIDATE = -20.0  # log odds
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
    table, entries = task.table, entries_of(index)
    positions = first.columns.filter(kind="entity")["column"]
    if len(positions) != 1 or first.cells.height < LEAST_SAMPLE or not entries:
        return None
    confidence, answer = (
        first.cells["confidence"].to_numpy(),
        index.find_iris(first.cells["entity"].fill_null("")),
    )
    if len(known := np.flatnonzero((answer >= 0) & (confidence >= _SURE))) < LEAST_SAMPLE / 10:
        return None
    matcher = RoughMatcher(index, entries, first.table, positions[0], known, answer[known])
    sample = _Guesses.of(matcher, first.table)
    agreed = (
        (sample.entity == answer) & (confidence >= _SURE) & ~np.isin(first.table.rows, first.broader["row"])
    )
    trust = Trust(sample.odds, sample.traits, agreed, len(agreed))
    shown = trust.holds(sample.odds, sample.traits)
    if (doubtful := 1 - shown.mean()) > _MOST_DOUBTFUL:
        return None

    later = np.delete(np.arange(table.height), table.rows.searchsorted(first.table.rows))
    # Among doubtful rows alone, the engine would learn that matches agree in little.
    teaching = _TEACHING_PER_DOUBTFUL * (doubtful + 1 / len(agreed)) + _LEAST_TEACHING / table.height
    is_kept = (np.arange(len(later)) * teaching % 1 < teaching) | _near_decisions(task, positions[0])[later]
    rest, later = [later[is_kept]], later[~is_kept]
    cells, rivals = [], [first.rivals.clear()]
    for places in np.array_split(later, len(later) * table.width // _CELLS_AT_ONCE + 1):
        part = within(task, places).table
        guesses = _Guesses.of(matcher, part)
        settled = np.flatnonzero(trust.holds(guesses.odds, guesses.traits))
        rest.append(np.delete(places, settled))
        odds, entity = guesses.odds[settled], guesses.entity[settled]
        sureness = as_in_sample(
            odds, sample.odds[shown], (confidence * agreed)[shown], logistic(np.abs(odds))
        )
        found = {
            "row": part.rows[settled],
            "column": positions[0],
            "text": part.column(positions[0]).gather(settled),
            "entity": index.entities.iri.take(entity),
            "label": index.entities.label.take(entity),
            "confidence": sureness.astype(np.float64).round(3),
        }
        cells.append(pl.DataFrame(found).cast(CELLS))
        if options.rivals:
            best = guesses.best[settled]
            rivals.append(
                _rivals(
                    part, index, guesses.table, guesses.pairs[best[best >= 0]], cells[-1].filter(best >= 0)
                )
            )
    annotation = Annotation(table, pl.concat(cells), first.columns, first.relations, pl.concat(rivals))
    return Settled(annotation, np.sort(np.concatenate(rest)))


class _Guesses(NamedTuple):
    table: CodedTable
    pairs: RoughPairs
    # For each row:
    best: Ints  # its pair, or -1
    entity: Ints  # -1 for no link
    odds: Floats  # their logarithm, of the best pair against the others and against none
    traits: Bools

    @classmethod
    def of(cls, matcher: RoughMatcher, table: Table) -> "_Guesses":
        pairs = matcher.pairs(coded := matcher.coded(table))
        best, leading = np.full(table.height, -1), top(pairs.row, pairs.odds, 1)
        best[pairs.row[leading]] = leading
        own, others = pick(pairs.odds, best, _NO_CANDIDATE), np.exp(pairs.odds.clip(max=60))
        others[leading] = 0
        # A row with rivals is in doubt, and not the nearer to having no entry.
        odds = np.maximum(own - np.log1p(sums(pairs.row, others, table.height)), own.clip(max=0))
        odds[pairs.row[leading[coded.are_special(pairs[leading])]]] = 0
        of_leading = pairs[leading].traits()
        traits = np.zeros((table.height, of_leading.shape[1]), bool)
        traits[pairs.row[leading]] = of_leading
        return cls(coded, pairs, best, np.where(odds > 0, pick(pairs.entity, best, -1), -1), odds, traits)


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
