"""What the user or an identifier settles before any scoring, as ids in one batch and index."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from annotator.arrays import Bools, Floats, Ints, maxima
from annotator.errors import AnnotatorError
from annotator.graph.index import Index
from annotator.graph.storage import Strings
from annotator.pipeline.batch import Batch
from annotator.pipeline.candidates.candidates import Candidates, CellEntities
from annotator.pipeline.candidates.identifiers import Identified
from annotator.pipeline.candidates.lookup import is_instance
from annotator.pipeline.settings import SETTINGS

OPEN = -2  # the user has said nothing; -1 means "none"


@dataclass(frozen=True, eq=False)
class ResolvedConstraints:
    entity: Ints  # for each cell
    identified: Bools  # for each cell: its entity follows from a code
    type: Ints  # for each column
    code_columns: Bools
    required: Bools  # the columns with which an entity must agree
    properties: dict[tuple[int, int], int]  # for some pairs of columns

    def allows(self, batch: Batch, index: Index, pairs: CellEntities) -> Bools:
        """An entity of another class than the column's is out, unless the user chose it."""
        cell, entity = pairs.cell, pairs.entity
        wanted = self.type[batch.cells.column[cell]]
        allowed = entity != batch.own_entities(cell, index)
        typed = np.flatnonzero((wanted >= 0) & (index.entities.typeset[entity] > 0))
        allowed[typed] &= is_instance(index, entity[typed], wanted[typed])
        return allowed | (self.entity[cell] == entity)

    def overrule(self, candidates: Candidates, probability: Floats) -> Floats:
        chosen = self.entity[candidates.cell]
        if (
            (chosen >= 0) & ~self.identified[candidates.cell]
        ).any():  # the user's choice for a text counts strongly for its other cells
            endorsed = maxima(candidates.hit, chosen == candidates.entity, len(candidates.hits))[
                candidates.hit
            ]
            raised = probability * endorsed * SETTINGS.endorsement
            probability = (probability + raised) / (
                1 + np.bincount(candidates.group, raised)[candidates.group]
            )
        return self.fix(candidates, probability)

    def fix(self, candidates: Candidates, values: Floats) -> Floats:
        """In settled cells, certainty for the chosen candidate and 0 for the others."""
        chosen = self.entity[candidates.cell]
        sure = np.where(self.identified[candidates.cell], SETTINGS.identifier_confidence, 1)
        return np.where(chosen == OPEN, values, sure * (chosen == candidates.entity)).astype(np.float32)


def resolve_constraints(batch: Batch, index: Index, codes: Identified) -> ResolvedConstraints:
    identified, count = codes.entity >= 0, len(batch.columns)
    entity = np.where(identified, codes.entity, OPEN)
    resolved = ResolvedConstraints(
        entity, identified, np.full(count, OPEN), codes.columns, np.zeros(count, bool), {}
    )
    for number, task in enumerate(batch.tasks):
        table, constraints = task.table, task.constraints
        if constraints.cells:
            rows, columns = np.array(list(constraints.cells)).T
            cells = batch.columns.start[batch.column_of(number, 0) + columns] + np.searchsorted(
                table.rows, rows
            )
            iris = pl.Series(list(constraints.cells.values()), dtype=pl.String)
            resolved.entity[cells] = entities = index.find_iris(iris.fill_null(""))
            identified[cells] = False
            if len(unknown := iris.filter(entities < 0).drop_nulls()):
                raise AnnotatorError(f"{table.name}: the graph has no entity {unknown[0]}")
        resolved.required[[batch.column_of(number, column) for column in constraints.required]] = True
        for column, iri in constraints.types.items():
            resolved.type[batch.column_of(number, column)] = _find(
                index.classes.iri, iri, table.name, "class"
            )
        for (subject, target), name in constraints.properties.items():
            pair = batch.column_of(number, subject), batch.column_of(number, target)
            resolved.properties[pair] = (
                _find(index.properties.iri, name, table.name, "property") if name else -1
            )
    return resolved


def _find(iris: Strings, iri: str, table: str, what: str) -> int:
    place = iris.take(np.arange(len(iris))).index_of(iri)
    if place is None:
        raise AnnotatorError(f"{table}: the graph has no {what} {iri}")
    return place
