"""The constants of the column steps that were set by hand or by search, not by gradient descent."""

# The least confidence of an answer, unless the user sets one.
LEAST_TYPE = 0.1
LEAST_PROPERTY = 0.3
LEAST_UNASKED_TERM = 0.4  # a term for a column that has no links, and that no target names

# A relation is no guess if this share of the rows repeats a fact, or if the header spells this share of the
# property's label and the other way round, or if a vocabulary or a trained model makes it this likely.
BACKED_BY_FACTS = 0.05
BACKED_BY_HEADER = 0.85
BACKED_BY_CONFIDENCE = 0.7

CLASH_DISCOUNT = 0.7  # off a header's evidence, if the column's values are not of the property's kind

# The options that are weighed, and what suggests them.
COMMONEST_CLASSES = 12
CLASSES_BY_HEADER = 6
FARTHEST_ANCESTOR = 5
SUGGESTING_SHARE = 0.2  # of a column's names or entities
PROPERTIES_BY_HEADER = 40
USUAL_PROPERTIES = 30
SETTLING_COVERAGE = 0.6  # where facts agree in more rows, what is merely usual is not weighed
TERMS_BY_HEADER = 16
TERMS_BY_VALUES = 8
SUBJECT_CLASSES = 12

# Samples and caps, which keep time level as tables and graphs grow.
SAMPLED_ENTITIES = 24  # of a column
SAMPLED_LINKS = 12  # of an entity, in each direction
SAMPLED_CELLS = 12  # of a column
DESCRIPTION_WORDS = 8  # the kind of a thing comes early in its description
NAME_EXAMPLES = 300_000  # entities that show what the names of each class look like
MOST_TERMS = 20_000
MOST_EMBEDDED_TERMS = 6_000

# Which columns hold entities.
LINKED_SHARE = 0.15
SURE_LINK = 0.9
SURE_SHARE = 0.03
SHORTEST_TELLING_NAME = 5  # letters
