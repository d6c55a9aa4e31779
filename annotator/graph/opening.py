"""From what the user calls a graph to the graph."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotator.errors import AnnotatorError

if TYPE_CHECKING:  # the command line reads this module's defaults, and must start at once
    from annotator.graph.interface import Graph

LIVE_GRAPHS = ("dbpedia", "wikidata")


@dataclass(frozen=True)
class GraphSpec:
    """All that it takes to open a graph, in this process or in a worker."""

    name: str | Path  # a `Path` is always local
    cache: Path | None = None
    language: str | None = None  # one code, or several with commas, the preferred one first
    contact: str | None = None  # the user's e-mail address or URL, which services see
    lookup_url: str = "https://lookup.dbpedia.org/api/search"
    dbpedia_sparql_url: str = "https://dbpedia.org/sparql"
    wikidata_api_url: str = "https://www.wikidata.org/w/api.php"
    wikidata_sparql_url: str = "https://query.wikidata.org/sparql"
    rate: float | None = None  # requests a minute to each service, instead of its usual limit

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple((self.language or "").lower().replace(",", " ").split())

    @property
    def is_remote(self) -> bool:
        """Only a bare live name or a full URL sends anything out; all else is a path."""
        if not isinstance(self.name, str):
            return False
        if self.name in LIVE_GRAPHS and Path(self.name).exists():
            raise AnnotatorError(
                f"{self.name}: both a live graph and a path here; write ./{self.name} for the path, "
                "or run from another folder for the live graph"
            )
        return self.name in LIVE_GRAPHS or self.name.lower().startswith(("http://", "https://"))

    def open(self) -> "Graph":
        if self.is_remote:
            from annotator.graph.remote.graph import RemoteGraph

            return RemoteGraph(self)
        from annotator.files import default_cache
        from annotator.graph.interface import LocalGraph
        from annotator.graph.local.folder import open_local

        path = Path(self.name).expanduser()
        if self.name == "":  # which would index the working folder
            raise AnnotatorError("the graph's name is empty")
        if not path.exists():
            raise AnnotatorError(
                f"{self.name}: no such index or RDF file, and not dbpedia, wikidata or an http(s):// URL"
            )
        return LocalGraph(open_local(path, Path(self.cache or default_cache()).expanduser(), self.languages))


def open_graph(name: str | Path, **settings: Any) -> "Graph":
    """Open an index folder, an RDF file, "dbpedia", "wikidata" or the URL of a SPARQL endpoint.

    The settings are the fields of `GraphSpec`, such as `cache`, `language` and `contact`.
    """
    return GraphSpec(name, **settings).open()
