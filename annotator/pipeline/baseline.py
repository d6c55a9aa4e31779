"""The baseline of SemTab's generator: look up, take each column's commonest types, and look within them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from annotator.arrays import Ints, factorize, locate, maxima, offsets_of, pack, pick, top, unpack
from annotator.graph.index import Index
from annotator.graph.interface import Graph
from annotator.pipeline.annotation import CELLS, COLUMNS, RELATIONS, RIVALS, Annotation
from annotator.pipeline.batch import Batch, make_batch
from annotator.pipeline.candidates.lookup import Hits, Lookup
from annotator.pipeline.candidates.search import Search
from annotator.pipeline.candidates.variants import mention_variants
from annotator.pipeline.chunks import in_chunks
from annotator.pipeline.ranking.model import shipped
from annotator.pipeline.report import asked_cells
from annotator.pipeline.run import index_of
from annotator.pipeline.settings import SETTINGS
from annotator.pipeline.task import Options, Task
from annotator.text.names import Form

_COMMONEST_TYPES = 5


def annotate_tasks(tasks: Sequence[Task], graph: Graph, options: Options) -> list[Annotation]:
    """Link cells and type columns by names alone. Confidence is the names' likeness. No relations."""
    return in_chunks(tasks, lambda chunks: _annotate_batch(chunks, graph, options))


def _annotate_batch(tasks: Sequence[Task], graph: Graph, options: Options) -> list[Annotation]:
    batch = make_batch(tasks)
    variants = mention_variants(batch.mentions.text)
    index = index_of(batch, graph, shipped())
    hits = _search(Lookup(index, variants), len(batch.mentions))
    hits = hits[hits.quality >= options.threshold()]
    # Ties go to the lowest entity, which is the most popular.
    votes, count = _type_votes(index, batch, hits[top(hits.mention, hits.quality, 1)])
    commonest = np.sort(votes[top(unpack(votes)[0], count, _COMMONEST_TYPES)])
    hit, types = _column_types(index, batch, hits)
    within = np.bincount(hit[locate(commonest, types) >= 0], minlength=len(hits)) > 0
    return _report(index, batch, hits[top(hits.mention, hits.quality + within, 1)])


def _search(lookup: Lookup, mention_count: int) -> Hits:
    """Like a lookup service, this knows labels and aliases, but not the initials that the index adds."""
    search = Search(lookup, mention_count)
    exact = search.hits[search.hits.form < Form.INITIAL]
    search.loosen(maxima(exact.mention, exact.quality, mention_count) < SETTINGS.exact_quality)
    return search.hits[search.hits.form < Form.INITIAL].best()


def _column_types(index: Index, batch: Batch, hits: Hits) -> tuple[Ints, Ints]:
    """Pairs of a hit and `pack` of its column and one of its entity's classes."""
    sets = index.classes.of_typeset
    hit, place = sets.of(index.entities.typeset[hits.entity])
    telling = ~index.classes.general[sets.type[place]]
    return hit[telling], pack(batch.mentions.column[hits.mention[hit]], sets.type[place])[telling]


def _type_votes(index: Index, batch: Batch, hits: Hits) -> tuple[Ints, Ints]:
    """Each column's classes, the narrowest first, and how many hits each has."""
    votes, places = factorize(_column_types(index, batch, hits)[1])
    order = np.argsort(index.classes.size[unpack(votes)[1]], kind="stable")
    return votes[order], np.bincount(places, minlength=len(votes))[order]


def _report(index: Index, batch: Batch, best: Hits) -> list[Annotation]:
    columns, count = batch.columns, len(batch.tasks)
    linked = columns.searched & ~columns.hidden
    asked = asked_cells(batch, linked)
    column, place = batch.cells.column[asked], locate(best.mention, batch.cells.mention[asked])
    entity = pick(best.entity, place, -1)
    cells = pl.DataFrame(
        {
            "row": batch.row_numbers(asked),
            "column": columns.position[column],
            "text": pl.concat([task.table.cells for task in batch.tasks], rechunk=True).gather(asked),
            "entity": index.entities.iri.take(entity),
            "label": index.entities.label.take(entity),
            "confidence": pick(best.quality, place).astype(np.float64).round(3),
        },
        CELLS,
    )
    typed, starts = _columns(index, batch, best), offsets_of(columns.table[column], count)
    nothing = pl.DataFrame(schema=RELATIONS), pl.DataFrame(schema=RIVALS)
    return [
        Annotation(
            task.table,
            cells[starts[number] : starts[number + 1]],
            typed.slice(batch.column_of(number, 0), task.table.width),
            *nothing,
        )
        for number, task in enumerate(batch.tasks)
    ]


def _columns(index: Index, batch: Batch, best: Hits) -> pl.DataFrame:
    """A column's types are those of over half its links, and its type is the narrowest of them."""
    columns, own = batch.columns, np.flatnonzero(~batch.columns.hidden)
    votes, count = _type_votes(index, batch, best)
    column, kind = unpack(votes)
    share = count / np.bincount(batch.mentions.column[best.mention])[column]
    named = {"type": index.classes.iri.take(kind), "label": index.classes.label.take(kind)}
    types = (
        pl.DataFrame({"own": column, **named, "confidence": share.round(3)})
        .filter(share > 0.5)
        .group_by("own")
        .agg(pl.all().first(), types="type")
    )
    headers = pl.Series([name for task in batch.tasks for name in task.table.header], dtype=pl.String)
    kinds = np.where(columns.searched, "entity", columns.kind)[own].tolist()
    return (
        pl.DataFrame({"own": own, "column": columns.position[own], "header": headers, "kind": kinds})
        .join(types, on="own", how="left", maintain_order="left")
        .with_columns(pl.col("types").fill_null([]), pl.col("confidence").fill_null(0), is_subject=False)
        .select(COLUMNS.names())
        .cast(COLUMNS)
    )
