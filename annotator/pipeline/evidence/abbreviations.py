"""Names whose words are cut short, as in "Ann. Appl. Biol."."""

import re
from functools import lru_cache

from anyascii import anyascii

from annotator.pipeline.evidence.kind import STATED, WRITTEN, Degree, Kind, Level, Verdict
from annotator.text.words import FUNCTION_WORDS

_SENTENCE = "Each word of “{written}” abbreviates one of “{stated}”."
DOTTED = Level(Degree.EQUIVALENT, _SENTENCE, -0.3)
# Without stops, "San Jose" would be short for "Santa Josefina".
UNDOTTED = Level(Degree.EQUIVALENT, _SENTENCE, -0.3, least_share=0.25)

MAIN_TITLE = Level(Degree.CLOSE, "“{written}” abbreviates the beginning of “{stated}”.", -2, least_share=0.02)

SUBTITLE = r" ?[:=(;]| - |[.,] "
LEFT_OUT = [*FUNCTION_WORDS, "a", "d", "l", "e", "i"]


@lru_cache(maxsize=1 << 16)
def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z0-9]+", anyascii(text).lower().replace("'s", "s")))


def _shortens(short: str, word: str) -> bool:
    """By its beginning, or by leaving out letters before the last one, as in "Natl"."""
    if not (short + word).isalpha():  # M3 is no M13
        return word == short
    if word.startswith(short):
        return True
    letters = iter(word)
    return short[0] == word[0] and short[-1] == word[-1] and all(letter in letters for letter in short)


def _abbreviates(shorts: tuple[str, ...], words: tuple[str, ...]) -> bool:
    if not shorts or not words:
        return not shorts and all(word in LEFT_OUT for word in words)
    if _shortens(shorts[0], words[0]) and _abbreviates(shorts[1:], words[1:]):
        return True
    return words[0] in LEFT_OUT and _abbreviates(shorts, words[1:])


def _compare(written: str, stated: str) -> Verdict | None:
    shorts, words = _words(written), _words(stated)
    if len(shorts) < 2 and "." not in written:
        return None
    if _abbreviates(shorts, words):
        dotted = {word.lower() for word in re.findall(r"(\w+)\.", anyascii(written))}
        dotted |= {short for short in shorts if not re.search("[aeiouy]", short)}  # no word of its own
        is_plain = set(shorts) <= {*words, *dotted} and max(map(len, shorts), default=0) > 2
        if len(shorts) == 1 and not words[-1].startswith(shorts[0]):
            return None  # many words hold a few such letters
        return Verdict(DOTTED if is_plain else UNDOTTED, stated) if not set(shorts) <= set(words) else None
    for end in re.finditer(SUBTITLE, stated):
        title = _words(stated[: end.start()])
        if not set(shorts) <= set(title) and _abbreviates(shorts, title):
            return Verdict(MAIN_TITLE, stated)
    return None


_BEGINS_ALIKE = STATED.str.to_lowercase().str.contains(WRITTEN.str.head(1).str.to_lowercase(), literal=True)
_HAS_STOP = WRITTEN.str.contains(".", literal=True)
ABBREVIATIONS = (
    Kind(_compare, _HAS_STOP),
    Kind(_compare, ~_HAS_STOP & WRITTEN.str.contains(" ", literal=True) & _BEGINS_ALIKE, is_of_columns=True),
)
