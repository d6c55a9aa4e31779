"""Every feature of a column's class and of a column pair's property."""

from annotator.pipeline.features.feature import AGAINST, EITHER, FOR, Feature

_HEADER = [
    Feature("header.present", EITHER, "The column has a header."),
    Feature("header.in_label", FOR, "The share of the header's words that the label has."),
    Feature("header.holds_label", FOR, "The share of the label's words that the header has."),
    Feature("header.is_label", FOR, "The header is the label."),
    Feature("header.head", FOR, "The header and the label end in words that the other has."),
]
_HEADER_IN_TABLE = [
    Feature("header.with_topic", FOR, "The share of the label's words in the header or the table's topic."),
    Feature("header.initials", FOR, "The header holds the label's initials."),
    Feature("header.cosine", FOR, "The header and the label share rare words."),
    Feature("header.naming", FOR, "The header and the label leave little of each other unexplained."),
    Feature("header.best", EITHER, "How well the header names any option."),
]

TYPE_FEATURES = [
    Feature("narrowest.share", FOR, "The share of the typed entities that have this as a narrowest class."),
    Feature("narrowest.of_best", FOR, "Their number, beside that of the commonest narrowest class."),
    Feature("narrowest.is_commonest", FOR, "This is the commonest narrowest class."),
    Feature("narrowest.lead", FOR, "It leads its best rival by an entity or more."),
    Feature("narrowest.lead_share", FOR, "That lead as a share of the typed entities."),
    Feature("narrowest.votes", FOR, "How many entities have this as a narrowest class."),
    Feature("narrowest.child", EITHER, "The commonest narrowest class lies below this one."),
    Feature("narrowest.parent", EITHER, "The commonest narrowest class lies above this one."),
    Feature("share", FOR, "The share of the typed entities that belong to the class."),
    Feature("share.exceptions", AGAINST, "How many typed entities do not."),
    Feature("share.possible", FOR, "The share that belong to it, or have only a class above it."),
    Feature("share.child", AGAINST, "The largest share of a subclass."),
    Feature("share.child.possible", AGAINST, "The largest share that might belong to one subclass."),
    Feature("share.voters", EITHER, "How many typed entities the column has."),
    Feature("implied.range", FOR, "The share of the entities that a property with this range points at."),
    Feature("implied.domain", FOR, "The share that have a property with this domain."),
    Feature("implied.description", FOR, "The share whose qualifier or description names the class."),
    Feature("implied.name", FOR, "The share of the column's texts that hold the class's label."),
    Feature("implied.relation", FOR, "Another column points at this one by a property with this range."),
    Feature("implied.narrower", FOR, "Ranges or descriptions imply it where types are broader."),
    Feature("implied.child", AGAINST, "They imply a subclass."),
    Feature("implied.name.child", AGAINST, "The column's texts hold the label of a subclass."),
    Feature("like_names.share", FOR, "Its share of the entities whose names begin or end like the texts."),
    Feature("like_names.against", AGAINST, "How far a class of another branch leads among them."),
    Feature("like_names.child", EITHER, "The largest share of a subclass among them."),
    Feature("like_names.unlinked", FOR, "The class's share, as far as the column lacks typed links."),
    Feature("like_names.doubt", AGAINST, "That lead, as far as the column lacks typed links."),
    *_HEADER,
    Feature("header.names_child", AGAINST, "The header names a possible subclass."),
    Feature("header.names_parent", EITHER, "The header names a possible superclass."),
    Feature("column.linked", EITHER, "The share of the column's texts that are linked."),
    Feature("column.typed", EITHER, "The share that are linked to an entity with a class."),
    Feature("column.size", EITHER, "How many distinct texts the column has."),
    Feature("column.is_subject", EITHER, "The column is its table's subject."),
    Feature("class.empty", EITHER, "The class has no instance."),
    Feature("class.is_top", EITHER, "No option lies above the class."),
    Feature("class.fame", AGAINST, "Its entities are well known, and yet many texts were not found."),
]

PROPERTY_FEATURES = [
    Feature("facts.coverage", FOR, "The share of the rows that repeat a fact of the property."),
    Feature("facts.root", FOR, "The root of that share, in which a few rows count."),
    Feature("facts.count", FOR, "How many rows repeat one."),
    Feature("facts.of_best", FOR, "The share, beside that of the best property."),
    Feature("facts.is_best", FOR, "No property agrees in more rows."),
    Feature("facts.best", EITHER, "The share of the best property."),
    Feature("facts.of_holders", FOR, "The share among the entities that have the property at all."),
    Feature("facts.backward", EITHER, "The share of the rows that repeat a fact the other way round."),
    Feature("facts.parent", EITHER, "The share of the property above this one."),
    Feature("facts.child", EITHER, "The largest share of a property below this one."),
    Feature("usage.held", FOR, "The share of the subject column's entities that have the property."),
    Feature("usage.subject", FOR, "How usual the property is for the subject column's class."),
    Feature("usage.object", FOR, "How usual it is that it points at the object column's class."),
    Feature("usage.facts", EITHER, "How many facts the property has."),
    Feature("usage.none", EITHER, "It has none."),
    Feature("schema.nested", AGAINST, "Its IRI is longer by a part than a rival's."),
    Feature("schema.has_domain", EITHER, "It has a domain."),
    Feature("schema.in_domain", FOR, "The subject column's class lies in that domain."),
    Feature("schema.off_domain", AGAINST, "The subject column's class lies outside it."),
    Feature("schema.has_range", EITHER, "It has a range."),
    Feature("schema.in_range", FOR, "The object column's class lies in that range."),
    *_HEADER,
    *_HEADER_IN_TABLE,
    Feature("header.in_domain", FOR, "The label has the header's words, and the domain allows the subject."),
    Feature("header.used", FOR, "The label has the header's words, and the subject's class uses it."),
    Feature("header.in_own_domain", FOR, "The header names it, and it was made for the subject's class."),
    Feature("rival.lead", AGAINST, "Another column has a better claim to the property."),
    Feature("values.clash", AGAINST, "The column's values cannot be of the property's kind."),
    Feature("values.odd_size", AGAINST, "The numbers are far from the property's usual size."),
    Feature("values.entity", EITHER, "The column holds names, and the property entities."),
    Feature("values.name_as_text", EITHER, "The column holds names, and the property text."),
    Feature("values.text", EITHER, "The column holds codes or prose, and the property text."),
    Feature("values.number", EITHER, "Both hold numbers."),
    Feature("values.number_as_text", EITHER, "The column holds numbers, and the property text."),
    Feature("values.date", EITHER, "Both hold dates."),
    Feature("values.years", EITHER, "The column holds bare years, and the property dates."),
    Feature("values.size", FOR, "The numbers are of the property's usual size."),
]

_TERM = [
    *_HEADER,
    *(feature for feature in _HEADER_IN_TABLE if feature.name != "header.best"),
    Feature("header.trigrams", FOR, "The header and the label share rare runs of letters."),
    Feature("header.abbreviates", FOR, "The header is the label with letters left out."),
    Feature("header.letters", FOR, "The share of the header's letters that the label has, in order."),
    Feature("header.first_letters", FOR, "The header is the first letters of the label's words."),
    Feature("header.same_number", FOR, "Both hold the same number."),
    Feature("header.other_number", AGAINST, "The label holds a number that the header lacks."),
    Feature("definition.header", FOR, "The definition has the header's words."),
    Feature("definition.holds_header", FOR, "The share of the header's rare words that it has."),
    Feature("definition.holds_title", FOR, "The share of the title's rare words that it has."),
    Feature("definition.title", FOR, "The definition has the words of the table's title."),
    Feature("definition.table", FOR, "The definition has the words of the table's headers."),
    Feature("shape.label", FOR, "The label names the shape of the values, such as an email address."),
    Feature("shape.alone", FOR, "It does, and there is no header."),
    Feature("shape.range", FOR, "The range names that shape."),
    Feature(
        "values.fit", FOR, "The label or the range calls for dates, numbers or words, like the column's."
    ),
    Feature("values.clash", AGAINST, "It calls for another kind of value."),
    Feature("values.undated", AGAINST, "The column holds dates, and the term calls for none."),
    Feature("term.words", EITHER, "How many words the label has."),
    Feature("term.defined", FOR, "The term has a definition."),
    Feature("term.superseded", AGAINST, "The vocabulary has replaced the term."),
    Feature("term.is_property", EITHER, "The term is a property."),
    Feature("term.domains", FOR, "How many classes have the property."),
    Feature("domain.share", FOR, "The share of the table's properties that the class has or inherits."),
    Feature("domain.direct", FOR, "The share that were made for this very class."),
    Feature("column.is_subject", EITHER, "The column is its table's subject."),
]
_TERM_IN_TABLE = [
    Feature("table.taken", AGAINST, "Another column of the table is likely to have the term."),
    Feature("table.definitions", FOR, "The definition has the words of the other columns' terms."),
    Feature("table.relative", FOR, "The definition is worded like that of a neighbouring column's term."),
    Feature("domain.doubt", AGAINST, "The other columns speak for a class that lacks the property."),
]
_MEANING = [
    Feature("meaning.label", FOR, "The header means much the same as the label."),
    Feature("meaning.definition", FOR, "The header means much the same as the definition."),
    Feature("meaning.titled", FOR, "The header, after the table's title, is close to the definition."),
    Feature("meaning.titled_label", EITHER, "The header, after the table's title, is close to the label."),
    Feature("meaning.table", EITHER, "The title with all headers is close to the definition."),
    Feature("meaning.values", FOR, "There is no header, and the values are close to the term."),
]
_MEANING_IN_TABLE = [
    Feature("meaning.others", FOR, "The term is close to the other columns' terms."),
    Feature("meaning.relative", FOR, "It is close to a neighbouring column's term."),
]


def term_steps(encoded: bool) -> tuple[str, str]:
    """The networks that weigh a vocabulary's terms: for a column alone, and then within its table."""
    return ("term-encoded", "term-in-table-encoded") if encoded else ("term", "term-in-table")


COLUMN_FEATURES = {
    "type": TYPE_FEATURES,
    "property": PROPERTY_FEATURES,
    "term": _TERM,
    "term-in-table": [*_TERM, *_TERM_IN_TABLE],
    "term-encoded": [*_TERM, *_MEANING],
    "term-in-table-encoded": [*_TERM, *_MEANING, *_TERM_IN_TABLE, *_MEANING_IN_TABLE],
}
