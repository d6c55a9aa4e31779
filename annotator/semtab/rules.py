"""Where the official scorers differ from one another."""

from dataclasses import dataclass

from annotator.semtab.formats import Format


@dataclass(frozen=True)
class Rules:
    name: str
    gold_order: Format  # assumed only where the files do not show it
    separator: str = " "  # between the alternatives of a gold answer
    case_sensitive: bool = False
    accepts_nil: bool = True
    completes_ids: bool = False  # "Q42" stands for its Wikidata IRI
    cuts_at_comma: bool = False  # a CEA answer ends at its first comma
    class_sets: bool = False  # CTA answers are sets of classes, scored by AH and AP
    class_pattern: str = ""  # CTA answers that do not match are ignored
    counts_stray_columns: bool = False  # CTA answers outside the gold lower precision
    ancestor_depth: int = 0  # how far from a gold class partial credit reaches
    descendant_depth: int = 0
    plain_links: bool = False  # ids may hold spaces, and a cell with no gold answer must stay unlinked


SEMTAB_2019 = Rules("2019", Format.semtab2019, class_sets=True)
ROUND_1 = Rules("2019-round1", Format.semtab2019)
SEMTAB_2020 = Rules(
    "2020+",
    Format.semtab2020,
    completes_ids=True,
    counts_stray_columns=True,
    ancestor_depth=5,
    descendant_depth=3,
)
BIODIVTAB_2021 = Rules(
    "biodivtab-2021",
    Format.semtab2019,
    separator=",",
    accepts_nil=False,
    completes_ids=True,
    counts_stray_columns=True,
    ancestor_depth=5,
)
BIODIVTAB_2022 = Rules(
    "biodivtab-2022",
    Format.semtab2019,
    separator=",",
    case_sensitive=True,
    cuts_at_comma=True,
    class_pattern=r"^(NIL$|http://dbpedia\.org/(ontology|resource)/)",
)
LINKS = Rules("links", Format.semtab2019, case_sensitive=True, plain_links=True)
RULES = {
    rules.name: rules for rules in (SEMTAB_2019, ROUND_1, SEMTAB_2020, BIODIVTAB_2021, BIODIVTAB_2022, LINKS)
}
