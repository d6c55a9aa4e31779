"""From what the user calls a graph to the graph."""

from pathlib import Path

from annotator.graph.interface import Graph, LocalGraph
from annotator.graph.local.folder import open_index


def open_graph(name: str | Path, *, cache: Path | None = None, language: str | None = None) -> Graph:
    """Open an index folder."""
    return LocalGraph(open_index(Path(name)))
