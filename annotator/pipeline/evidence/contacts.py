"""Phone numbers, postcodes, e-mail addresses and web addresses."""

import re

from annotator.pipeline.evidence.kind import STATED, WRITTEN, Degree, Kind, Level, Verdict, share_matching

SAME_PHONE = Level(Degree.SAME, "The phone number “{written}” is the same.")
SAME_POSTCODE = Level(Degree.SAME, "“{written}” is a longer or shorter form of “{stated}”.")
SAME_DISTRICT = Level(Degree.CLOSE, "“{written}” and “{stated}” are in the same postal district.")
SAME_ADDRESS = Level(Degree.SAME, "The address “{written}” is the same.")
SAME_SITE = Level(Degree.CLOSE, "“{written}” is on the same site as “{stated}”.")
SAME_MAILBOX = Level(Degree.CLOSE, "“{written}” is “{stated}” at another domain.")

_PHONE = r"^[-+0-9 ()./]{7,}(?:(?:x|ext)[. 0-9]+)?$"
_LOCAL_DIGITS = 7
_POSTCODE = (
    r"^(?:[A-Za-z]{1,2}-)?[0-9]{3,5}(?:[- ]?[0-9]{3,4})?$|^[A-Za-z]{1,2}[0-9][A-Za-z0-9]?(?: ?[0-9].{2})?$"
)


def _national_digits(phone: str) -> str:
    return re.sub(r"\D", "", re.sub(r"\(0\)|[xe].*|\.0$", "", phone)).lstrip("0")


def _compare_phones(written: str, stated: str) -> Verdict | None:
    """A country code or an area code only adds digits in front, so no country need be known."""
    short, long = sorted(map(_national_digits, (written, stated)), key=len)
    return Verdict(SAME_PHONE) if len(short) >= _LOCAL_DIGITS and long.endswith(short) else None


def _compare_postcodes(written: str, stated: str) -> Verdict | None:
    plain = (re.sub(r"^[A-Z]{1,2}-|\W", "", text.upper()).lstrip("0") for text in (written, stated))
    short, long = sorted(plain, key=len)
    if short == long or (short.isdigit() and long[:-4] == short):
        return Verdict(SAME_POSTCODE)
    return Verdict(SAME_DISTRICT) if not short.isdigit() and long[:-3] in (short, short[:-3]) else None


def _compare_online(written: str, stated: str) -> Verdict | None:
    one, other = (
        re.sub(r"^(?:mailto:|\w+://)?(?:www\d?\.)?|\+[^@/]*(?=@)|/+$", "", text.lower())
        for text in (written, stated)
    )
    if one == other:
        return Verdict(SAME_ADDRESS)
    separator, level = ("@", SAME_MAILBOX) if "@" in one else ("/", SAME_SITE)
    return Verdict(level) if one.split(separator)[0] == other.split(separator)[0] else None


# Values of one length are in one form, and so are compared well enough as text.
_REWRITTEN = WRITTEN.str.len_bytes() != STATED.str.len_bytes()
_ONLINE = r"^[^ ]+[a-zA-Z0-9]\.[a-zA-Z]{2,}[^ ]*$"
PHONES = Kind(
    _compare_phones,
    WRITTEN.str.contains(_PHONE) & _REWRITTEN,
    lambda values: share_matching(values, _PHONE) > 0.5,
)
POSTCODES = Kind(
    _compare_postcodes,
    WRITTEN.str.contains(_POSTCODE) & (_REWRITTEN | WRITTEN.str.contains("^[A-Za-z]")),
    lambda values: share_matching(values, _POSTCODE) > 0.7,
)
ONLINE = Kind(
    _compare_online, WRITTEN.str.contains(_ONLINE), lambda values: share_matching(values, _ONLINE) > 0.5
)
