"""The names under which entities are found."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from annotator.arrays import Ints
from annotator.text.keys import name_keys
from annotator.text.names import Form, acronyms, split_qualifier, with_initial

_ACRONYM_POPULARITY = 5  # only what is often linked to is known by its initials


@dataclass(frozen=True)
class Labelled:
    """Some entities, with one label each, which may be empty."""

    entity: pl.Series
    label: pl.Series
    popularity: Ints

    @cached_property
    def parts(self) -> tuple[pl.Series, pl.Series]:
        """The base and the qualifier of each label."""
        base, qualifier = split_qualifier(self.label)
        return base, qualifier.fill_null("")

    @cached_property
    def base_key(self) -> pl.Series:
        return name_keys(self.parts[0])


def name_forms(own: Labelled, others: pl.DataFrame) -> list[tuple[pl.Series, pl.Series, Form | pl.Series]]:
    """Entities with a key each, which may be null. `others` has the columns `entity`, `form` and `text`."""
    bracketed = others.filter(others["text"].str.ends_with(")") & (others["form"] != Form.LISTED))
    known = own.popularity >= _ACRONYM_POPULARITY
    return [
        (own.entity, name_keys(own.label), Form.LABEL),
        (own.entity, own.base_key, Form.BASE),
        (others["entity"], _unbracketed_keys(others["text"]), others["form"]),
        (bracketed["entity"], name_keys(bracketed["text"]), bracketed["form"]),
        (own.entity, with_initial(own.base_key), Form.INITIAL),
        (own.entity.filter(known), acronyms(own.parts[0].filter(known)), Form.ACRONYM),
    ]


def _unbracketed_keys(texts: pl.Series) -> pl.Series:
    return name_keys(texts.str.replace(r" \([^()]*\)$", ""))
