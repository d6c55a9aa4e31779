"""Handing batches, and the chunks of large files, to the workers."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from annotator.errors import AnnotatorError
from annotator.pipeline.annotation import Annotation
from annotator.pipeline.candidates.ngrams import ngram_index
from annotator.pipeline.chunks import chunk
from annotator.pipeline.columns.terms import is_schema
from annotator.pipeline.features.lexicon import lexicon
from annotator.pipeline.features.meaning import embeddings
from annotator.pipeline.run import chunk_annotator
from annotator.pipeline.task import Task
from annotator.runs.batch import Item, Setup, run_batch, shared_graph
from annotator.runs.checkpoints import CHUNKS, Entry, digest, read_chunk, write_chunk
from annotator.runs.planning import is_spread, may_crash
from annotator.runs.workers import Call, Crash, Workers

Plan: TypeAlias = Sequence[Mapping[str, int]]  # for each batch, the weight of each file, by name
_Show: TypeAlias = Callable[[float], None]  # takes the weight that is finished

CRASHED = "made its worker crash, perhaps for want of memory"


def run_batches(
    setup: Setup, items: Mapping[str, Item], plan: Plan, workers: Workers, entries: dict[str, Entry]
) -> None:
    """Add the entries that are missing, as they come."""
    left = {name: batch[name] for batch in plan for name in batch if name in items and name not in entries}
    total = sum(left.values())
    if left and workers.count > 1:
        embed_names(setup)
    large = [name for name, weight in left.items() if is_spread(weight, total, workers.count)]
    batches = ([items[name] for name in batch if name in left and name not in large] for batch in plan)
    with _progress(total, lambda: f"{len(entries):,} of {len(items):,} files") as show:
        schedule = _Schedule(setup, workers, left, entries, show)
        schedule.share_batches(list(filter(None, batches)))
        for name in large:  # last, as this process must read them itself
            schedule.share_chunks(items[name])


@dataclass
class _Schedule:
    setup: Setup
    workers: Workers
    weights: Mapping[str, int]
    entries: dict[str, Entry]
    show: _Show
    finished: float = 0  # weight

    def share_batches(self, batches: Sequence[Sequence[Item]]) -> None:
        """A batch that crashes is halved until the file at fault is found."""
        is_suspect = False
        while batches:
            halves: list[Sequence[Item]] = []
            calls = [
                Call(partial(run_batch, self.setup, batch), is_suspect or self._may_crash(batch))
                for batch in batches
            ]
            self.workers.execute(calls, partial(self._batch_done, batches, halves))
            batches, is_suspect = halves, True

    def _may_crash(self, batch: Sequence[Item]) -> bool:
        is_alone = len(self.weights) == 1 and not self.entries
        return not is_alone and any(may_crash(each.source, self.weights[each.source.name]) for each in batch)

    def _batch_done(
        self, batches: Sequence[Sequence[Item]], halves: list[Sequence[Item]], number: int, result: Any
    ) -> None:
        batch = batches[number]
        if not isinstance(result, Crash):
            self._add(result)
        elif len(batch) > 1:
            halves += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        else:
            source = batch[0].source
            self._add([Entry(source.name, batch[0].settings, problems=[f"{source.location}: {CRASHED}"])])

    def _add(self, entries: Sequence[Entry]) -> None:
        self.entries.update((entry.name, entry) for entry in entries)
        self.finished += sum(self.weights[entry.name] for entry in entries)
        self.show(self.finished)

    def share_chunks(self, item: Item) -> None:
        self.workers.warm_up(partial(_study_graph, self.setup))  # they would idle through the first chunk
        self._add(run_batch(self.setup, [item], lambda entry: partial(self._spread, entry)))

    def _spread(self, entry: Entry, task: Task, numbers: range) -> Iterator[Annotation]:
        """Each chunk is saved as it is finished, and those that an earlier run saved are not done again."""
        table, folder = task.table, self.setup.folder
        # The engine may make several tables of one, as when it gives each item of a list a row.
        shape = [table.name, table.header, table.rows, table.cells.hash().to_numpy(), repr(task.constraints)]
        whole = digest(entry.settings, entry.content, shape)
        saved = folder.names(CHUNKS)
        left = [number for number in numbers if f"{whole}-{number}.zip" not in saved]
        unfinished = len(left)

        def done(_: int, result: Any) -> None:
            nonlocal unfinished
            if isinstance(result, Crash):
                raise AnnotatorError(f"{table.name}: {CRASHED}")
            unfinished -= 1
            self.show(self.finished + self.weights[entry.name] * (1 - unfinished / numbers.stop))

        calls = (Call(partial(run_chunk, self.setup, f"{whole}-{at}", chunk(task, at))) for at in left)
        self.workers.execute(calls, done)
        return (read_chunk(folder, f"{whole}-{number}", table) for number in numbers)


def _study_graph(setup: Setup) -> None:
    if not setup.graph.is_remote and (index := shared_graph(setup.graph, setup.identity).whole) is not None:
        ngram_index(index)
        lexicon(index)


def embed_names(setup: Setup) -> None:
    """Here, with one progress bar, and not in whichever worker first needs them."""
    graph, encoder = shared_graph(setup.graph, setup.identity), setup.options.encoder
    if encoder and encoder != "none" and graph.whole is not None and not is_schema(graph.whole):
        _ = embeddings(graph.whole, encoder, graph.cache).names


def run_chunk(setup: Setup, key: str, task: Task) -> None:
    annotate = chunk_annotator(shared_graph(setup.graph, setup.identity), setup.options)
    write_chunk(setup.folder, key, annotate([task])[0])


@contextmanager
def _progress(weight: int, caption: Callable[[], str]) -> Iterator[_Show]:
    """A bar, on a terminal only. It moves by the files' sizes, so that the time left is about right."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "Annotating {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=weight, bar_format=layout, leave=False) as bar:

        def show(finished: float) -> None:
            bar.set_postfix_str(caption(), refresh=False)
            bar.update(max(0, int(finished) - bar.n))

        yield show
