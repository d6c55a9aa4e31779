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
ANY_ID = _either("id identifier key code no nr num number ref")  # headers that do not say of what
OF_THE_NAME = r"lang|locale|script|type|kind|source|status|pref|primary|valid|since|until|\b(?:from|to)\b"
FACT = (
    r"\b(?:city|town|country|state|region|county|address|street|location|contact|manager|owner|mail|email|phone"
    r"|category|type|group|class|sector|industry|status|notes?|comments?|remarks?|rating|terms|colou?r|unit)\b"
)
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
MODEL = "model|model (?:no|number)|designation"
PERSON = (
    "(?:first|given|fore) ?names?|first|vorname|prenom",
    "middle ?(?:names?|initial)",
    "(?:last|family|sur) ?name|last|nachname|familienname|nom",
)
TAXON = ("genus", "species|(?:specific )?epithet", "subspecies|infraspecific epithet")

_FORMER = "former previous prev old prior historic historical earlier obsolete legacy birth"
_OTHER = f"alt alternate alternative other common vernacular hidden local {_FORMER}"
_SOUND = _either(
    "kana hiragana katakana furigana yomi yomigana romaji pinyin hangul hanja phonetic romani[sz]ed "
    "romani[sz]ation translit transliterated transliteration"
)
_LANGUAGE = _either(
    "ar bg ca cs cy da de el en es et eu fa fi fr ga he hi hr hu it ja jp ko lt lv nb nl pl pt ro ru sk sl "
    "sr sv th tr uk vi zh cn ara chi deu eng esp fra fre ger ita jpn kor nld por rus spa zho arabic chinese "
    "danish dutch english finnish french german greek hebrew hindi irish italian japanese korean norwegian "
    "polish portuguese russian spanish swedish turkish ukrainian welsh"
)
_KIND = _either(
    f"{_OTHER} official formal legal short long full scientific latin native ascii trade trading brand nick "
    f"display original locali[sz]ed translated cyrillic kanji {_SOUND} {_LANGUAGE}"
)
_VARIANT = rf"{_KIND}|{_LANGUAGE} (?:[a-z]{{2}}|hans|hant|latn|cyrl)|{_either(_FORMER)} \d"
_CALLED = f"(?:{_NAMES}|symbol)"
ALIAS_LIST = (
    r"(?:.+ )?(?:alias(?:es)?|synonyme?s?|aka|a k a|known as|variants?|spellings?)(?: (?!id|type|count)\w+)?"
    f"|{_either(_OTHER)} ?{_CALLED}s|{_CALLED}s {_either(_OTHER)}|nicknames"
)
# Never the name itself, while any other column could be.
SECOND_NAME = (
    rf"(?:{_either(_FORMER)}|{_SOUND}) ?{_CALLED}(?: \d)?|(?:{_CALLED} ?)?{_SOUND}"
    f"|{_CALLED} {_either(_FORMER)}|formerly|fka|exonyms?|endonyms?|ancien nom|fruherer name|nombre anterior"
)
ALIAS = (
    rf"{ALIAS_LIST}|{SECOND_NAME}|(?:{_KIND} ?)+{_NAMES}(?: \w\w?)?|abbreviations?|abbr|abbrev|acronyms?|dba"
    rf"|(?:name|label) (?:(?!id|no|nr)[a-z]{{2}}|\d+|{_VARIANT})"
)
SYMBOL = "(?:gene |approved |ticker )?symbol|ticker"


def variants_of(header: str) -> str:
    """As `company_kana` and `old company` are of `company`."""
    stem = f"(?:{words_of(header).removesuffix(' name')}(?: name)?)"
    return f"{stem} (?:{_VARIANT})|(?:{_VARIANT}) {stem}s?|{stem} (?:{_KIND}) names?"


TERM = "(?:business |data )?(?:term|field|variable|attribute|concept|column|data element)(?: name)?"
DEFINITION = "definition|meaning"
DESCRIPTION = "description|desc|beschreibung"
