"""What the user calls a graph. The command line reads these defaults, and must start at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.tables.reading import READING_OPTIONS, Reading

LIVE_GRAPHS = ("dbpedia", "wikidata")
WIKIDATA_SPARQL_URL = "https://query-next.wikidata.org/sparql"
FORMER_WIKIDATA_SPARQL_URL = "https://query.wikidata.org/sparql"  # ends in June 2027


@dataclass(frozen=True)
class ListColumns:
    """The columns of a master list, by their headers. Those not given are found."""

    id: str | None = None  # "" if it has none
    name: tuple[str, ...] = ()  # several are the parts of one name
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class BuildOptions:
    """How files become an index."""

    languages: tuple[str, ...] = ()
    columns: ListColumns = ListColumns()
    reading: Reading = field(default_factory=Reading)
    several_lists: bool = False  # then each takes those of the `columns` that it has
    label_predicates: tuple[str, ...] = ()
    skipped_classes: tuple[str, ...] = ()  # IRIs, or names in DBpedia's or Wikidata's namespace
    memory: int = 2 << 30  # bytes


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
    wikidata_sparql_url: str | None = None  # by default the new address, or the former while that refuses
    rate: float | None = None  # requests a minute to each service, instead of its usual limit
    recheck: bool = field(default=True, compare=False)  # ask an endpoint whether its graph has changed
    overlays: tuple[str | Path, ...] = ()  # further graphs, each of which adds to those before it
    id_column: str | None = None  # of a master list; like the next two, found if not given
    name_columns: str | Sequence[str] = ()  # several are the parts of one name
    alias_columns: str | Sequence[str] = ()
    label_predicates: str | Sequence[str] = ()  # of RDF: IRIs, or their last parts
    encoding: str | None = None  # like the next four, for reading a master list; see `Reading`
    header: bool = True
    header_row: int | None = None
    separator: str | None = None
    hidden_sheets: bool = False

    def __post_init__(self) -> None:
        for setting in ("overlays", "name_columns", "alias_columns", "label_predicates"):
            given = getattr(self, setting)
            object.__setattr__(self, setting, (given,) if isinstance(given, str | Path) else tuple(given))

    @property
    def names(self) -> tuple[str | Path, ...]:
        return self.name, *self.overlays

    @property
    def build_options(self) -> BuildOptions:
        columns = ListColumns(self.id_column, tuple(self.name_columns), tuple(self.alias_columns))
        reading = Reading(**{name: getattr(self, name) for name in READING_OPTIONS})
        return BuildOptions(self.languages, columns, reading, label_predicates=tuple(self.label_predicates))

    def absolute(self) -> "GraphSpec":
        """The same graph from any working folder."""
        name, *overlays = (
            self.names if self.is_remote else (Path(each).expanduser().absolute() for each in self.names)
        )
        return replace(
            self, name=name, overlays=tuple(overlays), cache=self.cache and Path(self.cache).absolute()
        )

    def as_json(self) -> dict[str, Any]:
        """The fields that open these local files again, without those that only remote graphs have."""
        whole = self.absolute()
        naming = "language", "id_column", "name_columns", "alias_columns", "label_predicates"
        files = {"name": str(whole.name), "overlays": list(map(str, whole.overlays))}
        return files | {name: getattr(self, name) for name in (*naming, *READING_OPTIONS)}

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple((self.language or "").lower().replace("_", "-").replace(",", " ").split())

    @property
    def is_remote(self) -> bool:
        remote = [name for name in self.names if _is_remote(name)]
        if remote and self.overlays:
            raise AnnotatorError(
                f"{remote[0]}: a remote graph cannot be combined with another; index a dump of it"
            )
        return bool(remote)


def _is_remote(name: str | Path) -> bool:
    """Only a bare live name or a full URL sends anything out; all else is a path."""
    if not isinstance(name, str):
        return False
    if name in LIVE_GRAPHS and Path(name).exists():
        raise AnnotatorError(
            f"{name}: both a live graph and a path here; write ./{name} for the path, "
            "or run from another folder for the live graph"
        )
    return name in LIVE_GRAPHS or name.lower().startswith(("http://", "https://"))
