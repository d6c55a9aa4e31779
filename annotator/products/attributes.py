"""What an offer's text says: its words, model numbers and quantities."""

import polars as pl

from annotator.text import units
from annotator.text.keys import clean, name_keys

_FOREIGN = {"mo": "mb", "go": "gb", "pouces": "inch", "zoll": "inch", "pulgadas": "inch"}


def _measures(kind: str, base: str, spellings: str) -> dict[str, tuple[str, float]]:
    sizes = {name: units.UNITS[_FOREIGN.get(name, name)] / units.UNITS[base] for name in spellings.split()}
    return {name: (kind, float(f"{size:.4g}")) for name, size in sizes.items()}


# The spellings that trained models read, each with its kind of quantity and its size in the base unit.
UNITS = {
    **_measures("bytes", "gb", "mb mo gb go tb"),
    **_measures("frequency", "mhz", "mhz ghz"),
    "rpm": ("rotation", 1),
    **_measures("length", "mm", "inch inches pouces zoll pulgadas mm cm ft"),
    **_measures("power", "w", "w watt watts"),
    **_measures("amount", "g", "g kg oz"),
    **_measures("amount", "ml", "ml l"),
    **dict.fromkeys(["pack", "pk", "pcs", "port", "ports", "core", "cores", "x"], ("count", 1)),
}
KINDS = sorted({kind for kind, _ in UNITS.values()})
FACTS = [*KINDS, "colour"]
COLOURS = "black white silver grey gray red blue green yellow pink purple orange brown gold beige"
SECOND_HAND = (
    r"\b(?:re-?(?:manufactured|furbished|furb|conditioned|certified|filled)|pre-?owned|second[ -]hand)\b"
)

_QUANTITY = rf"\b(\d{{1,6}}(?:[.,]\d{{1,2}})?)[ -]?({'|'.join(UNITS)})\b"
_LANGUAGE_TAG = r'"@[a-zA-Z]{2}(?:-[a-zA-Z]{2})?\b|"Null"'  # left by crawlers that store RDF literals
_NO_CODE = (  # counts such as 15-sheet, decimals and dates
    r"(?:^|\s)(?:[\d.]{1,4}-[a-z]{3,}|\d{1,3}\.\d+[a-z]*|\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4})(?:,|\s|$)"
)
_MOST_CODES = 8
_CHARACTERS_READ = 1500  # of each field; further on, shops describe themselves and other products


def plain(texts: pl.Series) -> pl.Series:
    """Cleaned, lower-case text with its punctuation."""
    texts = clean(texts.str.slice(0, 4 * _CHARACTERS_READ)).str.replace_all(_LANGUAGE_TAG, " ")
    return texts.str.slice(0, _CHARACTERS_READ).str.to_lowercase()


def model_numbers(texts: pl.Series) -> pl.Series:
    """Codes such as `KDL-52XBR6`, without their punctuation and separated by spaces."""
    code = pl.element().str.replace_all(r"[^a-z0-9]", "")
    return (
        texts.str.replace_all(_QUANTITY + r"(?:/s|\s|$)", " ")
        .str.extract_all(r"[a-z0-9]+(?:[-/.][a-z0-9]+)*")
        .list.eval(code.filter(code.str.contains(r"\d") & (code.str.len_bytes() >= 4)))
        .list.join(" ")
    )


def part_numbers(texts: pl.Series, titles: pl.Series) -> pl.Series:
    """Lists of the first `model_numbers` in plain texts, and of long words in capitals in their titles."""
    codes = model_numbers(
        texts.str.replace_all(_QUANTITY + r"(?:/s|\s|$)", " ").str.replace_all(_NO_CODE, " ")
    )
    shouted = titles.str.count_matches("[A-Z]") > titles.str.count_matches("[a-z]")
    capitals = titles.set(shouted, "").str.extract_all(r"\b[A-Z][A-Z\d-]{4,}\b").list.join(" ")
    codes = codes + " " + capitals.str.replace_all("-", "").str.to_lowercase()
    return codes.str.extract_all(r"\S{4,}").list.unique(maintain_order=True).list.head(_MOST_CODES)


def quantities(texts: pl.Series) -> pl.Series:
    """Words such as `bytes=2000`, in base units, so that 2 TB agrees with 2000GB."""
    parts = pl.element().str.extract_groups(_QUANTITY)
    number, unit = parts.struct[0].str.replace(",", ".").cast(pl.Float64, strict=False), parts.struct[1]
    kind = unit.replace_strict({name: kind for name, (kind, _) in UNITS.items()}, return_dtype=pl.String)
    size = unit.replace_strict({name: float(size) for name, (_, size) in UNITS.items()})
    binary = (kind == "bytes") & (number >= 1024) & (number % 1024 == 0)
    value = (number * size * pl.when(binary).then(1000 / 1024).otherwise(1)).round_sig_figs(3)
    return texts.str.extract_all(_QUANTITY).list.eval(kind + "=" + value.cast(pl.String)).list.join(" ")


def facts(titles: pl.Series) -> pl.DataFrame:
    """What each title says of each of `FACTS`."""
    measures, colours = quantities(titles), rf"\b(?:{COLOURS.replace(' ', '|')})\b"
    return pl.DataFrame(
        {kind: measures.str.extract_all(rf"{kind}=\S+").list.join(" ") for kind in KINDS}
        | {"colour": name_keys(titles).str.extract_all(colours).list.join(" ")}
    )


def attributes(offers: pl.DataFrame) -> pl.DataFrame:
    """For each offer, one text of space-separated terms for each way of comparing it."""
    title, brand = plain(offers["title"]), plain(offers["brand"])
    everything = title + " " + brand + " " + plain(offers["description"]) + " " + plain(offers["specs"])
    words = name_keys(title)
    return pl.DataFrame(
        {
            "title": words,
            "letters": words.str.replace_all(" ", ""),
            "pieces": words.str.extract_all(r"[a-z]+|\d+").list.join(" "),
            "numbers": words.str.extract_all(r"\d+").list.join(" "),
            "opening": words.str.extract(r"^((?:\w+ ?){0,6})"),
            "brand": name_keys(brand) + " " + words.str.extract(r"^(\w*)"),
            "codes": model_numbers(title),
            "text": name_keys(everything),
            "text_codes": model_numbers(everything),
            "text_quantities": quantities(everything),
            **facts(title).to_dict(),
        }
    )
