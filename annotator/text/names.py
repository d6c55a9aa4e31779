"""The other forms that a name takes in tables."""

from enum import IntEnum

import polars as pl

from annotator.text.keys import name_keys


class Form(IntEnum):
    """How a name in the index relates to its entity, most direct first."""

    LABEL = 0
    BASE = 1  # the label without its qualifier
    ALIAS = 2  # also redirects and labels in other languages
    LISTED = 3  # the title of a disambiguation page that lists the entity
    INITIAL = 4  # "M. Curie", "Q. robur"
    ACRONYM = 5
    RELATED = 6  # a broad, narrow or related synonym
    FORMER = 7  # a name of an obsolete term that the entity replaces


MADE_FORMS = [Form.BASE, Form.INITIAL, Form.ACRONYM]  # not in the graph, but made from the label
_QUALIFIED = r"^(?<base>.+?)(?: \((?<bracket>[^()]+)\)|, (?<tail>.+))$"


def split_qualifier(labels: pl.Series) -> tuple[pl.Series, pl.Series]:
    """'Mercury (planet)' and 'Paris, Texas' as base and qualifier, which is null where there is none."""
    parts = labels.str.extract_groups(_QUALIFIED).struct.unnest()
    return parts["base"].fill_null(labels), parts["bracket"].fill_null(parts["tail"])


def with_initial(keys: pl.Series) -> pl.Series:
    """The first letter and the last word of a name of two to five words; else null."""
    words = keys.str.extract_groups(r"^([a-z])\S*(?: \S+){0,3} ([a-z]\S*)$").struct.unnest()
    return words["1"] + " " + words["2"]


def acronyms(bases: pl.Series) -> pl.Series:
    """The keys of the first letters of two to six capitalised words; else null."""
    capitals = bases.str.extract_all(r"\b\p{Lu}").list.join("")
    return name_keys(capitals).set(~capitals.str.len_chars().is_between(2, 6), None)


def value_keys(texts: pl.Series) -> pl.Series:
    """Keys for comparing text values. A URL stands for the identifier that ends it."""
    if texts.str.starts_with("http").any():
        texts = texts.str.replace(r"^https?://[^/\s]+(?:\S*[/=#])([^/=#\s]+)/?$", "$1")
    return name_keys(texts)
