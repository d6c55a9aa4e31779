"""An entity in Wikibase's JSON, as the triples that Wikidata's truthy dump has for it."""

import re
from collections.abc import Iterator, Sequence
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
_MONTH_PRECISION = 10


def entity_triples(entity: dict[str, Any], languages: Sequence[str] = ()) -> list[Row]:
    """Names and best-ranked statements. Given `languages`, text in others but `mul` is left out."""
    if "missing" in entity:
        return []
    subject = ENTITY + entity["id"]
    rows: list[Row] = []
    if merge := entity.get("redirects"):
        subject = ENTITY + merge["to"]
        rows.append((ENTITY + merge["from"], _SAME_AS, subject, None))
    kept = {*languages, "mul"}
    return rows + [
        (subject, predicate, text, tag)
        for predicate, (text, tag) in (*_names(entity), *_statements(entity))
        if not (languages and tag and tag[0] == "@") or tag[1:].partition("-")[0] in kept
    ]


def _names(entity: dict[str, Any]) -> Iterator[tuple[str, Term]]:
    for field, predicate in _TERMS.items():
        for terms in (entity.get(field) or {}).values():  # old dumps write an empty map as []
            for term in terms if isinstance(terms, list) else [terms]:
                yield predicate, (term["value"], f"@{term['language']}")


def _statements(entity: dict[str, Any]) -> Iterator[tuple[str, Term]]:
    for property, claims in (entity.get("claims") or {}).items():
        best = "preferred" if any(claim.get("rank") == "preferred" for claim in claims) else "normal"
        for claim in claims:
            if claim.get("rank", "normal") == best and (term := _value(claim["mainsnak"])):
                yield DIRECT + property, term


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
        case {"type": "quantity", "value": {"amount": amount}}:
            return amount, _XSD + "decimal"
        case {"type": "time", "value": {"time": time, "precision": precision}}:
            return _date(time, precision)
        case {"type": "globecoordinate", "value": {"latitude": float() | int() as north, "longitude": east}}:
            return f"Point({east:f} {north:f})", _WKT
    return None


def _date(time: str, precision: int) -> Term | None:
    """Only the parts that are known: a year alone must not read as the first of January."""
    if not (parts := _TIME.match(time)):
        return None
    sign, year, month, day = parts.groups()
    if precision < _MONTH_PRECISION or month == "00":
        return sign + year, _XSD + "gYear"
    if precision == _MONTH_PRECISION or day == "00":
        return f"{sign}{year}-{month}", _XSD + "gYearMonth"
    return f"{sign}{year}-{month}-{day}", _XSD + "date"
