"""From what the user calls a graph to the graph."""

import hashlib
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotator.errors import AnnotatorError
from annotator.graph.spec import GraphSpec

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeAlias

    import pandas as pd
    import polars as pl

    from annotator.graph.interface import Graph

    GraphSource: TypeAlias = str | Path | pd.DataFrame | pl.DataFrame
    GraphSources: TypeAlias = GraphSource | Sequence[GraphSource]


def open_spec(spec: GraphSpec, quiet: bool = False) -> "Graph":
    """Unless `quiet`, says on standard error how the graph's files were understood."""
    if spec.is_remote:
        from annotator.graph.remote.graph import RemoteGraph

        return RemoteGraph(spec)
    from annotator.graph.interface import LocalGraph
    from annotator.graph.local.cache import open_local

    for name in spec.names:
        if name == "":  # which would index the working folder
            raise AnnotatorError("the graph's name is empty")
        if not Path(name).expanduser().exists():
            raise AnnotatorError(
                f"{name}: no such index or file, and not dbpedia, wikidata or an http(s):// URL"
            )
    index = open_local(
        [Path(name).expanduser() for name in spec.names], _cache(spec.cache), spec.build_options
    )
    for note in () if quiet else index.notes:
        print(f"annotator: {note}", file=sys.stderr)
    return LocalGraph(index, _cache(spec.cache), spec.absolute())


def open_graph(name: "GraphSources", **settings: Any) -> "Graph":
    """Open a master list (a file or a DataFrame), an ontology, RDF, an index, or a remote graph.

    A remote graph is "dbpedia", "wikidata" or the URL of a SPARQL endpoint. In a list of graphs, the
    later ones add to the first. The settings are the fields of `GraphSpec`, such as `cache`,
    `language`, `id_column`, `name_columns`, `alias_columns` and `encoding`.
    """
    return open_spec(as_spec(name, **settings))


def pull_index(graph: str, classes: "str | Sequence[str]", out: str | Path, **settings: Any) -> "Graph":
    """Index the instances of classes, and of their subclasses, from a remote graph, and open the index.

    A class is given by label, id or IRI. The settings are those of `open_graph`.
    """
    from annotator.graph.remote.pulling.pull import pull

    spec, out = GraphSpec(graph, **settings), Path(out).expanduser()
    pull(spec, [classes] if isinstance(classes, str) else classes, out, spec.build_options)
    return open_spec(GraphSpec(out, cache=spec.cache), quiet=True)


def as_spec(graphs: "GraphSources | GraphSpec", **settings: Any) -> GraphSpec:
    """What a worker needs to open the same graph. A DataFrame is saved in the cache for that."""
    if isinstance(graphs, GraphSpec):
        return graphs
    listed: Any = graphs if isinstance(graphs, list | tuple) else [graphs]
    if not listed:
        raise AnnotatorError("the list of graphs is empty")
    first, *rest = (
        each if isinstance(each, str | Path) else _saved(each, settings.get("cache")) for each in listed
    )
    return GraphSpec(first, overlays=tuple(rest), **settings)


def _cache(folder: str | Path | None) -> Path:
    from annotator.files import default_cache

    return Path(folder or default_cache()).expanduser()


def _saved(frame: "pd.DataFrame | pl.DataFrame", cache: Path | None) -> Path:
    from annotator.files import whole
    from annotator.graph.local.list_reading import as_rows
    from annotator.tables.frames import from_frame

    if not hasattr(frame, "columns"):
        raise TypeError(f"a graph is a path, a name or a DataFrame, not {type(frame).__name__}")
    if any(getattr(getattr(frame, "index", None), "names", ())):  # after set_index, the ids are there
        frame = frame.reset_index(allow_duplicates=True)  # type: ignore[union-attr]
    content = io.BytesIO()
    rows = as_rows(table := from_frame(frame))
    integers = (rows.to_series(at).cast(int, strict=False) for at in table.integer_columns)
    rows.with_columns(each for each in integers if each.count() == rows[each.name].count()).write_parquet(
        content
    )
    path = _cache(cache) / "lists" / hashlib.sha256(content.getvalue()).hexdigest()[:16] / "list.parquet"
    if not path.exists():
        with whole(path) as scratch:
            scratch.write_bytes(content.getvalue())
    return path
