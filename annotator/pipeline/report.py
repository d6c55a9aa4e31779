"""From a batch's arrays to one annotation for each table."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from annotator.arrays import Ints, distinct, locate, offsets_of, sums
from annotator.pipeline.annotation import CELLS, COLUMNS, RELATIONS, RIVALS, Annotation
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.name_expansion import BestCandidates
from annotator.pipeline.columns.report import LEAST_PROPERTY, LEAST_TYPE, column_frame, relation_frame
from annotator.pipeline.columns.stage import ColumnResults
from annotator.pipeline.columns.structure import Structure
from annotator.pipeline.explain import rivals
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.task import Options


def report(
    scored: ScoredCandidates,
    relations: Relations,
    found: ColumnResults,
    options: Options,
) -> list[Annotation]:
    batch, structure, types, properties = scored.scorer.batch, found.structure, found.types, found.properties
    table_of = batch.columns.table

    def by_table(frame: pl.DataFrame, columns: Ints, schema: pl.Schema) -> Iterator[pl.DataFrame]:
        frame = frame.select(schema.names()).cast(schema)
        offsets = offsets_of(table_of[columns], len(batch.tasks)).tolist()
        return (frame.slice(start, end - start) for start, end in pairwise(offsets))

    def of_cells(frame: pl.DataFrame, cells: Ints, schema: pl.Schema) -> Iterator[pl.DataFrame]:
        columns = batch.cells.column[cells]
        place = {"row": batch.row_numbers(cells), "column": batch.columns.position[columns]}
        return by_table(frame.with_columns(**place), columns, schema)

    cells = asked_cells(batch, structure)
    contenders = (
        rivals(scored, relations, cells, options.rivals)
        if options.rivals
        else (cells[:0], pl.DataFrame(schema=RIVALS))
    )
    properties = properties[properties.probability >= options.threshold(LEAST_PROPERTY)]
    parts = (
        of_cells(_cells(scored, cells, options), cells, CELLS),
        by_table(
            column_frame(scored, structure, types, options), np.flatnonzero(~batch.columns.hidden), COLUMNS
        ),
        by_table(relation_frame(scored, properties), properties.subject, RELATIONS),
        of_cells(contenders[1], contenders[0], RIVALS),
    )
    return [Annotation(task.table, *frames) for task, *frames in zip(batch.tasks, *parts, strict=True)]


def asked_cells(batch: Batch, structure: Structure) -> Ints:
    untargeted = np.array([task.targets is None for task in batch.tasks])[batch.columns.table]
    asked = [batch.columns.cells(np.flatnonzero(structure.linked & untargeted))[1]]
    for number, task in enumerate(batch.tasks):
        if task.targets:
            rows, columns = task.targets.cells.T
            place = locate(task.table.rows, rows)
            inside = (place >= 0) & (columns < task.table.width)
            asked.append(batch.columns.start[batch.column_of(number, 0) + columns[inside]] + place[inside])
    return distinct(np.concatenate(asked))


def _cells(scored: ScoredCandidates, cells: Ints, options: Options) -> pl.DataFrame:
    batch, entities = scored.scorer.batch, scored.scorer.lookup.index.entities
    best_so_far = BestCandidates.of(batch, scored.candidates, scored.probability)
    is_header = batch.columns.is_header[batch.cells.column[cells]]
    least = np.where(is_header, min(options.threshold(), LEAST_TYPE), options.threshold())
    probability = best_so_far.probability[cells].astype(np.float64).round(3)
    entity = np.where((probability >= least) & (probability > 0), best_so_far.entity[cells], -1)
    none = 1 - sums(scored.candidates.cell, scored.probability, len(batch.cells))[cells].astype(np.float64)
    return pl.DataFrame(
        {
            "text": pl.concat([task.table.cells for task in batch.tasks], rechunk=True).gather(cells),
            "entity": entities.iri.take(entity),
            "label": entities.label.take(entity),
            "confidence": np.where(entity >= 0, probability, none.clip(0).round(3)),
        }
    )
