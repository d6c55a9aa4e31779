"""What identifies the rows of a master list, within it and beside other graphs."""

import re
from collections.abc import Sequence
from itertools import count

import numpy as np
import polars as pl
from polars import col
from rapidfuzz import fuzz, process

from annotator.arrays import Bools
from annotator.graph.index import Index
from annotator.graph.local.list_headers import OF_THE_NAME, words_of
from annotator.graph.overlay.resolving import find_entities
from annotator.text.keys import name_keys
from annotator.text.values import MISSING

_PLACEHOLDER = rf"{MISSING}|^(?i:tbc|new|pending|temp|tmp|to ?do|open|none|no id|unassigned|x{{2,}})$"
_ROUNDED = r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+$"  # a long number that a spreadsheet has cut short
_FILLER = r"^[\pL_-]*(?:0+|9{3,}|-1)$"
_ALIKE = 75  # of 100
_SAMPLE = 2000


def not_identifying(ids: pl.Series, names: pl.Series, facts: pl.DataFrame) -> pl.Series:
    """The ids that stand for no one thing. Any other that comes again is its entity under another name."""
    rows = pl.DataFrame({"id": ids, "name": names}).with_row_index().drop_nulls("id")
    id, repeats = col("id"), rows["id"].is_duplicated()
    single, repeated = rows.filter(~repeats)["id"], rows.filter(repeats)
    are_numbered = single.str.contains("[0-9]").sum() > len(single) / 2
    found = [single.filter(single.str.contains(_PLACEHOLDER))] if are_numbered else [single.clear()]
    if repeated.is_empty():
        return found[0]
    keys = name_keys(repeated["name"].fill_null(""))
    repeated = repeated.with_columns(key=keys).with_columns(first=col("key").first().over("id"))
    is_rare = repeated["id"].n_unique() < len(single)
    renamed = repeated.filter(col("key") != col("first"), col("key") != "", col("first") != "")
    unlike = renamed.filter(~_are_alike(renamed["key"], renamed["first"]))
    found += [
        repeated.filter(id.str.contains(_PLACEHOLDER) & (are_numbered or is_rare or single.is_empty()))["id"],
        renamed.filter(id.str.contains(_ROUNDED) | (are_numbered & ~id.str.contains("[0-9]")))["id"],
        unlike.filter(id.str.contains(_FILLER) & is_rare)["id"],
    ]
    for column in facts if is_rare and len(unlike) else ():
        if _describes_things(column):
            values = repeated.with_columns(value=column.gather(repeated["index"])).drop_nulls("value")
            torn = values.filter(col("value").n_unique().over("id") > 1)
            found.append(torn.join(unlike, on="id", how="semi")["id"])
    return pl.concat(found).unique(maintain_order=True)


def _describes_things(column: pl.Series) -> bool:
    """As a town does. In a list with a row for each name, a language or a flag describes only that name."""
    commonest = column.drop_nulls().unique_counts().to_numpy().max(initial=0)
    return 2 * commonest <= column.count() and not re.search(OF_THE_NAME, words_of(column.name))


def told_apart(ids: pl.Series, unusable: pl.Series, names: pl.Series, numbers: pl.Series) -> pl.Series:
    """Each unusable id with its row's name, and among namesakes with the row's number too."""
    named = ids + " (" + names.fill_null("")
    own = (named + ", row " + numbers.cast(pl.String)).zip_with(named.is_duplicated(), named) + ")"
    return own.zip_with(ids.is_in(unusable.implode()).fill_null(False), ids)


def agreement(base: Index, iris: pl.Series, names: Sequence[pl.Series]) -> float | None:
    """The share of the known entities to which the rows give a name like one of theirs. None without any."""
    rows = np.flatnonzero((iris.is_not_null() & names[0].is_not_null()).to_numpy())
    if not len(rows := rows[:: len(rows) // _SAMPLE + 1]):
        return None
    entities = base.find_iris(iris.gather(rows))
    owner, place = base.entities.names.of(entities)
    known = base.names.key.take(base.entities.names.name[place])
    alike = [_are_alike(name_keys(own.gather(rows[owner]).fill_null("")), known) for own in names]
    return len(set(entities[owner[np.any(alike, axis=0)]])) / len(set(entities))


def _are_alike(keys: pl.Series, others: pl.Series) -> Bools:
    return process.cpdist(keys.to_list(), others.to_list(), scorer=fuzz.token_set_ratio).ravel() >= _ALIKE


def within(list_name: str, ids: pl.Series) -> pl.Series:
    return f"{list_name}#" + ids


def unused_name(base: Index, wanted: str, taken: Sequence[str], ids: pl.Series) -> str:
    """A name for a list that no earlier one has, and under which its ids are new."""
    names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    free = (name for name in names if name not in taken)
    return next(name for name in free if (find_entities(base, within(name, ids.drop_nulls())) < 0).all())
