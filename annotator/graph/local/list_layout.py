"""Which columns of a master list hold its ids, names, aliases and definitions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from annotator.graph.local import list_headers as words
from annotator.graph.spec import ListColumns

_SAMPLE = 2000  # rows
_NEARLY_ALL = 0.9
_LEADING = 3  # columns


@dataclass(frozen=True)
class ListLayout:
    id: str | None
    name: tuple[str, ...]  # the parts of one name; none in a file that only adds to another graph
    aliases: tuple[str, ...]
    definition: str | None
    name_is_guessed: bool = False  # no header says which column holds the names

    @property
    def is_glossary(self) -> bool:
        """Whether its rows are terms that could say what a column holds."""
        return bool(_matching([self.definition or ""], words.DEFINITION) or _matching(self.name, words.TERM))


def find_layout(rows: pl.DataFrame, given: ListColumns, is_overlay: bool = False) -> ListLayout:
    """`rows` is text, with null for an empty cell. `given` names only columns that it has."""
    free = [header for header in rows.columns if rows[header].count()]
    free = _without(free, given.id, *given.name, *given.aliases)
    aliases = given.aliases or tuple(h for h in _matching(free, words.ALIAS) if _mostly_differs(rows[h]))
    name = given.name or _name_by_header(rows, free, aliases)
    is_guessed = not name
    id = _id_by_header(rows, _without(free, *name, *aliases)) if given.id is None else given.id
    others = _without(free, id, *aliases)
    if is_overlay and aliases and not name:  # a file of aliases may head its ids in any way
        id = id or next((header for header in others if _wordiness(rows[header]) < 0.5), None)
    if not name and not (is_overlay and id and aliases):
        single = [header for header in aliases if header in free and not lists_aliases(header)]
        first = _without(single, *_matching(single, words.SECOND_NAME))
        found = first or _matching(others, words.TERM) or _name_by_content(rows, others) or single
        name = (next(iter(found), id or rows.columns[0]),)
    if (
        id is None
        and rows.columns[0] in _without(free, *name, *aliases)
        and _looks_like_ids(rows.to_series())
    ):
        id = rows.columns[0]
    others = _without(others, id, *name)
    if not given.aliases and name:
        aliases += _further_names(rows, others, name)
    definitions = _matching(others, f"{words.DEFINITION}|{words.DESCRIPTION}")
    return ListLayout(
        id or None, name, tuple(_without(aliases, *name)), next(iter(definitions), None), is_guessed
    )


def lists_aliases(header: str) -> bool:
    """Whether a cell under this header may hold several names."""
    return bool(_matching([header], words.ALIAS_LIST))


def _further_names(rows: pl.DataFrame, headers: Sequence[str], name: Sequence[str]) -> tuple[str, ...]:
    """The aliases that show only once the id and the name are known."""
    variants = _matching(headers, words.variants_of(name[0])) if len(name) == 1 else []
    found = [header for header in variants if _wordiness(rows[header]) > 0.5] + _matching(
        headers, words.SYMBOL
    )
    return tuple(header for header in dict.fromkeys(found) if _mostly_differs(rows[header]))


def _without(headers: Sequence[str], *taken: str | None) -> list[str]:
    return [header for header in headers if header not in taken]


def _matching(headers: Sequence[str], *patterns: str) -> list[str]:
    """In the order of the patterns, then of the headers."""
    return [header for each in patterns for header in headers if re.fullmatch(each, words.words_of(header))]


def _distinct_share(column: pl.Series) -> float:
    return column.drop_nulls().n_unique() / len(column)


def _mostly_differs(column: pl.Series) -> bool:
    """A "brand name" or "variant" that many rows share is a fact about them, not a name of each."""
    return column.drop_nulls().n_unique() > column.count() / 2


def _id_by_header(rows: pl.DataFrame, headers: Sequence[str]) -> str | None:
    """Rows that share an id become one entity, so the less plain the header, the surer the values must be."""
    own = _without(headers, *_matching(headers, words.OF_ANOTHER))
    for header in _matching(own, words.ID):
        if rows[header].count() > len(rows) / 2:
            return header
    leading = rows.columns[:_LEADING]
    for header in _matching(own, f"{words.CODE}|{words.NUMBER}"):
        share = _distinct_share(rows[header])
        if header in leading and (share > _NEARLY_ALL or _determines_row(rows, header)):
            return header
        if share == 1 and _matching([header], words.CODE):
            return header
    return None


def _determines_row(rows: pl.DataFrame, header: str) -> bool:
    """As in a list with a row for each alias, or with a row twice."""
    fixed = rows.drop(_without(_matching(rows.columns, words.ALIAS), header))
    return fixed.n_unique() == fixed[header].drop_nulls().n_unique()


def _name_by_header(rows: pl.DataFrame, headers: Sequence[str], aliases: Sequence[str]) -> tuple[str, ...]:
    for header in _matching(headers, *words.NAME):
        if _wordiness(rows[header]):
            return (header,)
    first, middle, last = (_matching(headers, part)[:1] for part in words.PERSON)
    person = (*first, *middle, *last) if first and last else ()
    if person and first[0] in rows.columns[:_LEADING]:
        return person
    genus, species, below = (_matching(headers, part)[:1] for part in words.TAXON)
    if genus and species and not rows[species[0]].str.contains(r"^\p{Lu}").any():
        return (*genus, *species, *below)
    # In a list of towns, "state name" says less than any header over the towns.
    rivals = _without(headers, *aliases, *person, *_matching(headers, words.OF_ANOTHER))
    best = max((_naming_power(rows[header]) for header in rivals), default=0)
    headed = _matching(rivals, *words.SOME_NAME)
    named = [header for header in headed if _naming_power(rows[header]) > best / 2]
    # Names may be numbers or codes, as those of models are. They yield to words that differ as much.
    coded = [header for header in _matching(rivals, *words.NAME) if _mostly_differs(rows[header])]
    coded += [
        header for header in headed + _matching(rivals, words.MODEL) if _distinct_share(rows[header]) > best
    ]
    if named and coded and _distinct_share(rows[named[0]]) < _distinct_share(rows[coded[0]]):
        named = named if _wordiness(rows[coded[0]]) else coded
    return tuple(named[:1]) or person or tuple(header for header in coded[:1] if not _wordiness(rows[header]))


def _wordiness(column: pl.Series) -> float:
    """The share of values that read like names, not like codes, addresses or prose."""
    values = column.gather_every(len(column) // _SAMPLE + 1).drop_nulls().str
    wordy = values.contains(r"\p{Ll}|\p{Lo}|\p{Lu}[\p{Lu} ]{3}") & ~values.contains(
        r"://|\S@\S|^\S*[0-9:]\S*$"
    )
    return int((wordy & (values.len_chars() < 120)).sum()) / max(len(wordy), 1)


def _naming_power(column: pl.Series) -> float:
    return _distinct_share(column) * _wordiness(column)


def _name_by_content(rows: pl.DataFrame, headers: Sequence[str]) -> list[str]:
    """The columns that are nearly the best at telling rows apart in words."""
    scores = {header: _naming_power(rows[header]) for header in headers}
    best = [header for header, score in scores.items() if score > 0.6 * max(scores.values())]
    return _without(best, *_matching(best, *map(words.variants_of, best[:_LEADING])))


def _looks_like_ids(column: pl.Series) -> bool:
    return _distinct_share(column) == 1 and not column.str.contains(r"\s|^-?\d+\.\d+$|^\p{Lu}\p{Ll}+$").any()
