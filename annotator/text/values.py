"""What a text is when it is no name: a mark for a missing value, a code or prose."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

_UNKNOWN_THING = "genus|species|family|order|taxon|sp|name|author|date|year|place|location|country|value"
MISSING = (
    r"^(?:[-–—−?._/`\x22〃 ]*|NA|na|NaN|nan|NaT|<NA>|\\N|null|NULL|nil|None|none|NONE|#[A-Z/0]+[!?]|#NV"
    r"|\(?(?i-u:#?n/a|n\.a\.?|n\.d\.|k\.a\.|tb[ad]|no data|missing value|undefined|unspecified"
    r"|not (?:available|applicable|known|specified|recorded)"
    rf"|(?:unknown|unidentified)(?: (?:{_UNKNOWN_THING}))?"
    r")\.?\)?|missing|\((?:blank|empty|null|none)\))$"
)
_CODES = (
    r"(?:https?|ftp)://[^ ]+|www\.[^ ]+|[^ @]+@[^ @]+\.[a-z]+",  # addresses
    r"[^ ]+\.(?i-u:jpe?g|png|gif|svg|pdf|tiff?)|(?:doi:)?10\.[0-9]{4,}/[^ ]+",
    r"0[0-9]+|[0-9]{16,}|[0-9a-f]{8}-[-0-9a-f]{27}|[0-9a-f]{24,}",
    # Phone numbers, ISBNs and times.
    r"(?:\+[0-9]|\([0-9]{2,5}\))[-0-9 ()./]{7,}|[0-9]+(?:[-/:][0-9]+)+(?:[xX]|\.[0-9]+)?",
    r"0[0-9]+(?: [0-9]+)+",
    r"[A-Z]{1,5}[-_]?(?:0[0-9]{2,}|[0-9]{4,})(?:[-_][A-Z0-9]+)*|[A-Za-z]*[0-9]+(?:_[A-Za-z0-9]+)+",
    r"(?i-u:yes|no|true|false|y|n)|[✓✔✗✘]",
    r"\(?-?[0-9]{1,3}\.[0-9]+[,; ] ?-?[0-9]{1,3}\.[0-9]+\)?",  # coordinates
    r"[0-9.]+ ?°[0-9 .′″'\x22]*[NSEW](?:[ ,;/].*)?|(?i-u:point) ?\(.*\)",
)
_PROSE_WORDS = 20
_WIDE, _NARROW = "０１２３４５６７８９．，－／％", "0123456789.,-/%"


def plain_digits(texts: pl.Series) -> pl.Series:
    """Full-width digits, as East Asian keyboards type them, in ASCII."""
    return texts.str.replace_many(list(_WIDE), list(_NARROW))


def is_missing(texts: pl.Series) -> NDArray[np.bool_]:
    return texts.str.contains(MISSING).to_numpy()


def is_code(texts: pl.Series) -> NDArray[np.bool_]:
    return texts.str.contains(f"^(?:{'|'.join(_CODES)})$").to_numpy()


def is_prose(texts: pl.Series) -> NDArray[np.bool_]:
    """Longer than nearly any title, or a sentence: it ends in a stop and has a run of lower-case words."""
    prose = np.zeros(len(texts), np.bool_)
    if len(at := np.flatnonzero(texts.str.len_bytes().to_numpy() > 30)):
        long = texts.gather(at).str
        sentence = long.contains(r"(?: [a-z]+,?){4}.*[.!…]$")
        prose[at] = (sentence | (long.count_matches(" ", literal=True) >= _PROSE_WORDS)).to_numpy()
    return prose
