"""The constants of the column steps that were set by hand or by search, not by gradient descent."""

# The least confidence of an answer, unless the user sets one.
LEAST_TYPE = 0.1
LEAST_PROPERTY = 0.3
TERM_AS_HEADER = 0.6  # the least confidence in an unrivalled term whose label is the header
LEAST_UNASKED_TERM = 0.4  # a term for a column that has no links, and that no target names

# What makes a relation more than a guess.
BACKED_BY_FACTS = 0.35  # the share of agreeing rows, among those whose entity has the property
FEWEST_FACTS = 0.03  # and their share of all rows
BACKED_BY_HEADER = 0.85  # of the header's words are in the label; if the relation is unsure, also the reverse
BACKED_BY_CONFIDENCE = 0.6  # enough by itself from a vocabulary or a trained classifier

CLASH_DISCOUNT = 0.7  # off a header's evidence, if the column's values are not of the property's kind

# The options that are weighed, and what suggests them.
COMMONEST_CLASSES = 12
CLASSES_BY_HEADER = 6
FARTHEST_ANCESTOR = 5
SUGGESTING_SHARE = 0.2  # of a column's names or entities
PROPERTIES_BY_HEADER = 30
PROPERTIES_BESIDE_FACTS = 4  # by the header, where facts settle the matter
USUAL_PROPERTIES = 30
SETTLING_COVERAGE = 0.6  # where facts agree in more rows, what is merely usual is not weighed
TERMS_BY_HEADER = 8  # for each way of searching
TERMS_BY_MEANING = 12
TERMS_BY_TOPIC = 16
SUBJECT_CLASSES = 12

# Samples and caps, which keep time level as tables and graphs grow.
SAMPLED_ENTITIES = 24  # of a column
SAMPLED_LINKS = 12  # of an entity, in each direction
NEIGHBOURS = 2  # columns on each side
TOPIC_HEADERS = 20  # of a table
SAMPLED_CELLS = 12  # of a column
DESCRIPTION_WORDS = 8  # the kind of a thing comes early in its description
NAME_EXAMPLES = 300_000  # entities that show what the names of each class look like
MOST_TERMS = 20_000
MOST_EMBEDDED_TERMS = 6_000

# Vocabularies.
PROPERTIES_PER_CLASS = 0.1  # with fewer, the columns themselves are given terms, as from a glossary
LINKED_SUBJECT_SHARE = 0.4  # of a subject's rows that are distinct and linked
TOPIC_VOTES = 2  # a title that names a class counts like so many columns with its properties
GRAPH_BESIDE_CLASSIFIER = 0.6  # the say of links and facts, where a trained classifier disagrees

# The trained classifier: how much each view of a column counts in the likeness of two columns.
VIEW_WEIGHTS = {"letters": 0.3, "words": 0.1, "pattern": 0.2, "ends": 0.12, "sizes": 0.08, "header": 0.5}
MEANING_WEIGHT = 0.35
SUBJECT_WEIGHT = 0.4  # of the subject column, beside the object column
DEFINITION_WEIGHT = 0.3  # of the likeness between the values and the label's own definition
RIDGE = 0.2
COMPANY_WEIGHT = 1.8  # of the labels that the table's other columns probably have
COMPANY_BY = (0.4, 0.3, 0.5)  # shared companions, like definitions and like tables, beside shared tables
EXCLUSION_WEIGHT = 1.5  # against a label that another column has
UNKNOWN_LABELS = 0.06  # the share of new columns that are expected to have none of the trained labels
TARGET_ODDS = 15  # a benchmark's target is so much likelier to have one of them
MOST_TRAINING_COLUMNS = 8_000
MOST_TOKENS = 30_000

# Which columns hold entities.
LINKED_SHARE = 0.15
LINKED_SHARE_IN_SCHEMA = 0.5  # where the graph is mostly classes and properties
LINKED_SHARE_BESIDE = 0.3  # by exact names, beside the column that names the entries of a list
SURE_LINK = 0.9
SURE_LINK_IN_SMALL_GRAPH = 0.6
SMALL_GRAPH = 0.5  # on the scale of `graph_size`
SURE_SHARE = 0.03
SHORTEST_TELLING_NAME = 5  # letters

# A column that is not the subject is related to another only if facts agree in this share of the rows.
SHOWN_BY_LINKS = 0.1
SHOWN_BY_VALUES = 0.4  # numbers and dates often agree by chance
