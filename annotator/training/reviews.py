"""Learning from a review, in which people mostly decide the cells that were wrong."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.pipeline.ranking.model import STEPS
from annotator.results.submissions import stack
from annotator.semtab.gold import Gold
from annotator.training.examples import Examples
from annotator.training.fitting import TrainingBatch

_PLACE = ["table", "row", "column"]
_FEWEST_DECISIONS = 200  # fewer would move the weights by chance, so they are only remembered


def is_short(review: Gold) -> bool:
    return review.cea is None or review.cea.height < _FEWEST_DECISIONS


def with_undecided_cells(
    batch: TrainingBatch, found: Sequence[Annotation], decided: Examples, share: float
) -> TrainingBatch:
    """Add answers for this share of the undecided cells, drawn by the confidences in `found`.

    Corrections alone would teach that the likeliest candidate is always wrong. Drawn answers teach nothing
    new, and so hold the weights where no correction moves them. Columns have no such answers, and sit out.
    """
    assert batch.graph.whole is not None and decided.gold.cea is not None
    if is_short(decided.gold):
        return replace(batch, step_weights=dict.fromkeys(STEPS, 0))
    names = pl.Series([each.table.name for each in found])
    cells, rivals = (
        frame.with_columns(table=names.gather(frame["table"]))
        for frame in (stack([each.cells for each in found]), stack([each.rivals for each in found]))
    )
    decided_texts = cells.join(decided.gold.cea, on=_PLACE, how="semi")
    cells = cells.join(decided_texts, on="text", how="anti", maintain_order="left").select(_PLACE)
    random = np.random.default_rng(batch.fold)
    cells = cells.with_columns(draw=random.random(cells.height)).filter(random.random(cells.height) < share)
    drawn = (
        rivals.join(cells, on=_PLACE, maintain_order="left")
        .filter(pl.col("confidence").cum_sum().over(_PLACE) > pl.col("draw"))
        .unique(_PLACE, keep="first")
    )
    drawn = drawn.select(*_PLACE, option=batch.graph.whole.find_iris(drawn["entity"]))
    answers = cells.join(drawn, on=_PLACE, how="left").select("table", "option", first="column", second="row")
    right = batch.examples.right
    examples = replace(
        batch.examples, right=right | {"cea": pl.concat([right["cea"], answers], how="diagonal")}
    )
    return replace(batch, examples=examples, step_weights={"type": 0, "property": 0})
