"""All that the shipped weights are fitted on, dealt into folds.

On the two slices, tables that share their text form a family, and stay in one fold. Any other graph is in
one fold with everything that was drawn from it, so it is scored by weights that have never seen it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from annotator.benchmark.generator.run import generate
from annotator.benchmark.generator.settings import Bounds, GeneratorSettings, Noise
from annotator.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from annotator.graph.interface import Graph, LocalGraph
from annotator.graph.opening import open_graph
from annotator.pipeline.ranking.model import ENTITY_STEPS
from annotator.pipeline.task import Constraints, Options, Task
from annotator.semtab.gold import NIL, WIKIDATA, Gold, read_gold
from annotator.tables.read import read_tables
from annotator.training.examples import Examples, read_examples, with_answers
from annotator.training.families import families
from annotator.training.fitting import TrainingBatch
from annotator.training.held_out import FOLDS
from scripts.fitting import column_steps
from scripts.fitting.augmentation import lone_columns
from scripts.fitting.invented import invented_sets
from scripts.fitting.reference_jobs import reference_jobs
from scripts.fitting.thinning import THINNED, thinned

# How the names of sets that a program made begin, and what their cells count for beside real ones.
GENERATED = {
    "synthetic": 0.6,
    "invented": 3.0,
    "generated": 0.35,
    "augmented": 0.6,
    "jobs": 1.5,
    THINNED: 1.5,
}
# Other graphs: their fold, and what their cells count for. Graphs that overlap share a fold.
_DOMAINS = {"ncbi-disease": (0, 1.0), "ukb-efo": (1, 3.0), "autofj": (2, 2.5), "esco": (3, 3.0)}
_REFERENCES = {"cities": (0, 3.0), "phenotypes": (1, 2.0), "countries": (2, 2.0), "regions": (3, 4.0)}
_MADE_UP_DECISION = 0.6  # made-up jobs are so many that the confidence would follow them, and not real ones
_REAL_JOB = 2.0  # what the cells of users' real jobs count for
_JOBS_PER_SLICE, _JOBS_PER_VOCABULARY = {"dbpedia": 72, "wikidata": 24}, 6
_SHORT, _ANY_LENGTH, _LONG = (
    (12, 18, 30, 100),
    (30, 100, 300, 1000, 3000),
    (1000, 4000),
)  # of made-up references
_EMBEDDED_JOB_NAMES = 200  # jobs with no more names are also done with the encoder
_EASY_RANKING = 0.5  # on the slices, the row nearly always ranks made-up cells rightly
_CELLS_PER_BATCH = 60_000


def slice_batches(benchmarks: Path, slices: Sequence[LocalGraph], for_entities: bool) -> list[TrainingBatch]:
    """The benchmarks, each on its own slice: DBpedia is the first, and Wikidata the second."""
    sets: list[tuple[Examples, Graph]] = []
    for folder in sorted(gold.parent for gold in benchmarks.glob("*/gt")):
        columns = read_gold(folder).cta
        on_wikidata = columns is not None and columns["answers"].list.first().str.starts_with(WIKIDATA).any()
        sets.append((read_examples(folder, slices[on_wikidata].whole), slices[on_wikidata]))
    sets += [*invented_sets(), *map(_generated, slices)]
    sets += [lone_columns(graph.whole) for graph in slices if for_entities]
    return _dealt_by_family(sets)


def _generated(graph: LocalGraph) -> tuple[Examples, Graph]:
    noise = Noise(**dict.fromkeys(vars(Noise()), 0.3))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, f"generated-{graph.vocabulary}")
        generate(
            graph, folder, GeneratorSettings(Bounds(tables=300, max_rows=30), noise, max_f1=None, seed=1)
        )
        return read_examples(folder, graph.whole), graph


def _dealt_by_family(sets: Sequence[tuple[Examples, Graph]]) -> list[TrainingBatch]:
    """The tables of a large family each count for less."""
    tables = [(number, task) for number, (examples, _) in enumerate(sets) for task in examples.tasks]
    dealt = defaultdict(list)
    for rank, family in enumerate(families([task for _, task in tables])):
        for number, task in (tables[member] for member in family):
            dealt[number, rank % FOLDS].append((task, len(family) ** -0.35))
    batches = []
    for (number, fold), members in sorted(dealt.items()):
        examples, graph = sets[number]
        kind, tasks = examples.name.split("-")[0], [task for task, _ in members]
        if kind in ("invented", "augmented"):  # so that large graphs are also learnt without targets
            tasks = [
                _untargeted(task) if at % 3 and task.table.height else task for at, task in enumerate(tasks)
            ]
        weights = {task.table.name: weight for task, weight in members}
        steps = {
            **dict.fromkeys(ENTITY_STEPS, GENERATED.get(kind, 1)),
            **column_steps.step_weights(examples.name, kind in GENERATED),
        }
        steps["rank"] *= _EASY_RANKING if kind in GENERATED else 1
        parts = min(1 + sum(len(task.table.cells) for task in tasks) // _CELLS_PER_BATCH, len(tasks))
        batches += [
            TrainingBatch(examples, graph, fold, tasks[part::parts], Options(), weights, steps)
            for part in range(parts)
        ]
    return batches


def is_real(batch: TrainingBatch) -> bool:
    """Whether people wrote its tables. Those that are done again with the encoder count once."""
    return batch.examples.name.split("-")[0] not in GENERATED and not batch.options.encoder


def _untargeted(task: Task) -> Task:
    return Task(task.table, None, Constraints(link=tuple(sorted(task.named_columns()))))


def other_batches(shared: Path, slices: Sequence[LocalGraph], cache: Path | None) -> Iterator[TrainingBatch]:
    """Published sets on whole graphs, real master lists, and jobs made from these and the slices."""
    for name, (fold, weight) in _DOMAINS.items():
        folders = sorted(graph.parent for graph in (shared / "domains" / name).glob("**/graph.nt.bz2"))
        for folder in folders:
            graph = open_graph(folder / "graph.nt.bz2", cache=cache)
            assert graph.whole is not None
            examples = replace(read_examples(folder, graph.whole), name=name)
            languages = folder.name.split("-")[1:] if name == "esco" else []
            translated = len(set(languages)) > 1
            if translated:
                examples = replace(examples, name="esco into English")
            yield _of_nearest_terms(entity_batch(examples, graph, fold, weight * (0.2 if translated else 1)))
            if translated or not languages:
                encoder = MULTILINGUAL_ENCODER if translated else DEFAULT_ENCODER
                yield _of_nearest_terms(_with_encoder(examples, graph, fold, weight / 2, encoder))
            if name != "autofj" and not translated:
                count = _JOBS_PER_VOCABULARY if len(folders) == 1 else 2
                yield from _jobs(folder.name, graph, count, _LONG, fold, cache)
                yield from _jobs(f"short {folder.name}", graph, count, _SHORT, fold, cache)
    for name, (fold, weight) in _REFERENCES.items():
        graph = open_graph(next((shared / "references" / name).glob("reference.*")), cache=cache)
        yield entity_batch(read_links(shared / "references" / name, graph), graph, fold, weight)
        if name == "phenotypes":
            yield from _jobs(name, graph, _JOBS_PER_VOCABULARY, _LONG, fold, cache)
    for number, folder in enumerate(sorted(each.parent for each in shared.glob("jobs/*/expected.csv"))):
        listed = next(folder.glob("reference.*"), None)
        graph = open_graph(listed, cache=cache) if listed else slices[0]
        yield entity_batch(examples := read_links(folder, graph), graph, number % FOLDS, _REAL_JOB)
        for harder in thinned(examples, listed) if listed and ".csv" in listed.suffixes else ():
            yield entity_batch(*harder, number % FOLDS, GENERATED[THINNED])
    for graph in slices:
        count = _JOBS_PER_SLICE[graph.vocabulary]
        yield from _jobs(graph.vocabulary, graph, count, _ANY_LENGTH, None, cache)
        yield from _jobs(f"short {graph.vocabulary}", graph, count, _SHORT, None, cache)


def _jobs(
    name: str, graph: Graph, count: int, lengths: Sequence[int], fold: int | None, cache: Path | None
) -> Iterator[TrainingBatch]:
    assert graph.whole is not None
    for number, (examples, index) in enumerate(
        reference_jobs(name, graph.whole, count, fold is not None, lengths)
    ):
        job = (
            replace(examples, name="jobs"),
            LocalGraph(index, cache),
            number % FOLDS if fold is None else fold,
        )
        batch = entity_batch(*job, GENERATED["jobs"])
        yield replace(batch, step_weights={**batch.step_weights, "decide": _MADE_UP_DECISION})
        if lengths != _SHORT and len(index.names.key) <= _EMBEDDED_JOB_NAMES:
            yield _with_encoder(*job, GENERATED["jobs"] / 2, DEFAULT_ENCODER)


def entity_batch(examples: Examples, graph: Graph, fold: int, weight: float) -> TrainingBatch:
    """It teaches the steps that link cells, and gives a best guess for every cell."""
    steps = {**dict.fromkeys(column_steps.RECIPES, 0.0), **dict.fromkeys(ENTITY_STEPS, weight)}
    return TrainingBatch(examples, graph, fold, examples.tasks, Options(min_confidence=0), step_weights=steps)


def _of_nearest_terms(batch: TrainingBatch) -> TrainingBatch:
    """Curators often chose a broader term, so their answers say less about what is the same thing."""
    return replace(batch, step_weights={**batch.step_weights, "decide": 0.4 * batch.step_weights["decide"]})


def _with_encoder(examples: Examples, graph: Graph, fold: int, weight: float, encoder: str) -> TrainingBatch:
    batch = entity_batch(replace(examples, name=f"{examples.name}, with the encoder"), graph, fold, weight)
    steps = {**batch.step_weights, "first": 0, "rank": 2.5 * weight}  # it comes in after the first step
    return replace(batch, options=replace(batch.options, encoder=encoder), step_weights=steps)


def read_links(folder: Path, graph: Graph) -> Examples:
    """Tables without targets, and the `expected.csv` beside them."""
    assert graph.whole is not None
    expected = pl.read_csv(folder / "expected.csv", schema_overrides={"entity": pl.String})
    cea = expected.select(
        "table", "row", column="col", answers=pl.col("entity").fill_null(NIL).str.split(" ")
    )
    tasks = [Task(read_tables(path, path.stem)[0]) for path in sorted((folder / "tables").glob("*.csv"))]
    return with_answers(folder.name, tasks, Gold(cea), graph.whole)
