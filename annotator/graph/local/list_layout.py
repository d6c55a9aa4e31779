"""Which columns of a master list hold its ids, names, aliases and definitions."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl
from anyascii import anyascii

from annotator.errors import AnnotatorError
from annotator.graph.spec import ListColumns

_NAME = (
    "name|label|title|term|nom|nome|nombre|naam|navn|namn|nazwa|nazev|bezeichnung|libelle|titel|titre|"
    "denominazione"
)
_CODE = (
    "id|identifier|iri|uri|curie|key|code|no|nr|num|number|ref|sku|uuid|guid|accession|notation|codigo|"
    "codice|nummer|"
    "fips|isbn|issn|isin|gtin|ean|upc|lei|duns|npi|orcid|ror|qid|doi|cas|iata|icao|iso ?[23]?|alpha ?[23]"
)
_ID_HEADERS = (
    "id|identifier|iri|uri|curie",
    _CODE,
    r".+ (?:id|iri|uri)|id .+|\w{3,}[^aeiou]id|geonameid",
    rf".+ (?:{_CODE})|(?:{_CODE}) .+|\w+(?:code|nummer)",
)
_NAME_HEADERS = (
    "name|label|(?:pref|preferred|canonical|primary|standard|display|full) ?(?:name|label|term)",
    "scientific ?name|(?:name|label) (?:en|english)|english (?:name|label)",
)
_OTHER_NAME_HEADERS = (_NAME, rf".+ (?:{_NAME})|(?:{_NAME}) .+|\w+name")
_ALIAS_LISTS = (
    r"(?:.+ )?(?:alias|aliases|synonyms?|synonymes?|aka|a k a|known as|variants?|spellings?)(?: \w+)?|"
    "(?:alt|alternate|alternative|other|former|previous|common|vernacular|hidden) ?(?:names|labels|"
    "titles|terms)"
)
_NAME_KINDS = (
    "alt|alternate|alternative|other|official|formal|legal|short|long|full|common|vernacular|"
    "scientific|latin|local|native|english|ascii|former|previous|old|trade|trading|brand|nick|display|"
    "original|hidden"
)
_ALIAS_HEADER = (
    rf"{_ALIAS_LISTS}|(?:(?:{_NAME_KINDS}) ?)+(?:name|label|title|term)(?: \w{{1,2}})?|(?:name|"
    rf"label) (?:(?!id|no|nr)[a-z]{{2}}|\d+|{_NAME_KINDS})|abbreviations?|abbr|abbrev|acronyms?|dba"
)
_PERSON = (
    "(?:first|given|fore) ?names?|first|vorname|prenom",
    "middle ?(?:names?|initial)",
    "(?:last|family|sur) ?name|last|nachname|familienname|nom",
)
_TAXON = ("genus", "species|(?:specific )?epithet", "subspecies|infraspecific epithet")
_DEFINITION = "definition|description|desc|meaning|beschreibung"
_TERM = "(?:business |data )?(?:term|field|variable|attribute|concept|column|data element)(?: name)?"
_SAMPLE = 2000  # rows


@dataclass(frozen=True)
class ListLayout:
    id: str | None
    name: tuple[str, ...]  # the parts of one name; none in a file that only adds to another graph
    aliases: tuple[str, ...]
    definition: str | None

    @property
    def is_glossary(self) -> bool:
        """Whether its rows are terms that could say what a column holds."""
        return bool(_matching([self.definition or ""], "definition|meaning") or _matching(self.name, _TERM))


def find_layout(rows: pl.DataFrame, given: ListColumns, is_overlay: bool = False) -> ListLayout:
    """`rows` is text, with null for an empty cell. `given` names only columns that it has."""
    free = [header for header in rows.columns if header not in (given.id, *given.name, *given.aliases)]
    free = [header for header in free if rows[header].count()]
    aliases = given.aliases or tuple(_matching(free, _ALIAS_HEADER))
    name = given.name or _name_by_header(rows, free, aliases)
    id = given.id or _id_by_header(rows, [header for header in free if header not in (*name, *aliases)])
    if not id and not name and is_overlay:  # a file of aliases may head its ids in any way
        id = next(
            (header for header in free if header not in aliases and _wordiness(rows[header]) < 0.5), None
        )
    others = [header for header in free if header not in (id, *aliases)]
    if not name and not given.aliases and not (is_overlay and id):
        name = tuple(header for header in aliases if not lists_aliases(header))[:1]
    if not name and not (is_overlay and id and aliases):
        name = tuple(_matching(others, _TERM)[:1]) or _name_by_content(rows, others)
    if not name and not (is_overlay and id and aliases):
        if not id:
            raise AnnotatorError("has no column of names; give one with --name")
        name = (id,)
    if not id and rows.columns[0] not in (*name, *aliases) and _looks_like_ids(rows.to_series()):
        id = rows.columns[0]
    definitions = _matching([header for header in others if header not in name], _DEFINITION)
    return ListLayout(
        id, name, tuple(header for header in aliases if header not in name), next(iter(definitions), None)
    )


def lists_aliases(header: str) -> bool:
    """Whether a cell under this header may hold several names."""
    return bool(_matching([header], _ALIAS_LISTS))


def header_words(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", anyascii(header)).replace("#", " no ")
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def _matching(headers: Sequence[str], pattern: str) -> list[str]:
    return [header for header in headers if re.fullmatch(pattern, header_words(header))]


def _first_sound(headers: Sequence[str], patterns: Sequence[str], sound: Callable[[str], bool]) -> str | None:
    return next((header for each in patterns for header in _matching(headers, each) if sound(header)), None)


def _distinct_share(column: pl.Series) -> float:
    return column.drop_nulls().n_unique() / len(column)


def _id_by_header(rows: pl.DataFrame, headers: Sequence[str]) -> str | None:
    """A column of repeated ids, such as a parent's, is another thing's, unless its header is just "id"."""
    own = [header for header in headers if "parent" not in header_words(header)]

    def is_key(header: str) -> bool:
        return _distinct_share(rows[header]) > 0.9 or _determines_row(rows, header)

    plain = _first_sound(own, _ID_HEADERS[:1], lambda header: rows[header].count() > len(rows) / 2)
    return plain or _first_sound(own, ["|".join(_ID_HEADERS[1:])], is_key)


def _determines_row(rows: pl.DataFrame, header: str) -> bool:
    """As in a list with a row for each alias."""
    fixed = rows.drop(_matching(rows.columns, _ALIAS_HEADER))
    return header in fixed and fixed.width < rows.width and fixed.n_unique() == fixed[header].n_unique()


def _name_by_header(rows: pl.DataFrame, headers: Sequence[str], aliases: Sequence[str]) -> tuple[str, ...]:
    if found := _first_sound(headers, _NAME_HEADERS, lambda header: _wordiness(rows[header]) > 0):
        return (found,)
    first, middle, last = (_matching(headers, part)[:1] for part in _PERSON)
    genus, species, below = (_matching(headers, part)[:1] for part in _TAXON)
    parts = [*first, *middle, *last]
    rivals = [
        header for header in headers if header not in (*aliases, *parts) and header_words(header) != "title"
    ]
    rivals = [
        header
        for header in rivals
        if not re.search(r"parent|contact|manager|owner|user|file", header_words(header))
    ]
    if first and last and headers.index(first[0]) < 3:
        return tuple(parts)
    if genus and species and not rows[species[0]].str.contains(r"^\p{Lu}").any():
        return (*genus, *species, *below)
    rivals += _matching(headers, "title")
    content = _name_by_content(rows, [header for header in headers if header not in aliases])
    least = 0.5 * _distinct_share(rows[content[0]]) if content else 0
    found = _first_sound(
        rivals,
        _OTHER_NAME_HEADERS,
        lambda header: _distinct_share(rows[header]) * _wordiness(rows[header]) > least,
    )
    return (found,) if found else tuple(parts) if first and last else ()


def _wordiness(column: pl.Series) -> float:
    """The share of values that read like names, not like codes, addresses or prose."""
    values = column.gather_every(len(column) // _SAMPLE + 1).drop_nulls()
    wordy = values.str.contains(r"\p{Ll}|\p{Lo}|\pL{4}|\pL \pL") & ~values.str.contains(
        r"://|\S@\S|^\S*[\d:]\S*$|.{120}"
    )
    return int(wordy.sum()) / max(len(values), 1)


def _name_by_content(rows: pl.DataFrame, headers: Sequence[str]) -> tuple[str, ...]:
    """The leftmost column that is nearly the best at telling rows apart in words."""
    scores = {header: _distinct_share(rows[header]) * _wordiness(rows[header]) for header in headers}
    best = max(scores.values(), default=0)
    return tuple(header for header, score in scores.items() if score > 0.6 * best)[:1]


def _looks_like_ids(column: pl.Series) -> bool:
    return _distinct_share(column) == 1 and not column.str.contains(r"\s|^-?\d+\.\d+$|^\p{Lu}\p{Ll}+$").any()
