"""Every feature of a candidate entity: its name, the way it may move the score, and what it measures."""

from annotator.pipeline.features.feature import AGAINST, EITHER, FOR, Feature

NAME = [
    Feature("name.quality", FOR, "The name is like the cell, allowing for how each was rewritten."),
    Feature("name.similarity", FOR, "Few of the name's letters differ from the cell's."),
    Feature("name.cosine", FOR, "One of the entity's names shares rare runs of letters with the cell."),
    Feature("name.sound", FOR, "Under a million entities, the name sounds like the cell."),
    Feature("name.beginning", FOR, "Under a million entities, the name begins and goes on like the cell."),
    Feature("name.synonyms_alike", FOR, "Several of the entity's names are like the cell."),
    Feature("name.equal", FOR, "The whole cell is the entity's label or an exact synonym."),
    Feature("name.rarely_alike", FOR, "The reference's other entries are seldom so like one another."),
    Feature("name.blank", EITHER, "The cell is blank."),
    Feature("name.holds_cell", FOR, "The name holds the cell's letters in order."),
    Feature("name.in_cell", FOR, "The cell holds the name's letters in order."),
    Feature("name.exact", FOR, "The name equals the cell as it was read, but for case and punctuation."),
    Feature("name.one_edit", FOR, "The name is within one edit of the cell."),
    Feature("name.two_edits", FOR, "The name is within two edits of the cell."),
    Feature("name.same_letters", FOR, "The name differs from the cell only in spaces."),
    Feature("name.same_accents", FOR, "The label has the cell's accents."),
    Feature("name.same_case", FOR, "The label has the cell's letter case."),
    Feature("name.lost_comma", AGAINST, "The label lacks the cell's comma."),
    Feature("name.after_comma", EITHER, "The label goes on, after a comma, to name a narrower kind."),
    Feature("name.common_noun", EITHER, "The label begins in lower case."),
    Feature("name.whole_likeness", FOR, "The whole label is like the whole cell."),
    Feature("name.capitals", EITHER, "The cell is a few capitals."),
    Feature("name.length", EITHER, "The cell is long."),
    Feature("name.covered", EITHER, "Much of the cell was compared."),
    Feature("name.ambiguity", EITHER, "In a large graph, many entities have this name."),
    Feature("name.label", FOR, "The name is the entity's label."),
    Feature("name.base", AGAINST, "The name is the label without its qualifier."),
    Feature("name.alias", AGAINST, "The name is an alias or an exact synonym."),
    Feature("name.listed", EITHER, "A disambiguation page of this name lists the entity."),
    Feature("name.related", AGAINST, "The name is only a broad, narrow or related synonym."),
    Feature("name.former", EITHER, "The name is that of an obsolete term which the entity replaces."),
    Feature("name.initial", AGAINST, "The name is the label with an initial."),
    Feature("name.acronym", AGAINST, "The name is the label's initials."),
]
VARIANT = [
    Feature("variant.bare", EITHER, "The cell was read without its brackets."),
    Feature("variant.turned", EITHER, "The cell was turned round at its comma."),
    Feature("variant.head", EITHER, "The cell's first part was read."),
    Feature("variant.part", EITHER, "A later part of the cell was read."),
    Feature("variant.trimmed", EITHER, "Words at an end of the cell were left out."),
    Feature("variant.initial", EITHER, "The cell was read as an initial and a name."),
    Feature("variant.completed", EITHER, "The cell was completed from its column or row."),
    Feature("variant.article", EITHER, "An article was added or left out."),
    Feature(
        "variant.equivalent", EITHER, "The cell was read in the singular, or in another equivalent form."
    ),
    Feature("variant.genus", EITHER, "The cell was read as a genus."),
]


def _words_of(own: str, other: str) -> list[Feature]:
    return [
        Feature(
            f"words.{own}_covered",
            FOR,
            f"The {other} has the {own}'s words or their like, weighed by rarity.",
        ),
        Feature(f"words.{own}_shared", FOR, f"The {other} has the {own}'s words or their equivalents."),
        Feature(f"words.{own}_extra", AGAINST, f"The {own} has words that the {other} lacks."),
        Feature(
            f"words.{own}_unexplained", AGAINST, f"The {own} has further words that are seldom left out."
        ),
        Feature(f"words.{own}_rarest_extra", AGAINST, f"The {own} has a rare word that the {other} lacks."),
        Feature(
            f"words.{own}_contrastive", AGAINST, f"The {own} has a further word that tells entities apart."
        ),
        Feature(
            f"words.{own}_number", AGAINST, f"The {own} has a number or direction that the {other} lacks."
        ),
        Feature(f"words.{own}_letter", AGAINST, f"The {own} has a lone letter that the {other} lacks."),
    ]


WORDS = [
    *_words_of("cell", "name"),
    *_words_of("name", "cell"),
    Feature("whole.cell_covered", FOR, "The whole label has the whole cell's words or their like."),
    Feature("whole.name_covered", FOR, "The whole cell has the whole label's words or their like."),
    Feature("whole.all_firm", FOR, "The whole cell and the whole label have equal or equivalent words."),
    Feature("whole.replaced", AGAINST, "A word of the whole cell stands where the whole label has another."),
    Feature("words.information", FOR, "The cell and the name share many rare words."),
    Feature("record.cosine", FOR, "The cell is like all that the reference says of the entity."),
    Feature("record.covered", FOR, "What the reference says of the entity has the cell's words."),
    Feature("words.all_firm", FOR, "Every word has its equal or an equivalent form on the other side."),
    Feature("words.replaced", AGAINST, "A word of the cell stands where the name has another."),
    Feature("words.number_conflict", AGAINST, "The cell and the name have different numbers or directions."),
    Feature("words.letter_conflict", AGAINST, "The cell and the name have different lone letters."),
    Feature("words.legal_conflict", AGAINST, "The cell and the name have different legal forms."),
    Feature("words.negated", AGAINST, "A negation or a lower rank sets the cell apart from the name."),
    Feature("words.known_typo", AGAINST, "What looks like a typo is a word of the graph."),
    Feature("words.other_start", AGAINST, "Two words look alike, but begin differently."),
    Feature("words.typo", EITHER, "Words of the cell look misspelt."),
    Feature("words.abbreviated", EITHER, "A word is abbreviated."),
    Feature("words.unknown", EITHER, "What looks like a typo is no word of the graph."),
    Feature("words.left_out", AGAINST, "Rare words of the cell were not compared."),
    Feature("words.same_first", FOR, "The name and the cell begin with the same word."),
    Feature("words.same_last", FOR, "The name and the cell end with the same word."),
    Feature("words.ends_in_row", FOR, "The row has the first and last words of the label."),
]
PRIOR = [
    Feature("popularity.links", FOR, "The graph often links to the entity."),
    Feature("popularity.facts", EITHER, "The graph says much about the entity."),
    Feature("popularity.names", FOR, "The entity has many names."),
    Feature("popularity.list_size", EITHER, "The reference has thousands of entries."),
    Feature("popularity.graph_size", EITHER, "The graph is large enough to hold obscure namesakes."),
    Feature("popularity.gap", AGAINST, "The entity is much better or less known than the column's others."),
]
CONTEXT = [
    Feature("qualifier.present", EITHER, "The label has a qualifier."),
    Feature("qualifier.in_cell", FOR, "The cell mentions the label's qualifier."),
    Feature("qualifier.in_row", FOR, "The row mentions the label's qualifier."),
    Feature("qualifier.described", FOR, "The row mentions words of the entity's description."),
    Feature("header.class", FOR, "The header names the entity's class."),
    Feature("header.itself", EITHER, "The cell is a header."),
    Feature("column.hidden", EITHER, "The cell is an aside, such as the place in “Paris (Texas)”."),
    Feature("column.size", EITHER, "The column has many distinct texts."),
    Feature("column.equal", EITHER, "Much of the rest of the column equals some name."),
    Feature("column.quality", EITHER, "The rest of the column is like some names."),
    Feature("column.targeted", FOR, "The cell is a target, and so is said to name something."),
    Feature("column.linked_alike", FOR, "Other cells that are as like a name as this one are linked."),
    Feature("column.linked", FOR, "The graph holds much of the rest of the column."),
]
ROW = [
    Feature("agreement", FOR, "The row repeats the entity's facts, by properties that other rows show."),
    Feature("agreement.best", FOR, "The row repeats one such fact well."),
    Feature("agreement.lead", FOR, "The row repeats more such facts than of any rival."),
    Feature("agreement.rival", AGAINST, "The row repeats a rival's facts."),
    Feature("agreement.values", FOR, "The row repeats the entity's values exactly."),
    Feature("agreement.matched", FOR, "The row repeats the entity's facts, by any property."),
    Feature("agreement.best_match", FOR, "The row repeats one fact well, by any property."),
    Feature("agreement.match_lead", FOR, "The row repeats more facts than of any rival, by any property."),
    Feature("agreement.linked", FOR, "The entity is linked with other entities of the row."),
    Feature("agreement.odds", FOR, "The facts that the row repeats are rare in the graph."),
    Feature("agreement.identifier", FOR, "The row has the entity's identifier."),
    Feature("distance.close", FOR, "The entity lies as near the row's coordinates as is usual in the table."),
    Feature("distance.far", AGAINST, "The entity lies far from the row's coordinates."),
    Feature("agreement.expected", EITHER, "Other rows repeat their entities' facts."),
    Feature("agreement.missed", AGAINST, "The entity lacks a fact that other rows show."),
    Feature("clash.link", AGAINST, "The graph links the entity to another thing than the row does."),
    Feature("clash.qualifier", AGAINST, "The label has another qualifier than the row gives."),
    Feature("clash.number", AGAINST, "The graph has another number than the row."),
    Feature("clash.date", AGAINST, "The graph has another date than the row."),
    Feature("clash.text", AGAINST, "The graph has another text than the row."),
    Feature("clash.identifier", AGAINST, "The row has another identifier."),
    Feature("clash.odds", AGAINST, "The row contradicts facts on which the table's sure rows agree."),
    Feature("clash.header", AGAINST, "The row contradicts a fact whose property the header names."),
    Feature("clash.all", AGAINST, "The row contradicts several facts."),
]
REPEATS = [
    Feature("repeat.same_text", FOR, "The same text means the entity in other rows."),
    Feature("repeat.count", EITHER, "The text is often repeated."),
    Feature("repeat.agreement", FOR, "Other rows with this text repeat the entity's facts."),
    Feature("repeat.duplicate_rows", FOR, "Rows that are otherwise the same name the entity."),
    Feature("repeat.taken", EITHER, "Another text of the column already names the entity."),
    Feature("repeat.usual", EITHER, "Several texts of the column often name one entity."),
]


def _coherence(prefix: str, trait: str, traits: str) -> list[Feature]:
    return [
        Feature(f"{prefix}.best", FOR, f"The entity shares {trait} with much of the column."),
        Feature(f"{prefix}.fit", FOR, f"The entity's {traits} suit the column as well as the others' do."),
        Feature(f"{prefix}.usual", EITHER, f"The column's entities share their {traits}."),
    ]


COLUMN = [
    *_coherence("class", "a class", "classes"),
    *_coherence("neighbour", "a linked entity", "linked entities"),
    *_coherence("property", "a property", "properties"),
    *_coherence("role", "a kind of incoming link", "kinds of incoming link"),
    *_coherence("qualifier", "a qualifier", "qualifiers"),
    *_coherence("word", "a first or last word", "first and last words"),
    Feature("variant.best", FOR, "Much of the column is written the same way."),
    Feature("variant.fit", FOR, "The way that the cell is written is as usual as the others'."),
    Feature("class.mean", FOR, "Most of the entity's classes are common in the column."),
    Feature("class.known", EITHER, "The column's entities have classes."),
    Feature("class.none", EITHER, "The entity has no class."),
    Feature("class.potential", FOR, "Many other cells have some candidate of the entity's class."),
]
MEANING = [
    Feature("meaning.asked", EITHER, "The encoder was asked about the cell."),
    Feature("meaning.name", FOR, "One of the entity's names means much the same as the cell."),
    Feature("meaning.label", FOR, "The label means much the same as the cell."),
    Feature("meaning.mean", FOR, "The entity's names, on average, mean much the same as the cell."),
    Feature("meaning.description", FOR, "The entity's description suits the cell's meaning."),
]
# Known only once the candidates are ranked, and weighed in deciding whether the best is meant.
DECISION = [
    Feature("fields.agree", EITHER, "The row agrees with the entry's fields."),
    Feature("fields.differ", EITHER, "The row differs from the entry's fields."),
    Feature("fields.balance", FOR, "The row's fields speak more for the entry than against it."),
    Feature("fields.namesakes", AGAINST, "As in other rows, the name fits but the fields do not."),
    Feature(
        "class.alien", AGAINST, "Under a million entities, it shares no class with a column that has one."
    ),
    Feature("rank.share", FOR, "If any candidate is meant, it is likely this one."),
    Feature("rank.odds", FOR, "The same, as the logarithm of its odds."),
    Feature("target.share", FOR, "It leads, for a target, which likely has an answer."),
    Feature("rank.share_if_linked", FOR, "It leads, in a column whose other such cells are linked."),
    Feature("rank.usual_share", EITHER, "The column's other cells have clear winners."),
    Feature(
        "column.in_graph_alike", FOR, "It holds most of the texts that are as exact, or inexact, as this."
    ),
    Feature("column.in_graph", FOR, "By expectation maximisation, the graph holds most of the column."),
]

_OWN = {
    each.name: each for each in (*NAME, *VARIANT, *WORDS, *PRIOR, *CONTEXT, *ROW, *REPEATS, *COLUMN, *MEANING)
}
# Features that also count by how far they exceed the best rival's.
COMPARED = (
    "name.quality",
    "name.cosine",
    "popularity.links",
    "words.cell_covered",
    "meaning.name",
    "agreement.odds",
    "repeat.duplicate_rows",
)
# A decoy must be judged as if the best candidate were not there.
OF_RIVALS = {
    *(f"{name}.lead" for name in COMPARED),
    "agreement.lead",
    "agreement.rival",
    "agreement.match_lead",
}
# Features that also count by what is usual in the column.
AVERAGED = (
    "words.name_covered",
    "words.cell_extra",
    "words.name_extra",
    "name.exact",
    "name.label",
    "popularity.links",
)

ENTITY_FEATURES = [
    *_OWN.values(),
    *DECISION,
    *(
        Feature(f"{name}.lead", FOR, f"{_OWN[name].sentence[:-1]}, more than for any rival.")
        for name in COMPARED
    ),
    *(
        Feature(f"{name}.usual", EITHER, f"The mean of `{name}` in the rest of the column.")
        for name in AVERAGED
    ),
]

# Kinds of evidence, each with what is said of a candidate that it sets behind a rival.
TOPICS = [
    ([*NAME, *VARIANT, *WORDS], "a rival's name is more like the cell."),
    (ROW, "the row agrees better with a rival."),
    (COLUMN, "a rival has more in common with the rest of the column."),
    (CONTEXT, "the header or the row's words point to a rival."),
    (REPEATS, "other rows of the column speak for a rival."),
    (PRIOR, "a rival is better known."),
    (MEANING, "a rival is nearer in meaning."),
]
