"""The user's table again, with each row's cluster and its confidence."""

from collections.abc import Sequence

import numpy as np

from annotator.arrays import Floats, Ints
from annotator.learning.clustering import Clusters
from annotator.results.added_columns import HUNDREDTHS, Added, unique_header
from annotator.results.sheets import csv_with
from annotator.tables.table import Table


def cluster_columns(table: Table, clusters: Clusters) -> dict[str, Ints | Floats]:
    """By headers that the table does not have yet."""
    taken = {name.casefold() for name in table.header}
    return {
        unique_header("cluster", taken): clusters.cluster,
        unique_header("cluster confidence", taken): clusters.confidence.astype(np.float64).round(2),
    }


def clustered_csv(table: Table, clusters: Clusters) -> bytes:
    return csv_with(table, _added(table, clusters))[0]


def clustered_workbook(sheets: Sequence[tuple[Table, Clusters]]) -> bytes:
    from annotator.results.workbook import workbook_with

    return workbook_with([(table, _added(table, clusters)) for table, clusters in sheets], 0).content


def _added(table: Table, clusters: Clusters) -> dict[int, Added]:
    columns = cluster_columns(table, clusters)
    rows = zip(table.rows.tolist(), *(each.tolist() for each in columns.values()), strict=True)
    cells: dict[int, tuple[str, ...]] = {
        row: (str(cluster), HUNDREDTHS[round(confidence * 100)]) for row, cluster, confidence in rows
    }
    return {table.width - 1: Added(list(columns), cells)}
