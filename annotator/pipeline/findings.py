"""What the engine can say of each table as a whole, for the summary of a run."""

import numpy as np

from annotator.arrays import Bools, Floats, Ints, maxima, sums
from annotator.pipeline.annotation import Findings
from annotator.pipeline.candidates.candidates import BestCandidates
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.settings import SETTINGS
from annotator.tables.profile import ColumnKind

_ORDINARY_WORD = r"(?:^| )[a-z]{4}"
_ALIKE = 0.8  # on the scale of `Hits.quality`


def findings(scored: ScoredCandidates, best: BestCandidates, cells: Ints, is_linked: Bools) -> list[Findings]:
    """`cells` are those that are reported."""
    batch, roles = scored.scorer.batch, scored.scorer.roles
    columns, count = batch.columns, len(batch.tasks)
    table, guess = columns.table[batch.cells.column[cells]], best.probability[cells]
    near = ~is_linked & (guess >= SETTINGS.near_miss)
    near_misses, near_right, linked = (sums(table, each, count) for each in (near, near * guess, is_linked))
    # Meaning helps with ordinary words that have nothing beside them, and not with proper names or records.
    missed = ~is_linked & batch.cells.filled[cells] & (batch.cells.mention[cells] >= 0)
    missed[missed] = (
        batch.texts.gather(batch.cells.text[cells[missed]]).str.contains(_ORDINARY_WORD).to_numpy()
    )
    reworded = sums(table, missed, count) * (maxima(columns.table, roles.describing, count) == 0)
    matched = _matched(scored)
    return [
        Findings(
            tuple(matched[number]),
            float(near_misses[number]),
            float(near_right[number]),
            float(reworded[number]),
            "" if linked[number] else _cause(scored, best.probability, number),
        )
        for number in range(count)
    ]


def _header(scored: ScoredCandidates, column: int) -> str:
    columns = scored.scorer.batch.columns
    position = int(columns.position[column])
    return scored.scorer.batch.tasks[columns.table[column]].table.header[position] or f"column {position}"


def _matched(scored: ScoredCandidates) -> list[list[tuple[str, str]]]:
    """For each table, the columns that had a say, each with its field."""
    batch, roles, fields = scored.scorer.batch, scored.scorer.roles, scored.scorer.fields
    found: list[list[tuple[str, str]]] = [[] for _ in batch.tasks]
    if roles.entries and len(roles.entries.fields) > roles.entries.first_fact:
        for column in np.flatnonzero(roles.naming).tolist():
            found[batch.columns.table[column]].append((_header(scored, column), "names"))
        say = sums(
            fields.matches.pairing,
            scored.field_odds * scored.share[fields.matches.candidate],
            len(roles.pairings),
        )
        for pairing in np.flatnonzero(say > 0).tolist():
            column, field = (
                roles.pairings.column[pairing],
                roles.entries.fields[roles.pairings.field[pairing]],
            )
            found[batch.columns.table[column]].append((_header(scored, column), field.label))
    return found


def _cause(scored: ScoredCandidates, guess: Floats, table: int) -> str:
    """Why no cell of the table is linked."""
    batch, candidates, fields = scored.scorer.batch, scored.candidates, scored.scorer.fields
    columns = batch.columns
    own = np.arange(*columns.first_of_table[table] + [0, batch.tasks[table].table.width])
    names = own[(columns.searched | (columns.kind == ColumnKind.NAME))[own] & ~columns.context[own]]
    if not len(names):
        return "no column holds names"
    headers = ", ".join(repr(_header(scored, column)) for column in names[:3].tolist())
    cells = columns.start[own[0]], columns.start[own[-1]] + columns.height[own[-1]]
    alike = np.arange(*candidates.cell.searchsorted(cells))
    alike = alike[candidates.hits.quality[candidates.hit[alike]] > _ALIKE]
    if len(np.unique(candidates.cell[alike])) < SETTINGS.least_context_share * columns.height[
        own[0]
    ] or not len(alike):
        return f"the graph has too few of the names in the columns {headers}"
    if not scored.share[alike].any() and (required := own[scored.scorer.constraints.required[own]]).size:
        return f"no entity with a like name agrees with the required column {_header(scored, required[0])!r}"
    against = np.isin(fields.matches.candidate, alike) & (scored.field_odds < -1)
    if 2 * against.sum() > len(alike):
        column = scored.scorer.roles.pairings.column[np.bincount(fields.matches.pairing[against]).argmax()]
        return f"the entries with like names differ in the column {_header(scored, column)!r}"
    return (
        f"no candidate is likely enough; the likeliest has a confidence of {guess[slice(*cells)].max():.2f}"
    )
