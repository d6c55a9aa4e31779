"""The command that would spare a long run its searching."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from annotator.errors import ServiceError
from annotator.graph.index import Index
from annotator.graph.remote.pulling.classes import short
from annotator.graph.remote.resemblance import MISSPELT, Resemblance, best
from annotator.graph.remote.service import without_secrets
from annotator.graph.remote.sources import Backend
from annotator.graph.remote.subgraph import Subgraph
from annotator.graph.spec import LIVE_GRAPHS, GraphSpec

_NAMES = 8  # each may cost a search, which the run would make anyway
_NAMESAKES = 10
_STEP_UP = 0.75  # what is left of a vote for each step from an entity's own class


def pull_advice(backend: Backend, spec: GraphSpec, names: Sequence[str]) -> str:
    """`names` are in the table's order, with their repeats."""
    # A name that is repeated belongs to a column such as the country, and not to what the rows are about.
    repeats = Counter(names)
    first = sorted(repeats, key=lambda name: repeats[name] > 1)[:_NAMES]
    guess, kind, out = "", "CLASS", "INDEX"
    with suppress(ServiceError):  # the run itself will report it
        if found := _shared_class(backend, first):
            iri, label = found
            guess, kind = f"The first rows suggest the class {label!r}. ", short(iri)
            out = "-".join([*re.findall(r"\w+", label.lower())[:4], "index"])
    command = ["annotator", "index", *_graph_arguments(spec), "--class", kind, "--out", out]
    return f"{guess}A local index has no such limit: `{shlex.join(command)}`, then `--graph {out}`."


def _graph_arguments(spec: GraphSpec) -> list[str]:
    def shown(url: str) -> str:
        return url if url == without_secrets(url) else "URL"

    arguments = [str(spec.name) if spec.name in LIVE_GRAPHS else shown(str(spec.name))]
    for field in {"dbpedia": ["dbpedia_sparql"], "wikidata": ["wikidata_api", "wikidata_sparql"]}.get(
        str(spec.name), []
    ):
        if (url := getattr(spec, f"{field}_url")) != getattr(GraphSpec, f"{field}_url"):
            arguments += [f"--{field.replace('_', '-')}-url", shown(url)]
    if spec.languages:
        arguments += ["--languages", ",".join(spec.languages)]
    if spec.contact or spec.name == "wikidata":
        arguments += ["--contact", spec.contact or "YOUR_EMAIL"]
    return arguments


def _shared_class(backend: Backend, names: list[str]) -> tuple[str, str] | None:
    """The IRI and label of the class that is nearest to most of these names."""
    search, resemblance, subgraph = backend.searches[0], Resemblance(), Subgraph(backend)
    texts = {name: list(filter(None, map(search.form, search.texts([name])))) for name in names}
    found = search.find([text for tried in texts.values() for text in tried])
    resemblance.learn([*names, *(name for hits in found.values() for _, name in hits)])
    entities = []
    for name, tried in texts.items():
        hits = [hit for text in tried for hit in found.get(text, ())]
        entities.append(best(resemblance.matches([[name]], hits, MISSPELT)[0], _NAMESAKES, 0)[:_NAMESAKES])
    subgraph.outline(iri for iris in entities for iri in iris)
    index = subgraph.index()
    votes = np.sum([_nearness(index, iris) for iris in entities], axis=0)
    if not np.any(votes):
        return None
    winner = np.argmax(votes, keepdims=True)
    return index.classes.iri.take(winner)[0], index.classes.label.take(winner)[0]


def _nearness(index: Index, iris: list[str]) -> np.ndarray:
    """For each class, from 0 to 1: how near the nearest of these entities is."""
    classes, entities = index.classes, index.find_iris(pl.Series(iris, dtype=pl.String))
    nearness = np.zeros(len(classes.iri))
    for typeset in index.entities.typeset[entities[entities >= 0]]:
        # DBpedia states all the classes above an entity's own, too.
        own = classes.of_typeset.type[classes.of_typeset.of(np.array([typeset]))[1]]
        above = classes.ancestors.of(own)[1]
        own = np.setdiff1d(own, classes.ancestors.type[above[classes.ancestors.distance[above] > 0]])
        above = classes.ancestors.of(own)[1]
        np.maximum.at(nearness, classes.ancestors.type[above], _STEP_UP ** classes.ancestors.distance[above])
    return nearness * ~classes.general
