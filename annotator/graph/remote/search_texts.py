"""What to type into a search that forgives no slip, so that it finds the engine's variants."""

import re
from collections.abc import Sequence

from anyascii import anyascii

_LONGEST = 200  # Wikidata refuses searches of more than 300 characters
_PUNCTUATION = r"[\x00-\x26\x28-\x2f\x3a-\x40\x5b-\x60\x7b-\x9f“”„«»]|(?<!\w)'|'(?!\w)"
_LONGEST_MENDED = 20  # longer names have whole words left to search by
_MOST_VARIANTS = 4
_VOWELS = "aeiouy"
_STUTTER = r"([^\W\d])\1+"


def plain(text: str) -> str:
    """Lower-case words, which no search takes for an operator."""
    return " ".join(re.sub(_PUNCTUATION, " ", text[:_LONGEST].replace("’", "'")).lower().split())


def as_written(spellings: Sequence[str]) -> list[str]:
    return [" ".join(re.sub(r"[\x00-\x1f\\]", " ", spellings[0][:_LONGEST]).split())]


def given(spellings: Sequence[str]) -> list[str]:
    """The engine's likeliest variants. A search tells "&" from "and", which the engine does not."""
    texts = [as_written([spelling])[0] for spelling in spellings[:_MOST_VARIANTS]]
    return [*texts, texts[0].replace(" & ", " and ")]


def titles(spellings: Sequence[str]) -> list[str]:
    """For a search that tells upper from lower case."""
    texts = [*given(spellings), as_written(spellings)[0].replace(" and ", " & ")]
    return [cased for text in texts for cased in (text, text.capitalize(), text.title(), text.lower())]


def unstuttered(spellings: Sequence[str]) -> list[str]:
    """With the doubled letters undone: a key held down is a common slip."""
    text = as_written(spellings)[0]
    at_ends = re.sub(rf"{_STUTTER}\b", r"\1", re.sub(rf"\b{_STUTTER}", r"\1", text, flags=re.I))
    return [re.sub(r"([^\W\d])\1\1+", r"\1\1", text), at_ends, re.sub(_STUTTER, r"\1", text)]


def slips(spellings: Sequence[str]) -> list[str]:
    """One common slip away: a letter added, a double one made single, two swapped, or the wrong vowel."""
    text = as_written(spellings)[0]
    if not 4 <= len(text) <= _LONGEST_MENDED:
        return []
    cuts = [(text[:at], text[at], text[at + 1 :]) for at in range(len(text))]
    return [
        mended
        for head, letter, tail in cuts
        for mended in (
            head + tail,
            head + letter * 2 + tail,
            head + tail[:1] + letter + tail[1:],
            *(head + vowel + tail for vowel in _VOWELS if letter in _VOWELS),
        )
    ]


def beginnings(spellings: Sequence[str]) -> list[str]:
    """A prefix search finds a misspelt name if the text stops before the slip."""
    text = as_written(spellings)[0]
    return [text[:length].strip() for length in (len(text) * 3 // 4, len(text) // 2) if length >= 3]


def long_words(spellings: Sequence[str]) -> list[str]:
    """One slip leaves the other words whole."""
    return sorted((word for word in plain(spellings[0]).split() if len(word) >= 3), key=len, reverse=True)[:2]


def fragments(spellings: Sequence[str]) -> list[str]:
    """For a search within names: the long words, or both ends of a single one."""
    words = [max(word.split("'"), key=len) for word in long_words(spellings)]
    if len(words) == 1 and len(words[0]) >= 6:
        length = max(len(words[0]) // 2, 4)
        words = [words[0][:length], words[0][-length:]]
    return [word for word in words + [plain(anyascii(word)) for word in words] if len(word) >= 4]
