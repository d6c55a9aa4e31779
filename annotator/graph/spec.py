"""What the user calls a graph. The command line reads these defaults, and must start at once."""

from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError

LIVE_GRAPHS = ("dbpedia", "wikidata")


@dataclass(frozen=True)
class ListColumns:
    """The columns of a master list, by their headers. Those not given are found."""

    id: str | None = None
    name: tuple[str, ...] = ()  # several are the parts of one name
    aliases: tuple[str, ...] = ()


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
