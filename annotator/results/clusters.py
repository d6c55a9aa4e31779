"""The user's table again, with each row's cluster and its confidence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.arrays import Bools
from annotator.learning.clustering import Clusters
from annotator.results.added_columns import HUNDREDTHS, Added, in_hundredths, unique_header
from annotator.results.large_csv import plain_lines
from annotator.results.sheets import MANY_ROWS, csv_with, other_rows
from annotator.tables.table import Table

Said = Mapping[int, Sequence[str]]  # by a language model, of each row


def cluster_columns(table: Table, clusters: Clusters, said: Said | None = None) -> dict[str, NDArray[Any]]:
    """By headers that the table does not have yet."""
    taken = {name.casefold() for name in table.header}
    columns: dict[str, NDArray[Any]] = {
        unique_header("cluster", taken): clusters.cluster,
        unique_header("cluster confidence", taken): clusters.confidence.astype(np.float64).round(2),
    }
    if said:
        texts = ["; ".join(said.get(row, ())) for row in table.rows.tolist()]
        columns[unique_header("language model", taken)] = np.array(texts, object)
    return columns


def clustered_csv(table: Table, clusters: Clusters, said: Said | None = None) -> bytes:
    if table.height > MANY_ROWS and not said:
        texts = {
            "row": table.rows,
            "cluster": pl.Series(clusters.cluster).cast(pl.String),
            "confidence": in_hundredths(clusters.confidence.astype(np.float64).round(2)),
        }
        if (lines := plain_lines(table, {table.width - 1: pl.DataFrame(texts)})) is not None:
            return csv_with(
                table, _added(table, clusters, chosen=np.isin(table.rows, other_rows(lines))), lines
            )[0]
    return csv_with(table, _added(table, clusters, said))[0]


def clustered_workbook(sheets: Sequence[tuple[Table, Clusters]]) -> bytes:
    from annotator.results.workbook import workbook_with

    return workbook_with([(table, _added(table, clusters)) for table, clusters in sheets], 0).content


def _added(
    table: Table, clusters: Clusters, said: Said | None = None, chosen: Bools | slice = slice(None)
) -> dict[int, Added]:
    columns = cluster_columns(table, clusters, said)
    rows = zip(*(each[chosen].tolist() for each in (table.rows, *columns.values())), strict=True)
    cells: dict[int, tuple[str, ...]] = {
        row: (str(cluster), HUNDREDTHS[round(confidence * 100)], *more)
        for row, cluster, confidence, *more in rows
    }
    return {table.width - 1: Added(list(columns), cells)}
