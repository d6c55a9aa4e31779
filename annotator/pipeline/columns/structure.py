"""Which columns hold entities, which is each table's subject, and which pairs of columns to relate."""

from dataclasses import dataclass

import numpy as np

from annotator.arrays import Bools, Ints, distinct, maxima, pack, sums, top
from annotator.graph.index import QUALIFIER
from annotator.pipeline.columns import tuning
from annotator.pipeline.features.facts import same_property
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.tables.profile import ColumnKind


@dataclass(frozen=True, eq=False)
class Structure:
    linked: Bools
    subject: Bools
    pairs: Ints  # sorted; `pack` of a subject and an object column


def find_structure(scored: ScoredCandidates, relations: Relations) -> Structure:
    batch, candidates = scored.scorer.batch, scored.candidates
    columns, cells, count = batch.columns, batch.cells, len(batch.columns)
    property = relations.property
    real = (property != QUALIFIER) & (property != same_property(scored.scorer.lookup.index))
    relations = relations[real & ~columns.hidden[relations.column] & ~columns.hidden[relations.other]]
    forward = relations[~relations.inverse]

    filled = sums(cells.column, cells.filled, count)
    found = sums(cells.column[candidates.cell], scored.probability, count) / np.maximum(filled, 1)
    as_text = maxima(forward.other, forward.coverage * forward.literal, count)
    as_link = maxima(relations.other, relations.coverage * ~relations.literal, count)
    # A column that repeats the graph's text values holds values, even if some are also names.
    is_text = (as_text > 0.4) & (as_text > 1.5 * as_link)
    entities = (
        columns.searched
        & ~columns.hidden
        & ((found > tuning.LINKED_SHARE) | _has_sure_links(scored))
        & ~is_text
    )
    pairs = []
    for number, task in enumerate(batch.tasks):
        first = batch.column_of(number, 0)
        if task.targets or task.constraints.link is not None:
            entities[first : first + task.table.width] = False
        entities[[first + column for column in task.named_columns()]] = True
        asked = [*task.constraints.properties, *(task.targets.pairs if task.targets else ())]
        pairs += [(first + s, first + o) for s, o in asked if s != o and max(s, o) < task.table.width]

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
    shown = main[
        untargeted[main.column] & entities[main.column] & (main.coverage > 0.1) & (main.agreeing > 2)
    ]
    asked_pairs = pack(*np.array(pairs, np.int64).reshape(-1, 2).T)
    every = [asked_pairs, pack(subject_of[others], others), pack(shown.column, shown.other)]
    return Structure(entities, subject, distinct(np.concatenate(every)))


def _has_sure_links(scored: ScoredCandidates) -> Bools:
    """Whether a few of a column's texts surely name entities: a reference may hold only a few of the rows."""
    scorer, mentions = scored.scorer, scored.scorer.batch.mentions
    sure = scorer.coherence.mention[scorer.coherence.votes(scored.probability) > tuning.SURE_LINK]
    sure = sure[mentions.text.gather(sure).str.len_chars().to_numpy() >= tuning.SHORTEST_TELLING_NAME]
    count, texts = (
        np.bincount(each, minlength=len(scorer.batch.columns))
        for each in (mentions.column[sure], mentions.column)
    )
    return (count >= 2) & (count >= tuning.SURE_SHARE * texts)
