"""Chinese, Japanese and Korean names by their own characters. In Latin letters, too many look alike."""

import re
import unicodedata
from functools import lru_cache

from anyascii import anyascii

from annotator.pipeline.evidence.kind import STATED, WRITTEN, Degree, Kind, Level, Verdict
from annotator.pipeline.evidence.organisations import without_legal_form
from annotator.text.keys import UNSPACED_SCRIPT

SAME_CHARACTERS = Level(Degree.EQUIVALENT, "“{written}” is “{stated}”, but for widths, spaces or kana.")
SAME_SOUND = Level(
    Degree.SLIP, "“{written}” and “{stated}” differ in a character that sounds the same.", -1.5
)
OTHER_CHARACTERS = Level(Degree.DIFFERENT, "“{stated}” has characters that “{written}” lacks.", -4)

_FULL_KANA = str.maketrans("ぁぃぅぇぉっゃゅょゎゕゖ", "あいうえおつやゆよわかけ")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


@lru_cache(maxsize=1 << 16)
def _characters(text: str) -> str:
    text = without_legal_form(unicodedata.normalize("NFKC", text)).lower()
    return re.sub(r"\W", "", text.translate(_HIRAGANA).translate(_FULL_KANA))


def _is_phonetic(text: str) -> bool:
    return all(each <= "ヿ" for each in text)


def _compare(written: str, stated: str) -> Verdict | None:
    one, other = _characters(written), _characters(stated)
    if one == other:
        return Verdict(SAME_CHARACTERS, stated)
    if other in one or one in other or _is_phonetic(one) != _is_phonetic(other):
        return None
    return Verdict(SAME_SOUND if anyascii(one) == anyascii(other) else OTHER_CHARACTERS)


SCRIPTS = Kind(_compare, WRITTEN.str.contains(UNSPACED_SCRIPT) & STATED.str.contains(UNSPACED_SCRIPT))
