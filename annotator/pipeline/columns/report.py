"""A batch's classes and relations as frames."""

import numpy as np
import polars as pl

from annotator.arrays import locate, pick, ranked
from annotator.pipeline.columns.cpa import PairProperties
from annotator.pipeline.columns.cta import Types
from annotator.pipeline.columns.structure import Structure
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.task import Options

LEAST_TYPE = 0.1
LEAST_PROPERTY = 0.3


def column_frame(
    scored: ScoredCandidates, structure: Structure, types: Types, options: Options
) -> pl.DataFrame:
    batch, classes = scored.scorer.batch, scored.scorer.lookup.index.classes
    own = np.flatnonzero(~batch.columns.hidden)
    typed = structure.linked.copy()
    for number, task in enumerate(batch.tasks):
        typed[[batch.column_of(number, column) for column in task.typed_columns()]] = True
    types = types[typed[types.column]]
    best = types[types.best()]
    best = best[best.holds >= options.threshold(LEAST_TYPE)]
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


def relation_frame(scored: ScoredCandidates, properties: PairProperties) -> pl.DataFrame:
    position, known = scored.scorer.batch.columns.position, scored.scorer.lookup.index.properties
    return pl.DataFrame(
        {
            "subject": position[properties.subject],
            "object": position[properties.object],
            "property": known.iri.take(properties.property),
            "label": known.label.take(properties.property),
            "confidence": properties.probability.astype(np.float64).round(3),
        }
    )
