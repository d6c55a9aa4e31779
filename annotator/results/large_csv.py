"""The plain rows of a large CSV file, annotated all at once. The others are left to the row-by-row writer."""

from itertools import pairwise

import numpy as np
import polars as pl

from annotator.pipeline.annotation import Annotation
from annotator.results.added_columns import HUNDREDTHS, cells_by_column
from annotator.tables.delimited import ONE_COLUMN, declaration

_WIDEST = 300  # columns; the pattern of a line grows with them


def plain_lines(annotation: Annotation) -> pl.DataFrame | None:
    """Each line's `row`, `text`, and `annotated` text or null. None unless each line is one record."""
    origin = annotation.table.origin
    if (
        not origin
        or origin.sheet is not None
        or declaration(origin.content)
        or annotation.table.width > _WIDEST
        or annotation.judged.height
    ):
        return None
    separator = "," if origin.separator == ONE_COLUMN else origin.separator
    mark, own = (f"\\x{{{ord(each):x}}}" for each in (separator, origin.separator))
    field = rf'(?:"(?:[^"\r]|"")*"| *(?:[^ "\r\n{own}][^\r\n{own}]*)?)'
    text = pl.Series([origin.content]).cast(pl.String).str.split("\n", inclusive=True).explode()
    if annotation.cells.is_empty() or not text.str.contains(rf"^{field}(?:{own}{field})*(?:\r?\n)?$").all():
        return None

    opening = rf'(?:^|[\r\n{mark}])[\x00- "]*'
    columns = dict(cells_by_column(annotation))
    # The fields up to each linked column, and the rest. The last field must end here, not merely match.
    runs = [f"(?:{own}{field}){{{stop - start}}}" for start, stop in pairwise([-1, *columns])]
    pieces = (origin.separator + text).str.extract_groups(rf"^({')('.join(runs)})((?s:[\r\n{own}].*)?)$")
    parts = []
    for piece, (column, cells) in zip(pieces.struct.unnest(), columns.items(), strict=False):
        blank = separator * (column in annotation.broader["column"])
        added = pl.repeat(None, len(text), dtype=pl.String, eager=True)
        parts += [piece, added.scatter(cells["row"], _added(cells, separator, mark) + blank)]
    parts.append(pieces.struct.unnest()[:, -1])
    joined = pl.select(pl.concat_str(map(pl.lit, parts)).str.slice(1)).to_series()
    # Whatever might be a formula; a plain signed number is none.
    odd = joined.str.contains(rf'{opening}(?:[=@]|[-+][0-9.]*[^0-9.\r\n{mark}])|"[\x00- ]*[-+]')
    odd = odd.fill_null(True)
    if origin.separator == ONE_COLUMN:
        odd |= text.str.contains('[,"]')
    odd.scatter(
        [annotation.table.header_row or 0, *annotation.listed["row"], *annotation.broader["row"]], True
    )
    return pl.DataFrame({"text": text, "annotated": joined.set(odd, None)}).with_row_index("row")


def _added(cells: pl.DataFrame, separator: str, mark: str) -> pl.Series:
    def written(text: pl.Expr) -> pl.Expr:
        quoted = '"' + text.str.replace_all('"', '""', literal=True) + '"'
        return pl.when(text.str.contains(rf'["\r\n{mark}]')).then(quoted).otherwise(text)

    hundredths = np.rint(cells["confidence"].fill_null(0).to_numpy() * 100).astype(np.int64)
    answer = (
        pl.col("entity"),
        pl.col("label").fill_null(""),
        pl.lit(pl.Series(HUNDREDTHS).gather(hundredths)),
    )
    added = separator + pl.concat_str(map(written, answer), separator=separator)
    return cells.select(added.fill_null(separator * len(answer))).to_series()
