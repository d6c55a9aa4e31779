"""From a batch's arrays to one annotation for each table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from annotator.arrays import Bools, Floats, Ints, distinct, locate, maxima, offsets_of, sums, top
from annotator.graph.index import Index
from annotator.pipeline.annotation import CELLS, COLUMNS, RELATIONS, RIVALS, TERM_RIVALS, Annotation
from annotator.pipeline.batch import Batch
from annotator.pipeline.calibration.cutoff import cutoffs
from annotator.pipeline.candidates.candidates import BestCandidates
from annotator.pipeline.candidates.ngrams import is_studied
from annotator.pipeline.columns.report import column_frame, relation_frame
from annotator.pipeline.columns.stage import ColumnResults
from annotator.pipeline.columns.tuning import LEAST_PROPERTY, LEAST_TYPE
from annotator.pipeline.explain import rivals
from annotator.pipeline.findings import findings
from annotator.pipeline.judge.term_rivals import term_rivals
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.settings import SETTINGS
from annotator.pipeline.task import Options
from annotator.text.names import Form


def report(
    scored: ScoredCandidates,
    found: ColumnResults,
    options: Options,
) -> list[Annotation]:
    batch, structure, types, properties = scored.scorer.batch, found.structure, found.types, found.properties
    table_of = batch.columns.table

    def by_table(frame: pl.DataFrame, columns: Ints, schema: pl.Schema) -> Iterator[pl.DataFrame]:
        frame = frame.select(schema.names()).cast(schema)
        offsets = offsets_of(table_of[columns], len(batch.tasks)).tolist()
        return (frame.slice(start, end - start) for start, end in pairwise(offsets))

    def of_cells(frame: pl.DataFrame, cells: Ints, schema: pl.Schema) -> Iterator[pl.DataFrame]:
        columns = batch.cells.column[cells]
        place = {"row": batch.row_numbers(cells), "column": batch.columns.position[columns]}
        return by_table(frame.with_columns(**place), columns, schema)

    cells = asked_cells(batch, structure.linked)
    contenders = (
        rivals(scored, cells, options.rivals) if options.rivals else (cells[:0], pl.DataFrame(schema=RIVALS))
    )
    properties = properties[properties.probability >= options.threshold(LEAST_PROPERTY)]
    best = BestCandidates.of(batch, scored.candidates, scored.probability)
    answers = _cells(scored, best, cells, options)
    is_linked = answers["entity"].is_not_null().to_numpy()
    narrower, broader = _broader(scored, cells[~is_linked])
    parts = (
        of_cells(answers, cells, CELLS),
        by_table(
            column_frame(scored, structure, types, options), np.flatnonzero(~batch.columns.hidden), COLUMNS
        ),
        by_table(relation_frame(scored, properties), properties.subject, RELATIONS),
        of_cells(contenders[1], contenders[0], RIVALS),
    )
    others = zip(findings(scored, best, cells, is_linked), of_cells(broader, narrower, CELLS), strict=True)
    annotations = [
        replace(Annotation(task.table, *frames), broader=terms, findings=found)
        for task, (found, terms), *frames in zip(batch.tasks, others, *parts, strict=True)
    ]
    if not options.rivals:
        return annotations
    of_terms = by_table(*term_rivals(scored, found, options.rivals), TERM_RIVALS)
    return [replace(each, term_rivals=own) for each, own in zip(annotations, of_terms, strict=True)]


def asked_cells(batch: Batch, linked: Bools) -> Ints:
    untargeted = np.array([task.targets is None for task in batch.tasks])[batch.columns.table]
    asked = [batch.columns.cells(np.flatnonzero(linked & untargeted))[1]]
    for number, task in enumerate(batch.tasks):
        if task.targets:
            rows, columns = task.targets.cells.T
            place = locate(task.table.rows, rows)
            inside = (place >= 0) & (columns < task.table.width)
            asked.append(batch.columns.start[batch.column_of(number, 0) + columns[inside]] + place[inside])
    return distinct(np.concatenate(asked))


def _cells(scored: ScoredCandidates, best: BestCandidates, cells: Ints, options: Options) -> pl.DataFrame:
    batch, index = scored.scorer.batch, scored.scorer.lookup.index
    is_header = batch.columns.is_header[batch.cells.column[cells]]
    targeted = np.array([task.targets is not None for task in batch.tasks])
    probability, table = (
        best.probability[cells].astype(np.float64).round(3),
        batch.columns.table[batch.cells.column[cells]],
    )
    least = np.full(len(cells), options.threshold())
    if options.min_confidence is None:
        rival = scored.candidates.best_rival(scored.probability) > SETTINGS.tie * scored.probability
        is_tie = np.bincount(scored.candidates.cell, ~rival, len(batch.cells))[cells] == 0
        least = np.where(is_tie & ~targeted[table], 1, cutoffs(table, probability, targeted)[table])
    least = np.where(is_header, min(options.threshold(), LEAST_TYPE), least)
    entity = np.where((probability >= least) & (best.probability[cells] > 0), best.entity[cells], -1)
    none = 1 - sums(scored.candidates.cell, scored.probability, len(batch.cells))[cells].astype(np.float64)
    return _answers(batch, index, cells, entity, np.where(entity >= 0, probability, none.clip(0).round(3)))


def _broader(scored: ScoredCandidates, unlinked: Ints) -> tuple[Ints, pl.DataFrame]:
    """Cells that say all that a term's name does and more, each with the term that says most of it."""
    batch, index, candidates, features = (
        scored.scorer.batch,
        scored.scorer.lookup.index,
        scored.candidates,
        scored.features,
    )
    within = (
        (features["words.name_shared"] > 0.95)
        & (features["words.cell_extra"] > 0)
        & ~features["words.negated"]
    )
    found = np.flatnonzero(
        within & (features["words.cell_covered"] > 0.3) & (features["words.left_out"] < 0.5)
    )
    hits = candidates.hits[candidates.hit[found]]
    found = found[(hits.form == Form.LABEL) | (index.names.key.counts(hits.name) > 5)]  # no acronyms
    found = found[locate(unlinked, candidates.cell[found]) >= 0]
    found = found[scored.scorer.fields.total(scored.field_odds)[found] >= 0]
    # Only a kind of thing is broader than another; "Smith" is not broader than "Mary Smith".
    owner, place = index.outgoing.of(candidates.entity[found], SETTINGS.sampled_facts)
    in_hierarchy = maxima(owner, index.properties.transitive[index.outgoing.property[place]], len(found)) > 0
    found = found[
        (in_hierarchy | features["name.common_noun"][found] | features["class.none"][found])
        & is_studied(index)
    ]
    best = found[top(candidates.cell[found], scored.share[found], 1)]
    cell, entity = candidates.cell[best], candidates.entity[best]
    return cell, _answers(batch, index, cell, entity, scored.share[best].astype(np.float64).round(3))


def _answers(batch: Batch, index: Index, cells: Ints, entity: Ints, confidence: Floats) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "text": pl.concat([task.table.cells for task in batch.tasks], rechunk=True).gather(cells),
            "entity": index.entities.iri.take(entity),
            "label": index.entities.label.take(entity),
            "confidence": confidence,
        }
    )
