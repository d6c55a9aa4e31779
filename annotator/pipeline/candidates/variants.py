"""The ways to read a mention as a name: whole, without its brackets, turned round, or in parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl

from annotator.arrays import Hashes, Ints, distinct, members, offsets_of, pack, spread, sums, unpack
from annotator.graph.index import Index
from annotator.graph.vocabulary import PLAIN
from annotator.pipeline.batch import Batch
from annotator.pipeline.settings import SETTINGS
from annotator.text.hashing import Letters
from annotator.text.keys import UNSPACED_SCRIPT, name_keys
from annotator.text.names import Form
from annotator.text.words import LEGAL_FORM, ROMAN, singular_words


class VariantKind(IntEnum):
    WHOLE = 0
    BARE = 1  # without brackets
    TURNED = 2  # "Curie, Marie"
    HEAD = 3  # the first of several parts
    PART = 4  # a later part, or what brackets hold
    TRIMMED = 5  # without some words at the start or end
    INITIAL = 6  # "Ca. glauca" and "J. R. Smith" as the index files them
    COMPLETED = 7  # with a word that the column leaves out, or after the cell before it
    ARTICLE = 8  # with "the" added or taken away
    GENUS = 9  # "Carex sp."
    EQUIVALENT = 10  # in the singular, with other numerals, or without a legal form
    REMEMBERED = 11  # the label of the entity for which a model saw the text confirmed
    RESTATED = 12  # in other words that mean the same, by its kind of value


WHOLE_KINDS = [VariantKind.WHOLE, VariantKind.REMEMBERED, VariantKind.RESTATED]  # they stand for all the cell
_SHORT_TABLE = 200
_BRACKETS = r"\s*[(\[][^()\[\]]*(?:[)\]]|$)"
_SEPARATOR = r'[,;/|()\[\]"“”]|: |\s[-–—]\s|(?:^|[ -])(?:or|aka|a\.k\.a\.)\s'
_PERHAPS_MARKED = r'[,;:/|()\[\]"“”–—]|\s-|(?:or|aka|a\.)\s'
_FIELD_NAME = r"(?-u:\b)[a-z]+:([\pL])"
# "Quercus robur L."
_WITH_AUTHORITY = r"^([A-Z][a-zë]+ [a-zë]{4,})(?: \(|(?: \p{Lu}[^ .,0-9]*)+(?:\.|,? [0-9]{4}))"
# "Beta vulgaris L. subsp. maritima (L.) Arcang."
_BELOW_SPECIES = r"^([A-Z][a-zë]+ [a-zë]{3,}).*? (?:ssp|(subsp|var|subvar|f|forma))\.? ([a-zë]{3,}).*$"
_RANKS = "ssp|subsp|var|subvar|f|forma"
_LOST_LETTER = r"[?\x{FFFD}]"
_NUMERALS = {f" {one} ": f" {other} " for pair in ROMAN.items() for one, other in (pair, pair[::-1])}


@dataclass(frozen=True, eq=False)
class Variants:
    """The first variants are the whole mentions, in order."""

    mention: Ints
    kind: Ints
    key: pl.Series
    length: Ints
    hash: Hashes
    signature: Hashes

    @classmethod
    def of(cls, mention: Ints, kind: Ints, key: pl.Series) -> "Variants":
        letters = Letters.of(key)
        squeezed = letters.squeezed()
        return cls(mention, kind, key, letters.lengths, squeezed.hashes(), squeezed.signatures())

    def __len__(self) -> int:
        return len(self.mention)

    def __add__(self, other: "Variants") -> "Variants":
        arrays = {
            name: np.concatenate([a, vars(other)[name]]) for name, a in vars(self).items() if name != "key"
        }
        return Variants(key=pl.concat([self.key, other.key], rechunk=True), **arrays)

    def main_ones(self, mentions: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `mentions` and one of its variants that is likely to be the name."""
        main = np.flatnonzero(self.kind <= VariantKind.HEAD)
        main = main[np.argsort(self.mention[main], kind="stable")]
        owner, places = members(offsets_of(self.mention[main], len(self)), mentions)
        return owner, main[places]


def mention_variants(texts: pl.Series, batch: Batch | None = None) -> Variants:
    """All but the trimmed ones. With the mentions' batch, neighbouring cells are read together too."""
    mentions = pl.DataFrame({"text": texts, "key": name_keys(texts)}).with_row_index("mention")
    others = pl.concat(_rewritten(mentions))
    others = pl.concat(
        [
            mentions.select("mention", _kind(VariantKind.WHOLE), "key"),
            others.select("mention", "kind", key=name_keys(others["text"])).filter(pl.col("key") != ""),
        ]
    )
    main = others.filter(pl.col("kind") <= VariantKind.HEAD, pl.col("key") != "")
    key = pl.col("key")
    article = pl.when(key.str.starts_with("the ")).then(key.str.slice(4)).otherwise("the " + key)
    articles = main.select("mention", _kind(VariantKind.ARTICLE), article.alias("key"))
    joined = [_joined(batch, mentions["key"])] if batch else []
    found = pl.concat([others, articles, *_equivalents(main), *joined])
    found = found.unique(["mention", "key"], keep="first", maintain_order=True)
    return Variants.of(found["mention"].to_numpy().astype(np.int64), found["kind"].to_numpy(), found["key"])


def written_variants(texts: pl.Series) -> list[list[str]]:
    """Each text, then the names that it may stand for with their case and accents, for a remote search."""
    found = [[text] for text in texts]
    rewritten = pl.concat(_rewritten(pl.DataFrame({"text": texts}).with_row_index("mention")))
    for mention, text in (
        rewritten.filter(pl.col("kind") != VariantKind.INITIAL).select("mention", "text").rows()
    ):
        if (text := " ".join(text.split())) and text not in found[mention]:
            found[mention].append(text)
    return found


def _equivalents(main: pl.DataFrame) -> Iterator[pl.DataFrame]:
    key = pl.col("key")
    plural = main.filter(key.str.ends_with("s"))
    numbered = main.filter(key.str.contains(r" (?:[ivx]+|[0-9][0-9]?)(?: |$)"))
    companies = main.filter(key.str.contains(f" {LEGAL_FORM}$"))
    for variants in (
        plural.with_columns(key=singular_words(plural["key"])),
        numbered.with_columns((key + " ").str.replace_many(_NUMERALS).str.strip_chars()),
        companies.with_columns(key.str.replace(f"(?: {LEGAL_FORM})+$", "")),
    ):
        yield variants.select("mention", _kind(VariantKind.EQUIVALENT), key)


def _kind(kind: VariantKind) -> pl.Expr:
    return pl.lit(int(kind), pl.UInt8).alias("kind")


def _joined(batch: Batch, keys: pl.Series) -> pl.DataFrame:
    """Single words with the cell before them, for tables too short or remote for `join_split_names`."""
    columns, mentions = batch.columns, batch.mentions
    single = keys.str.contains("^[^ ]+$").to_numpy()
    worded = sums(mentions.column, single, len(columns)) > 0.6 * np.bincount(
        mentions.column, minlength=len(columns)
    )
    second = np.flatnonzero(
        worded
        & (columns.height <= _SHORT_TABLE)
        & np.roll(worded, 1)
        & (columns.position > 0)
        & ~columns.hidden
    )
    place, cell = columns.cells(second)
    pairs = pack(batch.cells.mention[cell], batch.cells.mention[batch.beside(cell, second[place] - 1)])
    mention, before = unpack(distinct(pairs))
    frame = pl.DataFrame(
        {"mention": mention.astype(np.uint32), "before": keys.gather(before), "key": keys.gather(mention)}
    )
    filled = frame.filter(pl.col("before") != "", pl.col("key") != "")
    return filled.select("mention", _kind(VariantKind.COMPLETED), key=pl.col("before") + " " + pl.col("key"))


def _rewritten(mentions: pl.DataFrame) -> Iterator[pl.DataFrame]:
    text = pl.col("text")
    # Most cells are plain words, which none of the patterns below can match.
    mentions = mentions.filter(text.str.contains(f"[^A-Za-z ]| (?:or|aka|spp?|spec|indet|{_RANKS})(?: |$)"))
    yield mentions.select("mention", _kind(VariantKind.BARE), text).clear()
    if len(unspaced := mentions.filter(text.str.contains(UNSPACED_SCRIPT))):  # any character may end a name
        yield unspaced.select(
            "mention",
            _kind(VariantKind.BARE),
            text.str.normalize("NFKC").str.replace_all(UNSPACED_SCRIPT, "$0 "),
        )
    # Compiling these patterns takes longer than matching a small table, so a plain test goes first.
    marked = mentions.filter(text.str.contains(_PERHAPS_MARKED))
    if len(marked):
        marked = marked.filter(text.str.contains(f"{_SEPARATOR}|{_FIELD_NAME}"))
        bare = marked.with_columns(text.str.replace_all(_BRACKETS, "").str.replace_all(_FIELD_NAME, "$1"))
        yield bare.select("mention", _kind(VariantKind.BARE), text)
    # A letter lost to a wrong encoding was most often an accented e; any other is then one edit away.
    if len(lost := mentions.filter(text.str.contains(_LOST_LETTER))):
        lost = lost.filter(text.str.contains(rf"{_LOST_LETTER}\pL"))
        yield lost.select("mention", _kind(VariantKind.BARE), text.str.replace_all(_LOST_LETTER, "e"))
    if len(taxa := mentions.filter(text.str.contains(r"^[^ a-z][^ A-Z]+ [^ A-Z0-9(]{2}"))):
        yield from _of_taxa(taxa)
    if len(marked):
        yield from _in_parts(marked, bare)
    if len(dotted := mentions.filter(text.str.contains(r"^[^ .]{1,4}\."))):
        initial = r"^(\p{Lu})[^ .0-9]{0,3}\. ?(?:[^ .a-z0-9]\. ?)*([^ .0-9]{2}\pL+)$"
        yield dotted.filter(text.str.contains(initial)).select(
            "mention", _kind(VariantKind.INITIAL), text.str.replace(initial, "$1 $2")
        )


def _of_taxa(mentions: pl.DataFrame) -> Iterator[pl.DataFrame]:
    text = pl.col("text")
    if len(long := mentions.filter(text.str.contains(" .* "))):
        binomial = long.filter(text.str.contains(_WITH_AUTHORITY), ~text.str.contains(_BELOW_SPECIES))
        yield binomial.select("mention", _kind(VariantKind.BARE), text.str.extract(_WITH_AUTHORITY))
        below = long.filter(text.str.contains(_BELOW_SPECIES)).with_columns(
            text.str.replace(r" ssp(?-u:\b)", " subsp")
        )
        for form in ("$1 $2 $3", "$1 $3"):
            yield below.select("mention", _kind(VariantKind.BARE), text.str.replace(_BELOW_SPECIES, form))
    genus = text.str.extract(r"^([A-Z][a-zë]+) (?:spp?|spec|indet)(?-u:\b)")
    yield mentions.select("mention", _kind(VariantKind.GENUS), genus).drop_nulls()


def _in_parts(marked: pl.DataFrame, bare: pl.DataFrame) -> Iterator[pl.DataFrame]:
    text = pl.col("text")
    turned = text.str.replace(r"^([^,]+),([^,]+)(?:,.*)?$", "$2 $1")
    yield bare.filter(text.str.contains(",", literal=True)).select(
        "mention", _kind(VariantKind.TURNED), turned
    )
    parts = text.str.replace_all(_SEPARATOR, "\n").str.extract_all(r"[^\n]*\w[^\n]*")
    parted = marked.with_columns(parts)
    yield parted.select("mention", _kind(VariantKind.HEAD), text.list.first()).drop_nulls()
    later = parted.select("mention", _kind(VariantKind.PART), text.list.slice(1, SETTINGS.most_parts))
    yield later.explode("text").drop_nulls()
    # "Changi, East Region, Singapore" may be filed under its first and last parts.
    outer = text.list.first() + " " + text.list.last()
    yield parted.filter(text.list.len() > 2).select("mention", _kind(VariantKind.HEAD), outer)


def trimmed_variants(variants: Variants, which: Ints, index: Index) -> Variants:
    """The index's names that are runs of these variants' words, whatever the spaces between those."""
    letters = Letters.of(variants.key.gather(which))
    owner, starts, ends = letters.word_spans()
    offsets = offsets_of(owner, len(letters))
    left = offsets[owner + 1] - np.arange(len(owner))
    first, last = spread(np.arange(len(owner)), np.minimum(left, SETTINGS.longest_span))
    cut = np.diff(offsets)[owner[first]] - (last - first + 1)
    kept = (cut > 0) & ((cut <= SETTINGS.most_trimmed) | (index.vocabulary == PLAIN))
    first, last = first[kept], last[kept]
    hashes = letters.squeezed_spans(starts[first], ends[last])
    span, name = index.names.probes.find(hashes, 8)
    keys = index.names.key.take(name)
    real = np.flatnonzero(Letters.of(keys).squeezed().hashes() == hashes[span])
    real = real[index.names.postings.form[index.names.postings.offsets[name[real]]] != Form.INITIAL]
    # A name within a longer one that the text holds too is not what the text says.
    real = real[np.lexsort((-last[span[real]], first[span[real]]))]
    reach = last[span[real]]
    real = real[reach > np.append(-1, np.maximum.accumulate(reach))[:-1]]
    source = which[owner[first[span[real]]]]
    once = np.sort(np.unique(pack(variants.mention[source], hashes[span[real]] >> 32), return_index=True)[1])
    source, mention = source[once], variants.mention[source[once]]
    # Where spaces had to be put in, a name within the text is a part of it, and no run of its words.
    kind = np.where(variants.length[source] > variants.length[mention], VariantKind.PART, VariantKind.TRIMMED)
    return Variants.of(mention, kind.astype(np.uint8), keys.gather(real[once]))
