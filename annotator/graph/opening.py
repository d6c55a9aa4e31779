"""From what the user calls a graph to the graph."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotator.errors import AnnotatorError
from annotator.graph.spec import GraphSpec

if TYPE_CHECKING:
    from annotator.graph.interface import Graph


def open_spec(spec: GraphSpec) -> "Graph":
    if spec.is_remote:
        from annotator.graph.remote.graph import RemoteGraph

        return RemoteGraph(spec)
    from annotator.files import default_cache
    from annotator.graph.interface import LocalGraph
    from annotator.graph.local.folder import open_local

    path = Path(spec.name).expanduser()
    if spec.name == "":  # which would index the working folder
        raise AnnotatorError("the graph's name is empty")
    if not path.exists():
        raise AnnotatorError(
            f"{spec.name}: no such index or RDF file, and not dbpedia, wikidata or an http(s):// URL"
        )
    return LocalGraph(open_local(path, Path(spec.cache or default_cache()).expanduser(), spec.languages))


def open_graph(name: str | Path, **settings: Any) -> "Graph":
    """Open an index folder, an RDF file, "dbpedia", "wikidata" or the URL of a SPARQL endpoint.

    The settings are the fields of `GraphSpec`, such as `cache`, `language` and `contact`.
    """
    return open_spec(GraphSpec(name, **settings))
