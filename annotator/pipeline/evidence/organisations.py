"""Organisations: legal forms in any script, and acronyms that the reference does not state."""

import re
import unicodedata
from functools import cache, lru_cache

import polars as pl
from anyascii import anyascii

from annotator.pipeline.evidence.kind import STATED, WRITTEN, Degree, Kind, Level, Verdict
from annotator.text.words import FUNCTION_WORDS

WITHOUT_LEGAL_FORM = Level(Degree.EQUIVALENT, "“{written}” is “{stated}”, but for the legal form.")
OTHER_LEGAL_FORM = Level(Degree.CLOSE, "“{written}” and “{stated}” have different legal forms.", -2)
ACRONYM = Level(Degree.CLOSE, "“{written}” spells the initials of “{stated}”.", -1)

ACRONYM_PATTERN = r"^(?:[A-Z]\.?){3,7}$"
# Forms that cleanco lacks, each with the others that mean the same. They need no space beside them.
_UNSPACED_FORMS = [
    "株式会社|(株)|주식회사|(주)",
    "有限会社|(有)|유한회사|(유)",
    "合同会社|(同)",
    "合資会社|(資)",
    "股份有限公司|有限责任公司|有限責任公司|有限公司|公司",
]
_UNSPACED = re.compile(
    "|".join(f"({re.escape(forms).replace(chr(92) + '|', '|')})" for forms in _UNSPACED_FORMS)
)
_LONG_FORMS = {"limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co"}
_MOST_WORDS = 4  # in a legal form
_LEAST_SHARE = 0.1  # of a reference's names have a legal form


@cache
def _legal_forms() -> set[str]:
    from cleanco.termdata import terms_by_country

    forms = {"".join(_words(term)) for terms in terms_by_country.values() for term in terms}
    return forms | {"ao", "pao", "coltd"}


def _words(text: str) -> list[str]:
    return [_LONG_FORMS.get(word, word) for word in re.findall(r"[a-z0-9]+", anyascii(text).lower())]


@lru_cache(maxsize=1 << 16)
def _parse(text: str) -> tuple[str, str]:
    """The name, and its legal form or ""."""
    text = unicodedata.normalize("NFKC", text)
    if found := _UNSPACED.search(text):
        return _UNSPACED.sub("", text).strip(), str(found.lastindex)
    words, forms = text.split(), _legal_forms()
    for count in range(min(len(words) - 1, _MOST_WORDS), 0, -1):
        if (form := "".join(_words(" ".join(words[-count:])))) in forms:
            return " ".join(words[:-count]).strip(" ,"), form
    if len(words) > 1 and words[0].isupper() and (form := "".join(_words(words[0]))) in forms:
        return " ".join(words[1:]), form
    return text, ""


def _compare(written: str, stated: str) -> Verdict | None:
    (name, form), (stated_name, stated_form) = _parse(written), _parse(stated)
    if not form and not stated_form:
        return None
    restated = unicodedata.normalize("NFKC", stated).replace(stated_name, name)
    if form and stated_form and form not in stated_form and stated_form not in form:
        return Verdict(OTHER_LEGAL_FORM, restated) if _words(name) == _words(stated_name) else None
    return Verdict(WITHOUT_LEGAL_FORM, restated) if _words(name) == _words(stated_name) else None


def bare_name(text: str) -> str:
    return _parse(text)[0]


def _holds(values: pl.Series) -> bool:
    return sum(bool(_parse(value)[1]) for value in values) > _LEAST_SHARE * len(values)


def without_legal_form(text: str) -> str:
    return _UNSPACED.sub("", text)


def _compare_acronym(written: str, stated: str) -> Verdict | None:
    name = re.sub(r" \(.*", "", stated)
    spelt = (
        "".join(word[0] for word in _words(each) if word not in left)
        for each in (name, bare_name(name))
        for left in (FUNCTION_WORDS, ())
    )
    return Verdict(ACRONYM, stated) if "".join(_words(written)) in spelt else None


ORGANISATIONS = Kind(_compare, WRITTEN != "", _holds, lambda text: [bare_name(text)])
ACRONYMS = Kind(_compare_acronym, WRITTEN.str.contains(ACRONYM_PATTERN) & STATED.str.contains(" .* "))
