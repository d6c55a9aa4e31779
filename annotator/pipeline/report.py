"""From a batch's arrays to one annotation for each table."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from annotator.arrays import Ints, distinct, locate, offsets_of, pick, ranked, sums
from annotator.pipeline.batch import Batch
from annotator.pipeline.column_types import Types
from annotator.pipeline.evidence import Linked
from annotator.pipeline.properties import Properties
from annotator.pipeline.reasons import rivals
from annotator.pipeline.rows import Relations
from annotator.pipeline.structure import Structure
from annotator.pipeline.task import Options
from annotator.pipeline.widen import Leaders
from annotator.results.annotation import CELLS, COLUMNS, RELATIONS, RIVALS, Annotation

LEAST_TYPE = 0.1
_LEAST_PROPERTY = 0.3


def report(
    linked: Linked,
    relations: Relations,
    structure: Structure,
    types: Types,
    properties: Properties,
    options: Options,
) -> list[Annotation]:
    batch = linked.evidence.batch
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
        rivals(linked, relations, cells, options.rivals)
        if options.rivals
        else (cells[:0], pl.DataFrame(schema=RIVALS))
    )
    properties = properties[properties.probability >= _LEAST_PROPERTY]
    parts = (
        of_cells(_cells(linked, cells, options), cells, CELLS),
        by_table(_columns(linked, structure, types), np.flatnonzero(~batch.columns.hidden), COLUMNS),
        by_table(_relations(linked, properties), properties.subject, RELATIONS),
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


def _cells(linked: Linked, cells: Ints, options: Options) -> pl.DataFrame:
    batch, entities = linked.evidence.batch, linked.evidence.lookup.index.entities
    leaders = Leaders.of(batch, linked.pool, linked.probability)
    is_header = batch.columns.is_header[batch.cells.column[cells]]
    least = np.where(is_header, min(options.min_confidence, LEAST_TYPE), options.min_confidence)
    probability = leaders.probability[cells].astype(np.float64).round(3)
    entity = np.where((probability >= least) & (probability > 0), leaders.entity[cells], -1)
    none = 1 - sums(linked.pool.cell, linked.probability, len(batch.cells))[cells].astype(np.float64)
    return pl.DataFrame(
        {
            "text": pl.concat([task.table.cells for task in batch.tasks], rechunk=True).gather(cells),
            "entity": entities.iri.take(entity),
            "label": entities.label.take(entity),
            "confidence": np.where(entity >= 0, probability, none.clip(0).round(3)),
        }
    )


def _columns(linked: Linked, structure: Structure, types: Types) -> pl.DataFrame:
    batch, classes = linked.evidence.batch, linked.evidence.lookup.index.classes
    own = np.flatnonzero(~batch.columns.hidden)
    typed = structure.linked.copy()
    for number, task in enumerate(batch.tasks):
        typed[[batch.column_of(number, column) for column in task.typed_columns()]] = True
    types = types[typed[types.column]]
    best = types[types.best()]
    best = best[best.holds >= LEAST_TYPE]
    place = locate(best.column, own)
    listed = types[types.worth_listing]
    listed = listed[ranked(listed.column, classes.ancestors.counts(listed.type))]
    lists = (
        pl.DataFrame({"own": listed.column, "types": classes.iri.take(listed.type)})
        .group_by("own")
        .agg("types")
    )
    frame = pl.DataFrame(
        {
            "own": own,
            "column": batch.columns.position[own],
            "header": pl.Series(
                [name for task in batch.tasks for name in task.table.header], dtype=pl.String
            ),
            "kind": np.where(structure.linked, "entity", batch.columns.kind)[own].tolist(),
            "is_subject": structure.subject[own],
            "type": classes.iri.take(pick(best.type, place, -1)),
            "label": classes.label.take(pick(best.type, place, -1)),
            "confidence": pick(best.holds, place).astype(np.float64).round(3),
        }
    )
    return frame.join(lists, on="own", how="left", maintain_order="left").with_columns(
        pl.col("types").fill_null([])
    )


def _relations(linked: Linked, properties: Properties) -> pl.DataFrame:
    position, known = linked.evidence.batch.columns.position, linked.evidence.lookup.index.properties
    return pl.DataFrame(
        {
            "subject": position[properties.subject],
            "object": position[properties.object],
            "property": known.iri.take(properties.property),
            "label": known.label.take(properties.property),
            "confidence": properties.probability.astype(np.float64).round(3),
        }
    )
