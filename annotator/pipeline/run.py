"""The stages, in order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from annotator.graph.index import Index
from annotator.graph.interface import Graph, Sought
from annotator.graph.vocabulary import profiles
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.batch import Batch, make_batch
from annotator.pipeline.candidates.identifiers import identify
from annotator.pipeline.candidates.split_names import join_split_names
from annotator.pipeline.candidates.variants import VariantKind, Variants, mention_variants, written_variants
from annotator.pipeline.cascade.links import settle
from annotator.pipeline.cea import link
from annotator.pipeline.chunks import Annotate, Spread, in_chunks
from annotator.pipeline.columns.stage import annotate_columns
from annotator.pipeline.constraints import resolve_constraints
from annotator.pipeline.evidence.columns import find_roles, with_roles
from annotator.pipeline.evidence.names import spelt_out_regions
from annotator.pipeline.first_row import with_first_rows
from annotator.pipeline.header_row import with_headers
from annotator.pipeline.judge.opinions import with_opinions
from annotator.pipeline.lists import with_lists
from annotator.pipeline.ranking.model import Model, shipped
from annotator.pipeline.ranking.model_file import load_model
from annotator.pipeline.ranking.scoring import ScoredCandidates
from annotator.pipeline.remembered import with_remembered, with_remembered_variants
from annotator.pipeline.report import report
from annotator.pipeline.task import Options, Task


def annotate_tasks(
    tasks: Sequence[Task],
    graph: Graph,
    options: Options,
    model: Model | None = None,
    spread: Spread | None = None,
) -> list[Annotation]:
    """Annotate tables of any size. A table's result does not depend on the others."""
    return with_opinions(tasks, partial(_in_any_layout, graph=graph, model=model, spread=spread), options)


def _in_any_layout(
    tasks: Sequence[Task], options: Options, graph: Graph, model: Model | None, spread: Spread | None
) -> list[Annotation]:
    annotate = partial(annotate_as_given, graph=graph, options=options, model=model, spread=spread)
    plainly = replace(options, min_confidence=None, rivals=0)
    return with_lists(with_first_rows(tasks, partial(annotate, options=plainly), graph), annotate, graph)


def annotate_as_given(
    tasks: Sequence[Task],
    graph: Graph,
    options: Options,
    model: Model | None = None,
    spread: Spread | None = None,
) -> list[Annotation]:
    """Annotate tables with the header and cells that they have."""
    roughly = None if model else partial(settle, index=graph.whole, options=options)
    annotate = partial(
        in_chunks, annotate=chunk_annotator(graph, options, model), spread=spread, settle=roughly
    )
    return with_headers(tasks, annotate, profiles()[graph.vocabulary].things_are_classes, options)


def chunk_annotator(graph: Graph, options: Options, model: Model | None = None) -> Annotate:
    model = model or (load_model(options.model, options.features) if options.model else shipped())
    encoder = None if options.encoder == "none" else options.encoder or model.encoder
    return partial(
        annotate_batch,
        graph=graph,
        options=with_remembered(replace(options, encoder=encoder), model),
        model=model,
    )


def annotate_batch(tasks: Sequence[Task], graph: Graph, options: Options, model: Model) -> list[Annotation]:
    scored = score_batch(tasks, graph, options, model)
    relations = scored.scorer.all_rows.relations(scored.probability)
    return report(scored, annotate_columns(scored, relations, model, options, graph.cache), options)


def score_batch(tasks: Sequence[Task], graph: Graph, options: Options, model: Model) -> ScoredCandidates:
    batch = make_batch(tasks, graph.whole)
    index = index_of(batch, graph, model)
    batch, codes = identify(join_split_names(batch, index), index)
    roles = find_roles(batch, index, codes.columns)
    batch = with_roles(batch, roles)
    constraints = resolve_constraints(batch, index, codes)
    variants = variants_of(batch, model)
    return link(batch, index, variants, constraints, roles, model, options, graph.cache)


def variants_of(batch: Batch, model: Model) -> Variants:
    variants = mention_variants(batch.mentions.text, batch) + spelt_out_regions(batch)
    return with_remembered_variants(variants, batch.mentions.text, model)


def index_of(batch: Batch, graph: Graph, model: Model) -> Index:
    if graph.whole is not None:
        return graph.whole
    spellings, variants = written_variants(batch.mentions.text), variants_of(batch, model)
    only_keys = np.isin(
        variants.kind,
        [
            VariantKind.COMPLETED,
            VariantKind.ARTICLE,
            VariantKind.EQUIVALENT,
            VariantKind.REMEMBERED,
            VariantKind.RESTATED,
        ],
    )
    for mention, key in zip(
        variants.mention[only_keys].tolist(), variants.key.filter(only_keys), strict=True
    ):
        spellings[mention].append(key)
    named = np.flatnonzero((batch.cells.mention >= 0) & batch.cells.filled)
    rows: dict[int, list[int]] = {}
    for row, mention in zip(
        batch.cells.row[named].tolist(), batch.cells.mention[named].tolist(), strict=True
    ):
        rows.setdefault(row, []).append(mention)
    constraints = [task.constraints for task in batch.tasks]
    iris = [iri for each in constraints for iri in (*each.cells.values(), *each.types.values()) if iri]
    properties = [iri for each in constraints for iri in each.properties.values() if iri]
    return graph.index_for(
        Sought(list(dict.fromkeys(map(tuple, rows.values()))), spellings, iris, properties)
    )
