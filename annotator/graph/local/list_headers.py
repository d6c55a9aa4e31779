"""What the headers of a master list say, as patterns for the whole of `words_of` a header."""

import re

from anyascii import anyascii


def words_of(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", anyascii(header)).replace("#", " no ")
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def _either(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


def _with_any_others(word: str) -> str:
    return f"(?:.+ )?{word}|{word} .+"


ID = _either("id identifier iri uri curie")
_CODES = _either(
    "id identifier iri uri curie key code sku uuid guid accession notation codigo codice fips isbn issn isin "
    "gtin ean upc lei duns npi orcid ror qid doi cas iata icao iso alpha"
)
CODE = rf"{_with_any_others(_CODES)}|\w+code|\w{{3,}}[^aeiou]id|geonameid"
NUMBER = rf"{_with_any_others(_either('no nr num number ref'))}|\w*(?:nummer|num)"
_OTHER_THING = _either("parent contact manager owner file zip post postal phone telephone tel fax house")
OF_ANOTHER = rf"(?:.+ )?{_OTHER_THING} ?{_either('id code no nr number name')}"
ABOVE = r"\b(?:parent|broader|above|higher|part of|within|belongs|reports to|manager|is a\b|sub ?\w+ of)"

_NAMES = _either("name label title term")
NAME = (
    f"name|label|{_either('pref preferred canonical primary standard display full')} ?{_NAMES}",
    "scientific ?name|(?:name|label) (?:en|english)|english (?:name|label)",
)
_IN_ANY_LANGUAGE = _either(
    "name label term nom nome nombre naam navn namn nazwa nazev bezeichnung libelle denominazione"
)
SOME_NAME = (
    _IN_ANY_LANGUAGE,
    rf"{_with_any_others(_IN_ANY_LANGUAGE)}|\w+name",
    "(?:.+ )?(?:title|titel|titre)",
)
PERSON = (
    "(?:first|given|fore) ?names?|first|vorname|prenom",
    "middle ?(?:names?|initial)",
    "(?:last|family|sur) ?name|last|nachname|familienname|nom",
)
TAXON = ("genus", "species|(?:specific )?epithet", "subspecies|infraspecific epithet")

_OTHER = "alt alternate alternative other former previous common vernacular hidden"
_KIND = _either(
    f"{_OTHER} official formal legal short long full scientific latin local native english ascii old trade "
    "trading brand nick display original"
)
ALIAS_LIST = (
    r"(?:.+ )?(?:alias(?:es)?|synonyme?s?|aka|a k a|known as|variants?|spellings?)(?: (?!id|type|count)\w+)?"
    f"|{_either(_OTHER)} ?{_NAMES}s"
)
ALIAS = (
    rf"{ALIAS_LIST}|(?:{_KIND} ?)+{_NAMES}(?: \w\w?)?|(?:name|label) (?:(?!id|no|nr)[a-z]{{2}}|\d+|{_KIND})"
    "|abbreviations?|abbr|abbrev|acronyms?|dba"
)

TERM = "(?:business |data )?(?:term|field|variable|attribute|concept|column|data element)(?: name)?"
DEFINITION = "definition|meaning"
DESCRIPTION = "description|desc|beschreibung"
