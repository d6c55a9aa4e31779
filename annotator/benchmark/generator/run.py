"""The generator's steps, in order."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from annotator.benchmark.generator.cell_noise import CellNoise, blame_subjects
from annotator.benchmark.generator.cells import as_cells
from annotator.benchmark.generator.column_noise import with_column_noise
from annotator.benchmark.generator.drawing import draw_tables
from annotator.benchmark.generator.hardening import hardened
from annotator.benchmark.generator.invention import with_invented_rows
from annotator.benchmark.generator.settings import GeneratorSettings
from annotator.benchmark.generator.writing import write_set
from annotator.errors import AnnotatorError
from annotator.graph.index import Index
from annotator.graph.interface import Graph
from annotator.semtab.conventions import default_format
from annotator.semtab.formats import Format

_BATCH = 250  # tables
_DRAWS_PER_TABLE, _LEAST_DRAWS = 20, 1000  # the filter gives up after so many


class TooEasyError(AnnotatorError):
    """No table passed the filter."""


@dataclass(frozen=True)
class Summary:
    drawn: int
    passed: int  # by the filter
    tables: int  # written
    cells: int
    targets: dict[str, int]  # by task


def generate(graph: Graph, out: Path, settings: GeneratorSettings, format: Format | None = None) -> Summary:
    """Write a set to a new folder. The same graph and settings give the same bytes."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise AnnotatorError(f"{out}: exists and is not an empty folder; choose another --out")
    index = graph.sample_index(settings.bounds.rows_per_class, settings.seed)
    cells, drawn = _make_tables(graph, index, settings)
    passed = cells["table"].n_unique()
    cells = cells.filter(pl.col("table").rank("dense") <= settings.bounds.tables)
    targets = write_set(index, cells, out, format or default_format(index.vocabulary))
    return Summary(drawn, passed, cells["table"].n_unique(), cells.height, targets)


def _make_tables(graph: Graph, index: Index, settings: GeneratorSettings) -> tuple[pl.DataFrame, int]:
    """The cells of enough tables, and how many were drawn to get them."""
    bounds = settings.bounds
    # With two streams, a seed draws the same raw tables whatever the noise.
    for_tables, for_noise = np.random.default_rng(settings.seed).spawn(2)
    most = bounds.tables if settings.max_f1 is None else max(_DRAWS_PER_TABLE * bounds.tables, _LEAST_DRAWS)
    source = islice(draw_tables(index, bounds, for_tables, graph.whole is not None), most)
    batches, drawn, passed = [], 0, 0
    while passed < bounds.tables and (raw := list(islice(source, min(_BATCH, 4 * bounds.tables)))):
        cells = _with_noise(as_cells(index, raw, drawn), graph, index, settings, for_noise)
        if settings.max_f1 is not None:
            cells = hardened(cells, graph, index, settings.max_f1, bounds.min_kept_rows)
        batches.append(cells)
        drawn, passed = drawn + len(raw), passed + cells["table"].n_unique()
    if not drawn:
        raise AnnotatorError(
            f"no class of the graph has {bounds.min_rows} named instances with {bounds.min_columns - 1} "
            "properties in common; lower --min-rows or --min-columns (see `annotator profile`)"
        )
    if not passed:
        raise TooEasyError(f"the baseline's F1 is at least {settings.max_f1} on all {drawn:,} tables drawn")
    return pl.concat(batches), drawn


def _with_noise(
    cells: pl.DataFrame, graph: Graph, index: Index, settings: GeneratorSettings, random: Generator
) -> pl.DataFrame:
    noise = CellNoise(index, settings.noise, random)
    # Names are invented after real ones are shortened, so that both look alike.
    cells = noise.spoil(with_invented_rows(noise.rename(cells), graph, settings.noise.nil, random))
    return blame_subjects(with_column_noise(cells, index, settings.noise, settings.bounds, random))
