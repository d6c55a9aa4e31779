"""Headers as plain words, and the units they name."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotator.text.keys import clean
from annotator.text.units import UNITS, unit_factors

_PLACEHOLDER = r"^(?:(?:col|column|unnamed|field|var|v|x) ?[0-9]+|[0-9]{1,3}|unnamed)$"
_BRACKETED = r"[(\[](?:in )?([^()\[\]]*)[)\]]"
# Without brackets or "in", these are more often ordinary words: "born in", "temp min", "birth day".
_WORDS = {"in", "ins", "min", "day", "s", "t", "h", "l", "w", "ms", "mile", "foot", "yard", "cc", "sec"}
_TRAILING = {unit: factor for unit, factor in UNITS.items() if unit not in _WORDS}


def read_headers(headers: pl.Series) -> tuple[pl.Series, NDArray[np.float64]]:
    """Each header in lower-case words, and the factor to SI of its unit (NaN if it names none)."""
    written = clean(headers)
    bracketed = unit_factors(written.str.extract(_BRACKETED))
    words = (
        pl.first()
        .str.replace_all(r"\(s\)|\.[0-9]$", "")
        .str.replace_all(r"([a-z])([A-Z])|([A-Z])([A-Z][a-z]{2})", "$1$3 $2$4")
        .str.to_lowercase()
        .str.replace(r"^#$", "no")
        .str.replace_all(r"[[:punct:] –—’°]+", " ")
        .str.strip_chars()
        .str.replace(_PLACEHOLDER, "")
    )
    bracketed = bracketed.set(written.str.contains(r"[a-zA-Z]\(s\)"), None)
    plain = written.str.replace(_BRACKETED, "").zip_with(bracketed.is_not_null(), written)
    plain = plain.to_frame().select(words).to_series()
    tail = r" (?:in )?((?:sq |square )?[^ ]+)$"
    trailing = plain.str.extract(tail).replace_strict(_TRAILING, default=None, return_dtype=pl.Float64)
    plain = plain.str.replace(tail, "").zip_with(trailing.is_not_null(), plain)
    return plain, bracketed.fill_null(trailing).to_numpy()
