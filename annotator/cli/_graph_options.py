"""The options of every command that opens a graph."""

import argparse
import os
from pathlib import Path
from typing import Any

from annotator.graph.spec import GraphSpec

_REMOTE: dict[str, tuple[Any, str, str]] = {
    "contact": (str, "EMAIL", "your e-mail address or URL; Wikidata allows 20 times the requests with one"),
    "rate": (float, "N", "requests a minute to each service, instead of its usual limit"),
    "lookup_url": (str, "URL", f"a mirror of {GraphSpec.lookup_url}"),
    "dbpedia_sparql_url": (str, "URL", f"a mirror of {GraphSpec.dbpedia_sparql_url}"),
    "wikidata_api_url": (str, "URL", f"a mirror of {GraphSpec.wikidata_api_url}"),
    "wikidata_sparql_url": (str, "URL", f"a mirror of {GraphSpec.wikidata_sparql_url}"),
}


def add_graph_options(parser: argparse.ArgumentParser) -> None:
    # No variable stands in for --graph: tables leave the machine only if the command itself says so.
    parser.add_argument(
        "--graph",
        required=True,
        help="an index folder, an RDF file, dbpedia, wikidata, or the URL of a SPARQL endpoint",
    )
    add_cache_option(parser)
    _add(parser, "language", str, "CODE", "the language of the graph's names, such as de or de,en")
    remote = parser.add_argument_group("remote graphs")
    for field, details in _REMOTE.items():
        _add(remote, field, *details)


def add_cache_option(parser: argparse.ArgumentParser) -> None:
    _add(parser, "cache", Path, "DIR", "keeps indexes of RDF files and replies of remote graphs")


def graph_spec(arguments: argparse.Namespace) -> GraphSpec:
    given = {field: getattr(arguments, field) for field in ("cache", "language", *_REMOTE)}
    return GraphSpec(arguments.graph, **{field: value for field, value in given.items() if value is not None})


def _add(parser: argparse._ActionsContainer, field: str, kind: Any, metavar: str, meaning: str) -> None:
    variable = f"ANNOTATOR_{field.upper()}"
    parser.add_argument(
        f"--{field.replace('_', '-')}",
        type=kind,
        default=os.environ.get(variable) or None,
        metavar=metavar,
        help=f"{meaning} (or set {variable})",
    )
