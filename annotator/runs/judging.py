"""A run with a language model. Its limit and trust span all tables, which are therefore written last."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

from annotator.pipeline.judge.consulting import judge
from annotator.pipeline.judge.opinions import widened
from annotator.pipeline.judge.polling import Poller
from annotator.runs.batch import Finished, Item, Setup, annotate_items, save, shared_graph
from annotator.runs.checkpoints import Entry
from annotator.runs.scheduling import CRASHED, Plan, embed_names
from annotator.runs.workers import Call, Crash, Workers


def run_judged(
    setup: Setup, items: Mapping[str, Item], plan: Plan, workers: Workers, poller: Poller
) -> tuple[dict[str, Entry], list[str]]:
    """The entries, and why the model could not be asked, if so. Only its stored replies are resumed."""
    batches = list(filter(None, ([items[name] for name in batch if name in items] for batch in plan)))
    entries: dict[str, Entry] = {}
    finished: list[list[Finished]] = [[] for _ in batches]

    def done(number: int, result: tuple[list[Entry], list[Finished]] | Crash) -> None:
        if isinstance(result, Crash):
            for item in batches[number]:
                problem = f"{item.source.location}: its batch {CRASHED}"
                entries[item.source.name] = Entry(item.source.name, item.settings, problems=[problem])
        else:
            entries.update((entry.name, entry) for entry in result[0])
            finished[number] = result[1]

    if workers.count > 1:
        embed_names(setup)
    with_rivals = replace(setup, options=widened(setup.options))
    workers.execute((Call(partial(annotate_items, with_rivals, batch)) for batch in batches), done)
    graph, every = shared_graph(setup.graph, setup.identity), [each for own in finished for each in own]
    tasks, found = [each.task for each in every], [each.annotation for each in every]
    annotations, poll = judge(tasks, found, graph, setup.options, poller)
    judged = (each._replace(annotation=new) for each, new in zip(every, annotations, strict=True))
    for own in filter(None, finished):
        save(setup, graph, *zip(*islice(judged, len(own)), strict=True))
    return entries, list(filter(None, [poll.failure]))
