"""What the rest of the program asks of a graph, local or remote."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from annotator.graph.index import Index
from annotator.graph.spec import GraphSpec


@dataclass(frozen=True)
class Sought:
    """The names in one table that a remote graph should fetch candidates for."""

    rows: Sequence[Sequence[int]]  # the mentions that stand together in each distinct row
    spellings: Sequence[Sequence[str]]  # for each mention: its cleaned text, then other readings, best first
    iris: Sequence[str] = ()  # the entities and classes that constraints name
    properties: Sequence[str] = ()  # the properties that constraints name


class Graph(Protocol):
    @property
    def vocabulary(self) -> str:
        """The name of the profile that the graph follows: rdf, dbpedia or wikidata."""

    @property
    def identity(self) -> str:
        """Changes whenever results might."""

    @property
    def whole(self) -> Index | None:
        """The whole graph, if it is at hand."""

    @property
    def cache(self) -> Path | None:
        """The folder for what is computed from the graph, if it was opened with one."""

    def index_for(self, sought: Sought) -> Index:
        """An index that holds at least what bears on these names."""

    def index_around(self, iris: Iterable[str]) -> Index:
        """An index with at least these entities, their facts, and their objects' names and classes."""

    def sample_index(self, rows_per_class: int, seed: int) -> Index:
        """An index that holds at least so many instances of each common class, as `index_around` does."""

    def forecast(self, names: Iterable[str]) -> None:
        """Before a run, warn if looking up these names will take long."""


def has_integer_ids(graph: Graph) -> bool:
    return graph.whole is not None and graph.whole.integer_ids


@dataclass(frozen=True)
class LocalGraph:
    whole: Index
    cache: Path | None = None
    spec: GraphSpec | None = None  # what it was opened from

    @property
    def vocabulary(self) -> str:
        return self.whole.vocabulary

    @property
    def identity(self) -> str:
        return self.whole.identity

    def index_for(self, sought: Sought) -> Index:
        return self.whole

    def index_around(self, iris: Iterable[str]) -> Index:
        return self.whole

    def sample_index(self, rows_per_class: int, seed: int) -> Index:
        return self.whole

    def forecast(self, names: Iterable[str]) -> None:
        pass
