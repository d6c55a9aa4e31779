"""The steps that follow the linking of cells."""

from dataclasses import dataclass

from annotator.pipeline.columns.cpa import PairProperties, find_properties
from annotator.pipeline.columns.cta import Types, find_types
from annotator.pipeline.columns.structure import Structure, find_structure
from annotator.pipeline.features.row import Relations
from annotator.pipeline.ranking.model import Model
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.task import Options


@dataclass(frozen=True, eq=False)
class ColumnResults:
    structure: Structure
    types: Types
    properties: PairProperties


def annotate_columns(
    scored: ScoredCandidates, relations: Relations, model: Model, options: Options
) -> ColumnResults:
    structure = find_structure(scored, relations)
    types = find_types(scored, relations, structure.subject, model)
    return ColumnResults(structure, types, find_properties(scored, relations, types, structure.pairs, model))
