"""The likeliest classes of each column and properties of each pair, for the judge to choose among."""

import numpy as np
import polars as pl

from annotator.arrays import Floats, Ints, factorize, pack, top
from annotator.graph.index import Classes, Properties
from annotator.pipeline.columns.stage import ColumnResults
from annotator.pipeline.ranking.scoring import ScoredCandidates


def term_rivals(scored: ScoredCandidates, found: ColumnResults, limit: int) -> tuple[pl.DataFrame, Ints]:
    """The columns of `TERM_RIVALS`, and the batch's column that each row is about."""
    index, columns = scored.scorer.lookup.index, scored.scorer.batch.columns
    types, properties = found.types, found.property_rivals
    is_asked = (found.structure.typed | found.structure.described) & ~columns.hidden
    types = types[is_asked[types.column] & (types.type < len(index.classes.size))]
    types = types[~index.classes.general[types.type]]
    types = types[top(types.column, types.probability + 1e-3 * types.credit, limit)]
    pair = factorize(pack(properties.subject, properties.object))[1]
    properties = properties[top(pair, properties.probability, limit)]
    of_types = _frame(index.classes, types.column, types.type, types.probability, types.holds)
    of_pairs = _frame(
        index.properties,
        properties.object,
        properties.property,
        properties.probability,
        properties.probability,
    )
    frame = pl.concat(
        [of_types, of_pairs.with_columns(subject=columns.position[properties.subject])], how="diagonal"
    )
    frame = frame.sort("own", maintain_order=True)
    own = frame["own"].to_numpy()
    return frame.with_columns(column=columns.position[own]), own


def _frame(
    terms: Classes | Properties, own: Ints, term: Ints, probability: Floats, holds: Floats
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "own": own.astype(np.int64),
            "term": terms.iri.take(term),
            "label": terms.label.take(term),
            "description": terms.description.take(term),
            "probability": probability.astype(np.float64).round(3),
            "confidence": holds.astype(np.float64).round(3),
        }
    )
