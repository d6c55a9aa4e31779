"""The engine's tuning constants. The shipped weights were fitted with these, so refit after a change."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pruning:
    most: int  # candidates for a cell
    reach: float  # how far a candidate's rough score may lie behind the best one's


@dataclass(frozen=True)
class EngineSettings:
    # Mentions
    longest_mention: int = 300  # letters
    name_columns_per_panel: int = 24  # facts are compared only within such a run of columns
    aside_share: float = 0.15  # of a column's cells; with so many asides, they become a hidden column
    most_parts: int = 5  # of a cell with commas or the like
    most_trimmed: int = 3  # words left off the ends of a cell, in an encyclopaedia
    longest_span: int = 14  # words of a name within a longer text, in any other reference
    sampled_rows: int = 12  # that show whether a column holds codes, or a part of a name

    # Rows against lists
    sampled_values: int = 200  # of a reference; they show its kinds of value, and its look-alikes
    paired_rows: int = 250  # that show which column holds which field
    row_postings: int = 1200  # read for one row, its rarest terms first
    row_entries: int = 8
    fewest_decoys: int = 20  # a column with fewer texts is calibrated from the reference alone
    most_decoys: int = 200  # so many of its cells are searched in full, however sure they are

    # Lookup. Qualities are on the scale of `Hits.quality`.
    exact_quality: float = 0.92  # of an equal name, even if an alias or without its brackets
    near_quality: float = 0.74  # with a name this good within one edit, looser searches wait
    least_context_share: float = 0.2  # of a context column's texts are exact names, or its typos go unsought
    postings_per_name: int = 400  # the most popular entities; others are reached through the row
    names_per_probe: int = 60
    names_per_variant: int = 12
    names_per_word: int = 150
    names_per_word_in_class: int = 800
    studied_names: int = 1_000_000  # an encyclopaedia with so many gets no n-gram index and no lexicon
    studied_in_list: int = 4_000_000  # only whole words find any other graph's further names
    ngram_postings: int = 2500  # read for one text, its rarest n-grams first
    ngram_shortlist: int = 56
    ngram_names: int = 32
    meaning_names: int = 16

    # Expansion and pruning
    sure: float = 0.9  # a cell whose best candidate is less likely is searched again
    shaky: float = 0.7  # in a column that is less sure on average, so is every cell
    shaky_if_motley: float = 0.95  # the same, where the entities share no class
    long_column: int = 500  # distinct texts, or rows; enough to show what the graph lacks or repeats
    barren: float = 0.15  # such a column is less sure on average, and gets no second search by spelling
    column_of_values: float = 0.4  # a shaky column so full of text values is not searched again
    first_behind: float = 0.12  # how far a name's quality may lie behind the best, in the first search
    offered_behind: float = 0.4  # the same in the second
    namesakes_behind: float = 0.1  # the same, where only the choice among near equals is in doubt
    least_plausible: float = 0.005  # a less likely candidate is dropped, unless its cell's name is in doubt
    anchor: float = 0.25  # an entity this likely is followed to its neighbours
    neighbours: int = 300  # of one entity, or with one value
    backed_reach: float = 3.5  # in a long column, behind a candidate that its row agrees with
    backed_lead: float = 0.7  # by so many matched cells more
    first_pruning: Pruning = Pruning(most=6, reach=3)
    second_pruning: Pruning = Pruning(most=12, reach=8)
    studied_pruning: Pruning = Pruning(most=24, reach=9)  # where n-grams find many fair names

    # Features
    facts_per_entity: int = 300
    sampled_facts: int = 12  # for coherence down a column
    class_steps: int = 4  # further up, Wikidata's classes hold everything
    transitive_steps: int = 12  # enough to climb from a species to its kingdom
    least_coverage: float = 0.03  # of linked rows; a rarer relation is not expected of a candidate
    field_weight: float = 0.8  # columns depend on one another, so their odds do not add up in full
    usual_share_linked: float = 0.8  # in the tables that the weights were fitted on

    # Answers
    usual_link: float = 0.5  # a link is made when it is more likely right than wrong
    least_link: float = 0.35  # a large table's cut-off falls towards that with the highest expected F1
    least_target_link: float = 0.2  # targets are scored by F1, and get that cut-off
    tie: float = 0.85  # of the best candidate's probability; with such a rival, only a target is guessed at
    near_miss: float = 0.25  # the summary says what this threshold would add
    identifier_confidence: float = 0.99
    endorsement: float = 20  # times the odds, for the user's choice in other cells with the same text


SETTINGS = EngineSettings()
