"""The filter: only what the refined-lookup baseline finds hard is kept."""

import polars as pl

from annotator.benchmark.generator.cells import IS_TARGET, ROW, as_tables, renumbered
from annotator.graph.index import Index
from annotator.graph.interface import Graph
from annotator.pipeline.baseline import annotate_tasks
from annotator.pipeline.task import Options, Task
from annotator.tables.table import Targets


def hardened(cells: pl.DataFrame, graph: Graph, index: Index, max_f1: float, min_rows: int) -> pl.DataFrame:
    """Keep the tables with an F1 under `max_f1`, less the rows that the baseline gets wholly right."""
    truth = index.entities.iri.take(cells["entity"].to_numpy())
    marked = cells.with_columns(truth=truth).join(
        _baseline_answers(cells, graph), on=["table", "row", "column"], how="left", maintain_order="left"
    )
    # No link is the right answer to an invented name.
    right = IS_TARGET & pl.col("answer").eq_missing(pl.col("truth"))
    given = pl.col("answer").is_not_null() | pl.col("is_nil")
    f1 = (2 * right.sum() / (given.sum() + IS_TARGET.sum())).over("table")
    rows = marked.filter(f1 < max_f1).group_by(ROW).agg(easy=(right | ~IS_TARGET).all())
    place = pl.int_range(pl.len()).over("table")
    kept = rows.sort("table", "easy", "row").filter(~pl.col("easy") | (place < min_rows))
    return renumbered(cells.join(kept, on=ROW, how="semi"))


def _baseline_answers(cells: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    tasks = [
        Task(table, Targets(part.filter(IS_TARGET).select("row", "column").to_numpy()))
        for table, part in as_tables(cells)
    ]
    batches = [tasks] if graph.whole is not None else [[task] for task in tasks]
    return pl.concat(
        result.cells.select("row", "column", table=pl.lit(int(result.table.name), pl.Int64), answer="entity")
        for batch in batches
        for result in annotate_tasks(batch, graph, Options())
    )
