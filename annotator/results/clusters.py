"""The user's table again, with each row's cluster and its confidence."""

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
    columns = cluster_columns(table, clusters)
    rows = zip(table.rows.tolist(), *(each.tolist() for each in columns.values()), strict=True)
    cells: dict[int, tuple[str, ...]] = {
        row: (str(cluster), HUNDREDTHS[round(confidence * 100)]) for row, cluster, confidence in rows
    }
    return csv_with(table, {table.width - 1: Added(list(columns), cells)})[0]
