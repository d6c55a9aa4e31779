"""The master lists of an open graph, with their cells as written. An index has only their values."""

from functools import lru_cache
from pathlib import Path

from annotator.graph.interface import Graph, LocalGraph
from annotator.graph.local.cache import open_local
from annotator.graph.local.folder import fitted
from annotator.graph.local.list_reading import read_list
from annotator.graph.local.master_lists import MasterList
from annotator.graph.local.sources import is_table
from annotator.graph.spec import GraphSpec


def written_lists(graph: Graph) -> list[MasterList]:
    if not isinstance(graph, LocalGraph) or graph.spec is None or graph.cache is None:
        return []
    return _read(graph.spec, graph.cache, graph.identity)


@lru_cache(2)
def _read(spec: GraphSpec, cache: Path, identity: str) -> list[MasterList]:
    paths = list(map(Path, spec.names))
    if not any(map(is_table, paths)):
        return []
    options = fitted(spec.build_options, paths)
    return [
        read_list(path, options, open_local(paths[:at], cache, options) if at else None)
        for at, path in enumerate(paths)
        if is_table(path)
    ]
