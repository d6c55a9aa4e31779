"""A batch's classes and relations as frames."""

import numpy as np
import polars as pl

from annotator.arrays import locate, pick, ranked
from annotator.graph.hierarchy import equivalents_of
from annotator.graph.index import Classes
from annotator.pipeline.columns.cpa import PairProperties
from annotator.pipeline.columns.cta import Types
from annotator.pipeline.columns.structure import Structure
from annotator.pipeline.columns.tuning import LEAST_TYPE, LEAST_UNASKED_TERM
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.task import Options


def column_frame(
    scored: ScoredCandidates, structure: Structure, types: Types, options: Options
) -> pl.DataFrame:
    batch, classes = scored.scorer.batch, scored.scorer.lookup.index.classes
    own = np.flatnonzero(~batch.columns.hidden)
    types = types[(structure.typed | structure.described)[types.column]]
    best = types[types.best()]
    least = np.where(
        structure.typed[best.column], options.threshold(LEAST_TYPE), options.threshold(LEAST_UNASKED_TERM)
    )
    best = best[best.holds >= least]
    place = locate(best.column, own)
    listed = types.worth_listing & (types.type < len(classes.size)) & (types.holds >= options.threshold(0))
    lists = _class_lists(classes, types[listed])
    term = pick(best.type, place, -1)
    as_class, as_property = np.where(term < len(classes.size), term, -1), (term - len(classes.size)).clip(-1)
    properties = scored.scorer.lookup.index.properties
    frame = pl.DataFrame(
        {
            "own": own,
            "column": batch.columns.position[own],
            "header": pl.Series(
                [name for task in batch.tasks for name in task.table.header], dtype=pl.String
            ),
            "kind": np.where(structure.linked, "entity", batch.columns.kind)[own].tolist(),
            "is_subject": structure.subject[own],
            "type": classes.iri.take(as_class).fill_null(properties.iri.take(as_property)),
            "label": classes.label.take(as_class).fill_null(properties.label.take(as_property)),
            "confidence": pick(best.holds, place).astype(np.float64).round(3),
        }
    )
    return frame.join(lists, on="own", how="left", maintain_order="left").with_columns(
        pl.col("types").fill_null([])
    )


def _class_lists(classes: Classes, listed: Types) -> pl.DataFrame:
    """Each column's classes, narrowest first, and then their equivalents."""
    listed = listed[ranked(listed.column, classes.ancestors.counts(listed.type))]
    owner, equivalents = equivalents_of(classes, listed.type)
    every = [
        pl.DataFrame({"own": listed.column, "types": classes.iri.take(listed.type)}),
        pl.DataFrame({"own": listed.column[owner], "types": equivalents}),
    ]
    return pl.concat(every).unique(maintain_order=True).group_by("own").agg("types")


def relation_frame(scored: ScoredCandidates, properties: PairProperties) -> pl.DataFrame:
    position, known = scored.scorer.batch.columns.position, scored.scorer.lookup.index.properties
    return pl.DataFrame(
        {
            "subject": position[properties.subject],
            "object": position[properties.object],
            "property": known.iri.take(properties.property),
            "label": known.label.take(properties.property),
            "confidence": properties.probability.astype(np.float64).round(3),
            "guessed": properties.guessed,
        }
    )
