"""Keeping text from being run as a formula when a spreadsheet opens a CSV file."""

import re

import polars as pl

_OPENING = r"^[\x00- ]*[-+=@]"
# Signed numbers are none, and nor are the ids of product pairs, such as -5#-6.
_HARMLESS = r"^[\x00- ]*[-+](?:[\d.,%\s]*|[\d.,]*\d[eE][-+]?\d+|\d+#-?\d+)$"
_opens, _is_harmless = re.compile(_OPENING).match, re.compile(_HARMLESS).match


def is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_OPENING) & ~text.str.contains(_HARMLESS)


def quote_frame(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe in front of each formula."""
    text = pl.col(pl.String)
    return frame.with_columns(pl.when(is_formula(text)).then(text.str.replace("^", "'")).otherwise(text))


def quote_cells(cells: list[str]) -> list[str]:
    """The same for a short list, where an expression would cost many times what the cells do."""
    # Only what sorts before the letters can be a formula, and comparing is quicker than matching.
    return [f"'{cell}" if cell < "A" and _opens(cell) and not _is_harmless(cell) else cell for cell in cells]
