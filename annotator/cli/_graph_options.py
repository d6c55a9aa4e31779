"""The options of every command that opens a graph."""

import argparse
import os
from pathlib import Path
from typing import Any

from annotator.cli._table_options import add_reading_options
from annotator.graph.spec import WIKIDATA_SPARQL_URL, GraphSpec
from annotator.tables.reading import READING_OPTIONS

_NAMING = (
    ("--name", "name_columns", "COLUMN", "the column of its names; repeat it for a name in several parts"),
    ("--alias", "alias_columns", "COLUMN", "a column of further names, several divided by |; repeatable"),
    ("--label", "label_predicates", "PREDICATE", "the predicate of names in RDF: an IRI or its last part"),
)
_REMOTE: dict[str, tuple[Any, str, str]] = {
    "contact": (
        str,
        "EMAIL",
        "your e-mail address or URL, for the User-Agent; Wikidata's query service needs one",
    ),
    "rate": (
        float,
        "N",
        "requests a minute to each service; default: 60 to Wikidata's query service, 200 to its API "
        "(10 without --contact), 600 to other hosts, and no limit on this machine",
    ),
    "lookup_url": (str, "URL", f"a mirror of {GraphSpec.lookup_url}"),
    "dbpedia_sparql_url": (str, "URL", f"a mirror of {GraphSpec.dbpedia_sparql_url}"),
    "wikidata_api_url": (str, "URL", f"a mirror of {GraphSpec.wikidata_api_url}"),
    "wikidata_sparql_url": (str, "URL", f"a mirror of {WIKIDATA_SPARQL_URL}"),
}


def add_graph_options(parser: argparse.ArgumentParser, required: bool = True) -> None:
    # No variable stands in for --graph: tables leave the machine only if the command itself says so.
    parser.add_argument(
        "--graph",
        required=required,
        action="append",
        help="a master list (any table), an OBO or RDF file, an index folder, dbpedia, wikidata, or the URL "
        "of a SPARQL endpoint; repeat it to add files, such as your own aliases, to the first",
    )
    add_naming_options(parser)
    add_cache_option(parser)
    _add(
        parser,
        "language",
        str,
        "CODE",
        "the language of the graph's names, such as de or de,en; pt-br falls back on pt, Wikidata is "
        "searched in the first, and an index keeps those that it was built with; default: English for "
        "dbpedia and wikidata, else all",
    )
    add_remote_options(parser)


def add_remote_options(parser: argparse.ArgumentParser) -> None:
    remote = parser.add_argument_group("remote graphs")
    for field, details in _REMOTE.items():
        _add(remote, field, *details)


def add_naming_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("master lists and RDF files", "What is not given is found.")
    group.add_argument("--id", dest="id_column", metavar="COLUMN", help="the column of a master list's ids")
    for option, field, metavar, meaning in _NAMING:
        group.add_argument(option, dest=field, action="append", default=[], metavar=metavar, help=meaning)
    add_reading_options(parser)


def naming(arguments: argparse.Namespace) -> dict[str, Any]:
    """Fields of `GraphSpec`."""
    fields = ("id_column", *(each[1] for each in _NAMING), *READING_OPTIONS)
    return {field: getattr(arguments, field) for field in fields}


def add_cache_option(parser: argparse.ArgumentParser) -> None:
    _add(parser, "cache", Path, "DIR", "keeps indexes of files and replies of remote graphs")


def graph_spec(arguments: argparse.Namespace) -> GraphSpec:
    return spec_of(arguments.graph, arguments.language, arguments)


def spec_of(names: list[str], language: str | None, arguments: argparse.Namespace) -> GraphSpec:
    given = {field: getattr(arguments, field) for field in ("cache", *_REMOTE)}
    settings = {field: value for field, value in given.items() if value is not None} | naming(arguments)
    return GraphSpec(names[0], overlays=tuple(names[1:]), language=language, **settings)


def _add(parser: argparse._ActionsContainer, field: str, kind: Any, metavar: str, meaning: str) -> None:
    variable = f"ANNOTATOR_{field.upper()}"
    parser.add_argument(
        f"--{field.replace('_', '-')}",
        type=kind,
        default=os.environ.get(variable) or None,
        metavar=metavar,
        help=f"{meaning} (or set {variable})",
    )
