"""Which columns hold entities, which is each table's subject, and which pairs of columns to relate."""

from dataclasses import dataclass, replace

import numpy as np

from annotator.arrays import Bools, Ints, distinct, locate, maxima, pack, pick, sums, top, unpack
from annotator.graph.index import QUALIFIER
from annotator.pipeline.columns import tuning
from annotator.pipeline.columns.labels import header_words
from annotator.pipeline.columns.terms import is_schema, is_vocabulary
from annotator.pipeline.features.facts import same_property
from annotator.pipeline.features.prior import graph_size
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.tables.profile import ColumnKind

_NAME_HEADER = r"^(?:full )?(?:name|title)$"


@dataclass(frozen=True, eq=False)
class Structure:
    linked: Bools
    subject: Bools
    pairs: Ints  # sorted; `pack` of a subject and an object column
    typed: Bools  # its class is wanted: it is linked, or a target, or the user has set it
    described: Bools  # it gets a class only if a term or a trained label fits it well


def find_structure(scored: ScoredCandidates, relations: Relations) -> Structure:
    batch, candidates = scored.scorer.batch, scored.candidates
    columns, cells, count = batch.columns, batch.cells, len(batch.columns)
    property = relations.property
    real = (property != QUALIFIER) & (property != same_property(scored.scorer.lookup.index))
    relations = relations[real & ~columns.hidden[relations.column] & ~columns.hidden[relations.other]]
    forward = relations[~relations.inverse]

    filled = sums(cells.column, cells.filled, count)
    found = sums(cells.column[candidates.cell], scored.probability, count) / np.maximum(filled, 1)
    as_text = maxima(forward.other, forward.linked_coverage * forward.literal, count)
    as_link = maxima(relations.other, relations.linked_coverage * ~relations.literal, count)
    # A column that repeats the graph's text values holds values, even if some are also names.
    is_text = (as_text > 0.4) & (as_text > 1.5 * as_link)
    index = scored.scorer.lookup.index
    # In a small graph, a name seldom matches by chance.
    sure = tuning.SURE_LINK_IN_SMALL_GRAPH if graph_size(index) < tuning.SMALL_GRAPH else tuning.SURE_LINK
    links = (found > tuning.LINKED_SHARE) | _has_sure_links(scored, sure)
    if is_schema(index):  # "Corner Bakery" is not the class Bakery
        links = found > tuning.LINKED_SHARE_IN_SCHEMA
    naming = scored.scorer.roles.naming & (not is_schema(index))
    # Beside the column that names the row's entry, another must show that it names entries of its own.
    is_beside = ~naming & (maxima(columns.table, naming & links, len(batch.tasks)) > 0)[columns.table]
    exact = sums(cells.column[candidates.cell], scored.probability * scored.features["name.exact"], count)
    links &= ~is_beside | (exact > tuning.LINKED_SHARE_BESIDE * filled)
    guessed = naming & (scored.scorer.options.min_confidence == 0)
    entities = columns.searched & ~columns.hidden & (links | guessed) & (naming | ~is_text)
    pairs, typed = [], scored.scorer.constraints.type >= 0
    for number, task in enumerate(batch.tasks):
        first = batch.column_of(number, 0)
        if task.targets or task.constraints.link is not None:
            entities[first : first + task.table.width] = False
        entities[[first + column for column in task.named_columns()]] = True
        typed[[first + column for column in task.typed_columns()]] = True
        asked = [*task.constraints.properties, *(task.targets.pairs if task.targets else ())]
        pairs += [(first + s, first + o) for s, o in asked if s != o and max(s, o) < task.table.width]

    # A term of a vocabulary says what a column means, not that it holds entities.
    settled = np.flatnonzero(scored.scorer.constraints.type >= 0)
    termed = settled[index.classes.size[scored.scorer.constraints.type[settled]] == 0]
    entities[termed] &= found[termed] > tuning.LINKED_SHARE

    main = forward[forward.strongest(1)]
    fullest = maxima(columns.table, filled, len(batch.tasks))[columns.table]
    varied = np.bincount(batch.mentions.column, minlength=count) / np.maximum(fullest, 1)
    score = (
        sums(main.column, np.sqrt(main.coverage), count)
        + 1.5 * varied
        + 0.5 * found
        - 0.1 * columns.position.clip(0, 5)
    )
    able = np.flatnonzero(entities & ((varied > 0.3) | (maxima(main.column, main.coverage, count) > 0.2)))
    subject = np.zeros(count, bool)
    subject[able[top(columns.table[able], score[able], 1)]] = True

    untargeted = np.array([task.targets is None and not task.is_header for task in batch.tasks])[
        columns.table
    ]
    subject_of = np.full(len(batch.tasks), -1)
    subject_of[columns.table[subject]] = np.flatnonzero(subject)
    subject_of = subject_of[columns.table]
    telling = (columns.kind != ColumnKind.EMPTY) & ((columns.kind != ColumnKind.COUNTER) | (as_text > 0.5))
    others = np.flatnonzero(untargeted & (subject_of >= 0) & ~subject & ~columns.hidden & telling)
    least = np.where(main.literal, tuning.SHOWN_BY_VALUES, tuning.SHOWN_BY_LINKS)
    shown = main[
        untargeted[main.column] & entities[main.column] & (main.coverage > least) & (main.agreeing > 2)
    ]
    asked_pairs = pack(*np.array(pairs, np.int64).reshape(-1, 2).T)
    every = [asked_pairs, pack(subject_of[others], others), pack(shown.column, shown.other)]
    return Structure(
        entities, subject, distinct(np.concatenate(every)), typed | entities, np.zeros(count, bool)
    )


def with_unlinked_subjects(scored: ScoredCandidates, structure: Structure) -> Structure:
    """Give each table whose things are not in the graph a subject, and relate the other columns to it."""
    batch = scored.scorer.batch
    columns, cells, count = batch.columns, batch.cells, len(batch.columns)
    texts = unpack(distinct(pack(cells.column, cells.text)[cells.filled]))[0]
    varied = (np.bincount(texts, minlength=count) + 0.01) / (columns.height + 0.01)
    found = sums(cells.column[scored.candidates.cell], scored.probability, count) / (columns.height + 0.01)
    # In a vocabulary, what links is seldom the subject: rather a column of codes such as "InStock".
    is_solid = (varied * found > tuning.LINKED_SUBJECT_SHARE) | (
        not is_vocabulary(scored.scorer.lookup.index)
    )
    keeps = maxima(columns.table, structure.subject & is_solid, len(batch.tasks)) > 0
    able = np.flatnonzero(~keeps[columns.table] & ~columns.hidden & ~columns.is_header)
    identifies = np.isin(
        columns.kind, [ColumnKind.NAME, ColumnKind.CODE, ColumnKind.COUNTER, ColumnKind.EMPTY]
    )
    is_name = header_words(batch).str.contains(_NAME_HEADER).to_numpy()
    asked = np.isin(np.arange(count), unpack(structure.pairs)[0])
    untargeted = np.array([task.targets is None for task in batch.tasks])[columns.table]
    score = (
        identifies * (np.minimum(varied, 0.8) + 0.5 * is_name)
        - 0.1 * columns.position
        + 9 * (asked & ~untargeted)
    )
    chosen = able[top(columns.table[able], score[able], 1)]
    subject = structure.subject & keeps[columns.table]
    subject[chosen] = True
    subject_of = pick(chosen, locate(columns.table[chosen], columns.table), -1)
    others = able[untargeted[able] & ~subject[able]]
    own = unpack(structure.pairs)[0]
    settled = [pack(*np.array(pair)) for pair in scored.scorer.constraints.properties]
    kept = keeps[columns.table[own]] | ~untargeted[own] | np.isin(structure.pairs, settled)
    pairs = distinct(np.append(structure.pairs[kept], pack(subject_of[others], others)))
    return replace(structure, subject=subject, pairs=pairs)


def _has_sure_links(scored: ScoredCandidates, least: float) -> Bools:
    """Whether a few of a column's texts surely name entities: a reference may hold only a few of the rows."""
    scorer, mentions = scored.scorer, scored.scorer.batch.mentions
    sure = scorer.coherence.mention[scorer.coherence.votes(scored.probability) > least]
    sure = sure[mentions.text.gather(sure).str.len_chars().to_numpy() >= tuning.SHORTEST_TELLING_NAME]
    count, texts = (
        np.bincount(each, minlength=len(scorer.batch.columns))
        for each in (mentions.column[sure], mentions.column)
    )
    return (count >= 2) & (count >= tuning.SURE_SHARE * texts)
