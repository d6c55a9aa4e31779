"""The plain rows of a large CSV file, annotated all at once. The others are left to the row-by-row writer."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import polars as pl

from annotator.tables.delimited import ONE_COLUMN, declaration
from annotator.tables.table import Table

_WIDEST = 300  # columns; the pattern of a line grows with them


def plain_lines(
    table: Table, added: Mapping[int, pl.DataFrame], odd_rows: Sequence[int] = ()
) -> pl.DataFrame | None:
    """Each line's `row`, `text`, and `annotated` text or null. None unless each line is one record.

    For a column's position, `added` has the `row` and then the texts that follow its cell.
    """
    origin = table.origin
    if (
        not added
        or not origin
        or origin.sheet is not None
        or declaration(origin.content)
        or table.width > _WIDEST
    ):
        return None
    separator = "," if origin.separator == ONE_COLUMN else origin.separator
    mark, own = (f"\\x{{{ord(each):x}}}" for each in (separator, origin.separator))
    field = rf'(?:"(?:[^"\r]|"")*"| *(?:[^ "\r\n{own}][^\r\n{own}]*)?)'
    text = pl.Series([origin.content]).cast(pl.String).str.split("\n", inclusive=True).explode()
    if not text.str.contains(rf"^{field}(?:{own}{field})*(?:\r?\n)?$").all():
        return None

    opening = rf'(?:^|[\r\n{mark}])[\x00- "]*'
    # The fields up to each linked column, and the rest. The last field must end here, not merely match.
    runs = [f"(?:{own}{field}){{{stop - start}}}" for start, stop in pairwise([-1, *added])]
    pieces = (origin.separator + text).str.extract_groups(rf"^({')('.join(runs)})((?s:[\r\n{own}].*)?)$")
    parts = []
    for piece, cells in zip(pieces.struct.unnest(), added.values(), strict=False):
        nothing = pl.repeat(None, len(text), dtype=pl.String, eager=True)
        parts += [piece, nothing.scatter(cells["row"], _written(cells.drop("row"), separator, mark))]
    parts.append(pieces.struct.unnest()[:, -1])
    joined = pl.select(pl.concat_str(map(pl.lit, parts)).str.slice(1)).to_series()
    # Whatever might be a formula; a plain signed number is none.
    odd = joined.str.contains(rf'{opening}(?:[=@]|[-+][0-9.]*[^0-9.\r\n{mark}])|"[\x00- ]*[-+]')
    odd = odd.fill_null(True)
    if origin.separator == ONE_COLUMN:
        odd |= text.str.contains('[,"]')
    odd.scatter([table.header_row or 0, *odd_rows], True)
    return pl.DataFrame({"text": text, "annotated": joined.set(odd, None)}).with_row_index("row")


def _written(cells: pl.DataFrame, separator: str, mark: str) -> pl.Series:
    text = pl.all().fill_null("")
    quoted = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    written = cells.select(
        pl.when(text.str.contains(rf'["\r\n{mark}]')).then(quoted).otherwise(text).name.keep()
    )
    return written.select(separator + pl.concat_str(pl.all(), separator=separator)).to_series()
