"""Scientific names: taxa with authorities and qualifiers, Greek letters, and genes that became dates."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import polars as pl
from anyascii import anyascii
from rapidfuzz.distance import OSA

from annotator.pipeline.evidence.kind import (
    RULES_OUT,
    STATED,
    WRITTEN,
    Degree,
    Kind,
    Level,
    Verdict,
    share_matching,
)

SAME_TAXON = Level(Degree.EQUIVALENT, "“{written}” is “{stated}”, but for authorities, ranks or marks.")
COMPARED_TAXON = Level(Degree.CLOSE, "“{written}” is a tentative “{stated}”.", -1)
OTHER_RANK = Level(Degree.PARTLY, "“{written}” does not name the species “{stated}”.", RULES_OUT)
OTHER_SPECIES = Level(Degree.PARTLY, "“{written}” and “{stated}” are different species.", RULES_OUT)
OTHER_GENUS = Level(Degree.ALIKE, "“{stated}” may be “{written}” in another genus.", 4)
SAME_LETTERS = Level(Degree.ALIKE, "“{written}” and “{stated}” have the same Greek letters.")
OTHER_LETTER = Level(Degree.DIFFERENT, "“{written}” and “{stated}” have different Greek letters.", RULES_OUT)
GENE_AS_DATE = Level(Degree.EQUIVALENT, "“{written}” is what a spreadsheet makes of “{stated}”.")

_UNLIKE = 0.5  # epithets that share less are no spellings of each other
_UNDETERMINED = {"sp", "spp", "spec", "indet", "aff", "nr"}
_MARKS = {"cf", "x", "subsp", "ssp", "var", "subvar", "f", "forma", "agg", "s", "l", "str", "lat"}
_IN_AUTHORITIES = {"ex", "et", "al", "de", "van", "von", "der", "den", "in", "and", "du", "la", "fil"}
_BINOMIAL = r"^[A-Z][a-z]+ (?:[x×] ?)?[a-z]{2,}(?:a|us|um|is|ae|i|ns|x|es|or|er)(?: |$)"


class _Taxon(NamedTuple):
    genus: str
    epithets: tuple[str, ...]
    qualifiers: frozenset[str]


@lru_cache(maxsize=1 << 16)
def _parse(text: str) -> _Taxon:
    text = anyascii(re.sub(r"\([^()]*\)", " ", text.replace("×", " ")))
    words = re.findall(r"[A-Za-z][-A-Za-z']*", text.capitalize() if text.isupper() else text)
    qualifiers = frozenset(word for word in words if word in _UNDETERMINED or word in _MARKS)
    genus, *others = [word for word in words if word not in qualifiers] or [""]
    epithets = tuple(word for word in others if word.islower() and word not in _IN_AUTHORITIES)
    return _Taxon(genus.lower(), () if qualifiers & _UNDETERMINED else epithets, qualifiers)


def _stems(taxon: _Taxon) -> list[str]:
    """An epithet takes the gender of its genus."""
    return [re.sub(r"(?:us|um|is|a|e)$", "", epithet) for epithet in taxon.epithets]


def _compare_taxa(written: str, stated: str) -> Verdict | None:
    one, other = _parse(written), _parse(stated)
    if one.genus != other.genus:
        moved = one.epithets and _stems(one) == _stems(other) and len(one.genus) > 2
        return Verdict(OTHER_GENUS) if moved else None
    if _stems(one) == _stems(other) and (one.epithets or one.qualifiers):
        return Verdict(COMPARED_TAXON if "cf" in one.qualifiers else SAME_TAXON, stated)
    if not one.epithets or not other.epithets:
        return Verdict(OTHER_RANK) if one.epithets or other.epithets else None
    likeness = max(OSA.normalized_similarity(*pair) for pair in product(_stems(one), _stems(other)))
    return Verdict(OTHER_SPECIES) if likeness < _UNLIKE else None


def _taxon_spellings(text: str) -> Iterator[str]:
    taxon = _parse(text)
    yield " ".join([taxon.genus, *taxon.epithets])


_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξοπρστυφχψω"
}
_GREEK_WORDS = re.compile(rf"(?<![a-z])(?:{'|'.join(name for name in _GREEK.values() if len(name) > 3)})")
_BY_LATIN = {"a": "alpha", "b": "beta", "ß": "beta", "g": "gamma"}
_HAS_GREEK = r"(?:^|[^α-ωά-ώΑ-Ω])[α-ω](?:[^α-ωά-ώ]|$)|^[abßg]-|(?i-u:alpha|beta|gamma|delta|kappa|omega)"


@lru_cache(maxsize=1 << 16)
def _spelt_out(text: str) -> str:
    text = re.sub(r"^[abßg](?=-)", lambda found: _BY_LATIN[found[0]], text.lower())
    return " ".join("".join(f" {_GREEK[each]} " if each in _GREEK else each for each in text).split())


def _compare_letters(written: str, stated: str) -> Verdict | None:
    restated = _spelt_out(written)
    own, others = (set(_GREEK_WORDS.findall(text)) for text in (restated, _spelt_out(stated)))
    if own - others and others - own:
        return Verdict(OTHER_LETTER)
    if re.sub(r"\W", "", restated) == re.sub(r"\W", "", _spelt_out(stated)):
        return Verdict(SAME_LETTERS, stated)
    return Verdict(SAME_LETTERS, restated) if own == others and restated != written.lower() else None


_GENE_MONTHS = {
    "mar": "march marc mar",
    "sep": "sept sep",
    "oct": "oct",
    "dec": "dec",
    "feb": "feb",
    "nov": "nov",
}
_AS_DATE = r"^(?:[0-9]{1,2}-[A-Za-z]{3}|[A-Za-z]{3}-[0-9]{1,2})$"


def _gene_symbols(text: str) -> list[str]:
    number, month = sorted(text.lower().split("-")) if re.match(_AS_DATE, text) else ("", "")
    return [f"{stem}{int(number)}" for stem in _GENE_MONTHS.get(month, "").split()]


def _compare_genes(written: str, stated: str) -> Verdict | None:
    return Verdict(GENE_AS_DATE, stated) if stated.lower() in _gene_symbols(written) else None


def _holds_taxa(values: pl.Series) -> bool:
    return share_matching(values, _BINOMIAL) > 0.4


TAXA = Kind(_compare_taxa, WRITTEN != "", _holds_taxa, _taxon_spellings)
GREEK_LETTERS = Kind(
    _compare_letters,
    WRITTEN.str.contains(_HAS_GREEK) & STATED.str.contains(_HAS_GREEK),
    spellings=lambda text: [_spelt_out(text)],
)
GENES = Kind(_compare_genes, WRITTEN.str.contains(_AS_DATE), spellings=_gene_symbols)
