"""`annotator export`: tables as RDF with a generated ontology."""

import argparse
from pathlib import Path

from annotator.cli import Commands
from annotator.cli._table_options import add_reading_options
from annotator.tables.reading import READING_OPTIONS


def register(commands: Commands) -> None:
    summary = "write tables as RDF with an OWL ontology made from their headers"
    parser = commands.add_parser("export", help=summary, description=summary)
    parser.add_argument("tables", nargs="+", metavar="TABLE_OR_FOLDER")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help=".ttl, .nt, .owl, .rdf or .jsonld"
    )
    parser.add_argument(
        "--base", default="http://example.org/table#", metavar="IRI", help="namespace (default: %(default)s)"
    )
    parser.add_argument(
        "--label-column", metavar="COLUMN", help="header, or number from 0, of the column that names each row"
    )
    add_reading_options(parser)
    parser.set_defaults(run=_export)


def _export(arguments: argparse.Namespace) -> None:
    from annotator.errors import AnnotatorError
    from annotator.files import only_own_files
    from annotator.results.ontology import export_tables
    from annotator.tables.find import find_tables
    from annotator.tables.read import read_tables

    sources = find_tables(arguments.tables)
    if arguments.out.resolve() in {Path(source.location).resolve() for source in sources}:
        raise AnnotatorError(f"{arguments.out}: is one of the inputs; choose another --out")
    reading = {name: getattr(arguments, name) for name in READING_OPTIONS}
    tables = (table for source in sources for table in read_tables(source.location, source.name, **reading))
    with only_own_files([arguments.out]):
        export_tables(tables, arguments.out, arguments.base, arguments.label_column)
