"""The stages, in order."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from annotator.graph.index import Index
from annotator.graph.interface import Graph, Sought
from annotator.graph.vocabulary import profiles
from annotator.pipeline.batch import Batch, make_batch
from annotator.pipeline.blocks import in_blocks
from annotator.pipeline.column_types import find_types
from annotator.pipeline.header_row import with_headers
from annotator.pipeline.linking import link
from annotator.pipeline.model import Model, shipped
from annotator.pipeline.properties import find_properties
from annotator.pipeline.readings import Readings, Way, read
from annotator.pipeline.report import report
from annotator.pipeline.settled import settle
from annotator.pipeline.structure import find_structure
from annotator.pipeline.task import Options, Task
from annotator.results.annotation import Annotation


def annotate_tasks(
    tasks: Sequence[Task], graph: Graph, options: Options, model: Model | None = None
) -> list[Annotation]:
    """Annotate tables of any size. A table's result does not depend on the others."""
    annotate = partial(annotate_batch, graph=graph, options=options, model=model or shipped())
    things_are_classes = profiles()[graph.vocabulary].things_are_classes
    return with_headers(tasks, partial(in_blocks, annotate=annotate), things_are_classes, options)


def annotate_batch(tasks: Sequence[Task], graph: Graph, options: Options, model: Model) -> list[Annotation]:
    batch = make_batch(tasks)
    readings = read(batch.mentions.text, batch)
    index = index_of(batch, readings, graph)
    linked = link(batch, index, readings, settle(batch, index), model)
    relations = linked.evidence.rows.relations(linked.probability)
    structure = find_structure(linked, relations)
    types = find_types(linked, structure.subject, model)
    properties = find_properties(linked, relations, types, structure.pairs, model)
    return report(linked, relations, structure, types, properties, options)


def index_of(batch: Batch, readings: Readings, graph: Graph) -> Index:
    if graph.whole is not None:
        return graph.whole
    spellings = [[text] for text in batch.mentions.text]
    for mention, way, key in zip(readings.mention.tolist(), readings.way.tolist(), readings.key, strict=True):
        if way not in (Way.WHOLE, Way.TRIMMED, Way.INITIAL):
            spellings[mention].append(key)
    named = np.flatnonzero((batch.cells.mention >= 0) & batch.cells.filled)
    rows: dict[int, list[int]] = {}
    for row, mention in zip(
        batch.cells.row[named].tolist(), batch.cells.mention[named].tolist(), strict=True
    ):
        rows.setdefault(row, []).append(mention)
    hints = [task.hints for task in batch.tasks]
    iris = [iri for each in hints for iri in (*each.cells.values(), *each.types.values()) if iri]
    properties = [iri for each in hints for iri in each.properties.values() if iri]
    return graph.index_for(
        Sought(list(dict.fromkeys(map(tuple, rows.values()))), spellings, iris, properties)
    )
