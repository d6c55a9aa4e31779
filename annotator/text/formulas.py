"""Keeping text from being run as a formula when a spreadsheet opens a CSV file."""

import re

import polars as pl

# After a sign or @, a text is a formula only if it does something: "+33 1 99" and "-5 °C" do not.
_ACTIONS = (
    r"[^\W\d][\d.]{0,9}\(|[^\W\d][\w.][\d.]{0,9}\s+\(",  # a function; LibreOffice allows the space
    r"\||![\w'$]|'#",  # a program, or a cell of another file
    r"[-+@*/&]\$?[A-Z]{1,3}\$?\d+$|\d ?[+*^] ?\d",  # a result would show in place of the text
)
_ACTS = "|".join((r"^[\x00- ]*=", *_ACTIONS))
_STARTS = r"^[\x00- ]*[-+=@]"
_starts, _acts = re.compile(_STARTS).match, re.compile(_ACTS).search


def is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_STARTS) & text.str.contains(_ACTS)


def is_formula_text(text: str) -> bool:
    return bool(_starts(text) and _acts(text))


def quote_frame(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe in front of each formula."""
    text = pl.col(pl.String)
    return frame.with_columns(pl.when(is_formula(text)).then(text.str.replace("^", "'")).otherwise(text))


def unquoted(text: pl.Expr) -> pl.Expr:
    """Without the apostrophe that `quote_frame` gave it."""
    return pl.when(is_formula(bare := text.str.strip_prefix("'"))).then(bare).otherwise(text)


def quote_cells(cells: list[str]) -> list[str]:
    """The same for a short list, where an expression would cost many times what the cells do."""
    # Only what sorts before the letters can be a formula, and comparing is quicker than matching.
    return [f"'{cell}" if cell < "A" and is_formula_text(cell) else cell for cell in cells]
