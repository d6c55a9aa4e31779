"""What the rest of the program asks of a graph, local or remote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from annotator.graph.index import Index


@dataclass(frozen=True)
class Sought:
    """The names in one table that a remote graph should fetch candidates for."""

    rows: Sequence[Sequence[int]]  # the mentions that stand together in each distinct row
    spellings: Sequence[Sequence[str]]  # for each mention: its cleaned text, then other readings, best first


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

    def index_for(self, sought: Sought) -> Index:
        """An index that holds at least what bears on these names."""


@dataclass(frozen=True)
class LocalGraph:
    whole: Index

    @property
    def vocabulary(self) -> str:
        return self.whole.vocabulary

    @property
    def identity(self) -> str:
        return self.whole.identity

    def index_for(self, sought: Sought) -> Index:
        return self.whole
