"""`annotator export`: tables as RDF with a generated ontology."""

import argparse
from pathlib import Path

from annotator.cli import Commands
from annotator.cli._table_options import add_reading_options
from annotator.tables.reading import READING_OPTIONS

_DETAILS = """\
A table is a class, named after its label column, or after the file if that
header is just name, title or label. Each row is an instance. Another column of
names is an object property, with one individual for each text, across tables
too. Local names are ASCII, and numbered where they collide, as in :Monaco-2.

the other columns are data properties:
  plain numbers, such as 1.4 billion  xsd:integer, decimal or double
  dates                               xsd:date, gYearMonth, gYear or dateTime
  yes and no, or true and false       xsd:boolean

A column stays text if any number has a unit, limit, range, remark or two
readings (1.234), or if its dates are ambiguous, BC or have a remark.
"""


def register(commands: Commands) -> None:
    summary = "write tables as RDF with an OWL ontology made from their headers"
    parser = commands.add_parser(
        "export",
        help=summary,
        description=summary,
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("tables", nargs="+", metavar="TABLE_OR_FOLDER")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help=".ttl, .nt, .owl, .rdf or .jsonld; only an unedited earlier export is replaced",
    )
    parser.add_argument(
        "--base", default="http://example.org/table#", metavar="IRI", help="namespace (default: %(default)s)"
    )
    parser.add_argument(
        "--label-column",
        metavar="COLUMN",
        help="header, or number from 0, of the column that names each row; default: the leftmost "
        "of distinct names",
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
