"""Names reduced to keys, so that spellings which differ only in form compare equal."""

import html

import polars as pl
from anyascii import anyascii

UNSPACED_SCRIPT = "[ぁ-ヿ㐀-鿿가-힣ｦ-ﾟ]"  # kana, Han and Hangul, in which no space need part two names
_NOT_ASCII = r"[^\x00-\x7f]"
# A UTF-8 lead byte and a continuation byte, as they look after being read as Windows-1252.
_MOJIBAKE = r"[Â-ßà-ï][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_FOOTNOTE = r"\[(?:[^\[\]]{0,12}\d|[a-z]|citation needed)\]|[*†‡]+$"


class _Transliterations(dict[int, str]):
    """A table for `str.translate`, which is faster than anyascii's own loop."""

    def __missing__(self, code: int) -> str:
        self[code] = anyascii(chr(code))
        return self[code]


_TO_ASCII = _Transliterations()


def mended(texts: pl.Series) -> pl.Series:
    """Without mojibake and HTML's character references."""
    broken = texts.str.contains(_MOJIBAKE + r"|&#?[a-zA-Z0-9]+;").arg_true()
    if not len(broken):
        return texts
    import ftfy  # slow to import, and most tables do not need it

    return texts.clone().scatter(broken, [ftfy.fix_encoding(html.unescape(t)) for t in texts.gather(broken)])


def clean(texts: pl.Series) -> pl.Series:
    """Undo mojibake, HTML and footnote marks, and tidy the spacing. Letter case and accents stay."""
    return (
        mended(texts)
        .str.normalize("NFC")
        .str.replace_all(r"</?[a-zA-Z][^<>]*>|" + _FOOTNOTE, " ")
        .str.replace_all(r"[\s\p{Cc}\p{Cf}]{2,}|[[\s\p{Cc}]--[ ]]", " ")
        .str.strip_chars()
    )


def name_keys(texts: pl.Series) -> pl.Series:
    """Lower-case ASCII words with single spaces between them."""
    if texts.is_empty():
        return texts.cast(pl.String)
    foreign = texts.str.contains(_NOT_ASCII).arg_true()
    if len(foreign):
        texts = texts.clone().scatter(
            foreign, [text.translate(_TO_ASCII) for text in texts.gather(foreign).to_list()]
        )
    keys = (
        pl.first()
        .str.to_lowercase()
        .str.replace_many(["'", "`", "&", "+"], ["", "", " and ", " plus "])
        .str.replace_all(r"[^a-z0-9]{2,}|[^a-z0-9 ]", " ")
        .str.strip_chars()
    )
    return texts.to_frame().select(keys).to_series()


def singular(texts: pl.Series) -> pl.Series:
    """Keys of headers and of class and property labels: in the singular, without filler words."""
    words = pl.first().str.replace_all(r"(?-u:\b)(?:of|the|in|by|has|is|name|and) | name$", "")
    words = words.str.replace_all(r"(?-u)(\w{3})ies\b", "${1}y")
    words = words.str.replace_all(r"(?-u)(\w\w[a-rt-z0-9])s\b", "$1")
    return name_keys(texts).to_frame().select(words).to_series()
