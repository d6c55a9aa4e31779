"""An annotation as JSON Lines: columns, relations, cells with rivals, then lists and broader terms."""

import io
import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from annotator.pipeline.annotation import Annotation


def to_jsonl(annotation: Annotation) -> bytes:
    out = io.BytesIO()
    for record in _records(annotation):
        out.write(json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")
    return out.getvalue()


def _records(annotation: Annotation) -> Iterator[dict[str, Any]]:
    rounded = pl.col("confidence").round(4)
    rivals = (
        annotation.rivals.with_columns(rounded)
        .group_by("row", "column")
        .agg(rivals=pl.struct(pl.exclude("row", "column")).sort_by("rank"))
    )
    cells = annotation.cells.join(rivals, on=["row", "column"], how="left", maintain_order="left")
    parts = {
        "column": annotation.columns,
        "relation": annotation.relations,
        "cell": cells.with_columns(pl.col("rivals").fill_null([])),
        "listed": annotation.listed,
        "broader": annotation.broader,
    }
    for kind, frame in parts.items():
        for row in frame.with_columns(rounded).iter_rows(named=True):
            yield {"record": kind, "table": annotation.table.name, **row}
    for row in annotation.judged.drop("share", "shown", "types").iter_rows(named=True):
        yield {"record": "judged", "table": annotation.table.name, **row}
