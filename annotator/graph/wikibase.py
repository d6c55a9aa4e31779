"""An entity in Wikibase's JSON, as the triples of Wikidata's truthy dump, but with units and precision."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, TypeAlias
from urllib.parse import quote

Row: TypeAlias = tuple[str, str, str, str | None]  # see `triples.SCHEMA`
Term: TypeAlias = tuple[str, str | None]

ENTITY = "http://www.wikidata.org/entity/"
DIRECT = "http://www.wikidata.org/prop/direct/"

_XSD = "http://www.w3.org/2001/XMLSchema#"
_WKT = "http://www.opengis.net/ont/geosparql#wktLiteral"
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
_COMMONS = "http://commons.wikimedia.org/wiki/Special:FilePath/"
_TERMS = {
    "labels": "http://www.w3.org/2000/01/rdf-schema#label",
    "aliases": "http://www.w3.org/2004/02/skos/core#altLabel",
    "descriptions": "http://schema.org/description",
}
_TIME = re.compile(r"\+?(-?)0*(\d{4,})-(\d\d)-(\d\d)T")
_YEAR_PRECISION, _MONTH_PRECISION = 9, 10
_JULIAN = ENTITY + "Q1985786"
_QUANTITY = "https://w3id.org/cdt/ucum"
# Wikidata's items for the units that `text/units.py` converts. Any other unit is shown by its id.
_UNITS = {
    "Q174789": "mm", "Q174728": "cm", "Q11573": "m", "Q828224": "km", "Q218593": "in", "Q3710": "ft",
    "Q482798": "yd", "Q253276": "mi", "Q93318": "nmi",
    "Q25343": "m2", "Q712226": "km2", "Q35852": "ha", "Q81292": "acre", "Q232291": "mi2", "Q857027": "ft2",
    "Q25517": "m3", "Q4243638": "km3", "Q11582": "l", "Q2332346": "ml",
    "Q3241121": "mg", "Q41803": "g", "Q11570": "kg", "Q191118": "t", "Q100995": "lb", "Q48013": "oz",
    "Q11574": "s", "Q7727": "min", "Q25235": "h", "Q573": "days",
    "Q182429": "m/s", "Q180154": "km/h", "Q211256": "mph", "Q128822": "kn", "Q794261": "m3/s",
    "Q25236": "W", "Q3320608": "kW", "Q6982035": "MW",
    "Q39369": "Hz", "Q2143992": "kHz", "Q732707": "MHz", "Q3276763": "GHz",
}  # fmt: skip


def entity_triples(entity: dict[str, Any], languages: Sequence[str] = ()) -> list[Row]:
    """Names and best-ranked statements. Given `languages`, only those, their variants and `mul` are kept."""
    if "missing" in entity:
        return []
    subject = ENTITY + entity["id"]
    rows: list[Row] = []
    if merge := entity.get("redirects"):
        subject = ENTITY + merge["to"]
        rows.append((ENTITY + merge["from"], _SAME_AS, subject, None))
    kept = {"mul", *with_parents(languages)}
    return rows + [
        (subject, predicate, text, tag)
        for predicate, (text, tag) in (*_names(entity), *_statements(entity))
        if not (languages and tag and tag[0] == "@") or tag[1:].partition("-")[0] in kept
    ]


def with_parents(languages: Sequence[str]) -> tuple[str, ...]:
    """Each regional variant is followed by its language, which holds most of its names: pt-br, pt."""
    return tuple(dict.fromkeys(code for each in languages for code in (each, each.partition("-")[0])))


def _names(entity: dict[str, Any]) -> Iterator[tuple[str, Term]]:
    for field, predicate in _TERMS.items():
        for terms in (entity.get(field) or {}).values():  # old dumps write an empty map as []
            for term in terms if isinstance(terms, list) else [terms]:
                yield predicate, (term["value"], f"@{term['language']}")


def _statements(entity: dict[str, Any]) -> Iterator[tuple[str, Term]]:
    for property, claims in (entity.get("claims") or {}).items():
        best = "preferred" if any(claim.get("rank") == "preferred" for claim in claims) else "normal"
        for claim in claims:
            if claim.get("rank", "normal") == best:
                yield from ((DIRECT + property, term) for term in _values(claim["mainsnak"]))


def _values(snak: dict[str, Any]) -> list[Term]:
    match snak.get("datavalue"):
        case {"type": "time", "value": {"time": time, "precision": precision} as value}:
            return _dates(time, precision, value.get("calendarmodel") == _JULIAN)
    return [term] if (term := _value(snak)) else []


def _value(snak: dict[str, Any]) -> Term | None:
    """None for "no value", "unknown value" and kinds of value that no table cell holds."""
    match snak.get("datavalue"):
        case {"type": "wikibase-entityid", "value": {"id": name}}:
            return ENTITY + name, None
        case {"type": "wikibase-entityid", "value": {"entity-type": kind, "numeric-id": number}}:
            return f"{ENTITY}{'P' if kind == 'property' else 'Q'}{number}", None
        case {"type": "string", "value": text}:
            return (_COMMONS + quote(text) if snak.get("datatype") == "commonsMedia" else text), ""
        case {"type": "monolingualtext", "value": {"text": text, "language": language}}:
            return text, f"@{language}"
        case {"type": "quantity", "value": {"amount": amount, "unit": unit}} if unit != "1":
            item = unit.rpartition("/")[2]
            return f"{amount.removeprefix('+')} {_UNITS.get(item, item)}", _QUANTITY
        case {"type": "quantity", "value": {"amount": amount}}:
            return amount, _XSD + "decimal"
        case {"type": "globecoordinate", "value": {"latitude": float() | int() as north, "longitude": east}}:
            return f"Point({east:f} {north:f})", _WKT
    return None


def _dates(time: str, precision: int, julian: bool) -> list[Term]:
    """Only the parts that are known: a year alone must not read as the first of January.

    A Julian day comes in both calendars, since a table may have either.
    """
    if not (parts := _TIME.match(time)):
        return []
    sign, year, month, day = parts.groups()
    if precision < _YEAR_PRECISION:
        return [(_period(int(year), precision) + " BC" * bool(sign), "")]
    if precision == _YEAR_PRECISION or month == "00":
        return [(sign + year, _XSD + "gYear")]
    if precision == _MONTH_PRECISION or day == "00":
        return [(f"{sign}{year}-{month}{' (Julian)' * julian}", _XSD + "gYearMonth")]
    dates = [f"{sign}{year}-{month}-{day}{' (Julian)' * julian}"]
    if julian and not sign and 1 < int(year) < date.max.year:
        dates.append(f"{_gregorian(int(year), int(month), int(day))} (Gregorian)")
    return [(text, _XSD + "date") for text in dates]


def _period(year: int, precision: int) -> str:
    """As Wikibase shows it: the 20th century is 1901 to 2000, and the 1990s are 1990 to 1999."""
    length = 10 ** (_YEAR_PRECISION - precision)
    if length == 10:
        return f"{year // 10 * 10}s"
    if length > 1000:
        return f"about {year} years"
    number = -(-year // length)
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending} {'century' if length == 100 else 'millennium'}"


def _gregorian(year: int, month: int, day: int) -> date:
    """The calendars drift apart by the leap days of the centuries that 400 does not divide."""
    centuries = (year - (month <= 2)) // 100
    return date.fromordinal(date(year, month, 1).toordinal() + day - 1 + centuries - centuries // 4 - 2)
