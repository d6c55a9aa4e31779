"""A pull from its classes to its index."""

import dataclasses
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from annotator.errors import AnnotatorError, ServiceError
from annotator.graph.local.building import write_triples
from annotator.graph.local.folder import refuse_to_overwrite, write_built
from annotator.graph.local.progress import warn
from annotator.graph.remote.cache import ReplyCache, folder_for
from annotator.graph.remote.freshness import drop_if_changed
from annotator.graph.remote.pulling.classes import Instances, TooLarge, find_class, short
from annotator.graph.remote.pulling.gathering import Gathered
from annotator.graph.remote.pulling.pages import Pages
from annotator.graph.remote.service import WebService
from annotator.graph.remote.sources import open_store
from annotator.graph.remote.wikidata import SCHOLARLY_ARTICLE, SCHOLARLY_ELSEWHERE
from annotator.graph.spec import LIVE_GRAPHS, BuildOptions, GraphSpec, ListColumns
from annotator.graph.vocabulary import combined

_PAGES_FORMAT = 1  # raise it when a stage asks or stores something else
_DESCRIPTION = "http://schema.org/description"
_LONGEST_PAUSE = timedelta(days=7)  # after that, what was fetched is too old to be mixed with the rest
_INSTANCES_PER_REQUEST, _FURTHER_REQUESTS, _SECONDS_PER_REQUEST = 300, 30, 0.5  # about


def pull(spec: GraphSpec, classes: Sequence[str], out: Path, options: BuildOptions) -> int:
    """Index the instances of these classes and their subclasses, and return the number of triples."""
    if not spec.is_remote:
        raise AnnotatorError(f"{spec.name}: --class is for dbpedia, wikidata or the URL of a SPARQL endpoint")
    if options.columns != ListColumns() or options.label_predicates:
        raise AnnotatorError("--id, --name, --alias and --label are for files, and not for a remote graph")
    if not classes or not all(name.strip() for name in classes):
        raise AnnotatorError("say which kind of thing to pull, such as --class museum")
    refuse_to_overwrite(out)
    store, index_words = open_store(spec)
    if not store.words.description:  # a run takes Wikidata's from its API
        store = dataclasses.replace(
            store, words=dataclasses.replace(store.words, description=(_DESCRIPTION,))
        )
    with _resumable(store.endpoint, spec, classes):
        tops = dict(sorted(find_class(store, name.strip()) for name in classes))
        title = " and ".join(_title(iri, label) for iri, label in tops.items())
        pages = Pages(store.endpoint)
        try:
            instances = Instances(store, pages, list(tops))
        except TooLarge as excess:
            raise AnnotatorError(
                f"{title}: with over {excess}, too large to pull; choose a narrower class, "
                "or download the graph's dump and run `annotator index DUMP --out INDEX`"
            ) from None
        if (
            SCHOLARLY_ARTICLE in instances.classes
            and spec.name == "wikidata"
            and not spec.wikidata_sparql_url
        ):
            warn(SCHOLARLY_ELSEWHERE)
        if not instances.count:
            raise AnnotatorError(f"{title}: has no instances in {store.endpoint.name}")
        warn(f"{title}: {_size_and_time(instances, store.endpoint)}")
        listed = instances.listed()
        store.endpoint.answers.note(listed=True)
        gathered = Gathered(store, pages, listed)
        source = spec.name if spec.name in LIVE_GRAPHS else "an endpoint"
        note = f"this index holds {len(listed):,} instances of {title} from {source}, and what they point to"
        if options.skipped_classes:
            note += f", less all instances of {' and '.join(options.skipped_classes)}"
        build = partial(
            write_triples,
            gathered.triples(),
            gathered.count,
            options=dataclasses.replace(options, languages=store.languages),
            popularity=gathered.popularity,
            words=index_words or combined(),
        )
        write_built(lambda folder: build(folder).noting(note), out)
        return gathered.count


def _title(iri: str, label: str) -> str:
    return label if label.lower() in (iri.lower(), short(iri).lower()) else f"{label} ({short(iri)})"


def _size_and_time(instances: Instances, endpoint: WebService) -> str:
    requests = instances.count // _INSTANCES_PER_REQUEST + _FURTHER_REQUESTS
    seconds = timedelta(seconds=round(requests * max(endpoint.interval, _SECONDS_PER_REQUEST)))
    classes = f" in {len(instances.classes):,} classes" * (len(instances.classes) > 1)
    return (
        f"{instances.count:,} instances{classes}. Pulling them takes about {requests:,} requests, "
        f"or {seconds}{endpoint.pace}; longer if the service is busy."
    )


@contextmanager
def _resumable(endpoint: WebService, spec: GraphSpec, classes: Sequence[str]) -> Iterator[None]:
    """Give the endpoint a cache for this pull alone, which lasts only until the pull is done or refused."""
    asked = _PAGES_FORMAT, endpoint.cache_key, sorted(set(classes)), spec.languages
    folder = folder_for(spec.cache, repr(asked))
    try:
        lock = FileLock(folder.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise AnnotatorError("the same pull is running already") from None
    with lock:
        endpoint.answers = pages = ReplyCache(folder)
        pages.begin(f"{endpoint.name} (unfinished pull of {', '.join(classes)})")
        if time.time() - pages.about["since"] > _LONGEST_PAUSE.total_seconds():
            pages.clear()
        try:
            if spec.name not in LIVE_GRAPHS:
                drop_if_changed(endpoint)
            if not pages.is_empty():
                warn(f"going on with the pull begun on {date.fromtimestamp(pages.about['since'])}")
            yield
        except ServiceError as error:
            raise ServiceError(f"{error} (run the same command again to go on)") from None
        except AnnotatorError:
            if not pages.about.get("listed"):  # the graph may have the class by the next try
                pages.remove()
            raise
        pages.remove()
