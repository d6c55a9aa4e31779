"""`annotator index`: build an index from RDF, OBO, a dump, a master list or a remote graph's classes."""

import argparse
import re
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.cli import Commands
from annotator.cli._graph_options import add_cache_option, add_naming_options, add_remote_options, spec_of
from annotator.graph.spec import BuildOptions, GraphSpec

if TYPE_CHECKING:
    from annotator.encoder import Encoder
    from annotator.graph.index import Index

_LEAST_MEMORY, _MOST_MEMORY = 500 << 20, 1000 << 30

_DETAILS = """\
--out is replaced only once the new index is complete. After kill -9, delete
the .*.partial folder beside it. A damaged index is refused; its large arrays
are checked in samples, and whole after a copy.

Folders are searched to any depth, but a table is read only where it is named.
A bad line of N-Triples, Wikidata's dump or OBO is skipped, and any other fault
stops the build. Relative IRIs are resolved against the declared base, or else
the file's URL.

what is kept:
  - One label is an entity's own, and the others are aliases. Without any,
    ex:NewYork is "New York". Descriptions are cut at 300 characters.
  - Predicates without a special meaning are facts. Home pages, and foreign
    IRIs of which the graph says nothing, are text.
  - Classes are entities too if they are OBO terms, or if there are ten for
    each instance. With at most five instances for each class, so are those
    without instances, and from 200 classes all. DBpedia's and Wikidata's
    never become so.
  - A SKOS concept's scheme is its class. A concept can be a column's class if
    it has a definition, or the graph is at most 5,000 concepts.
  - A property is followed upwards if it is transitive, or labelled like
    "part of" or "located in". Ancestors are followed for eight steps.
  - In DBpedia, a redirect gives its title and links to its target. A
    disambiguation page gives its title to what it lists, and is an entity only
    if a fact points to it.
  - In Wikidata, statements of the best rank are kept, and no disambiguation
    pages, categories or templates.
"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "index",
        help="build an index from RDF, OBO, a master list, or some classes of a remote graph",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="GRAPH",
        help="files or folders with RDF in any syntax, OBO, Wikidata JSON or a table (plain, .gz, .bz2, .xz, "
        ".zst or .zip); or, with --class, dbpedia, wikidata or the URL of a SPARQL endpoint",
    )
    parser.add_argument(
        "--class",
        dest="classes",
        nargs="+",
        action="extend",
        default=[],
        metavar="CLASS",
        help="pull the instances of a remote graph's class and its subclasses: a label, an id or an IRI",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="INDEX", help="a new folder, or an index")
    parser.add_argument(
        "--languages",
        type=_languages,
        nargs="+",
        default=[],
        metavar="CODE",
        help="keep only text in these, the first preferred for labels (default: all, with English labels; "
        "English for dbpedia and wikidata)",
    )
    parser.add_argument(
        "--skip-class",
        nargs="+",
        action="extend",
        default=[],
        metavar="CLASS",
        help="leave out the instances of a class and its subclasses: an IRI, or a name such as Q13442814",
    )
    parser.add_argument(
        "--memory",
        type=_size,
        default="2GB",
        metavar="SIZE",
        help="working memory, from 500MB, with a thread for each 400 MB; it changes no byte of the index "
        "(default: %(default)s)",
    )
    add_naming_options(parser)
    parser.add_argument(
        "--encoder",
        metavar="NAME_OR_FOLDER",
        help="embed names and descriptions into the cache now, not at their first use; above 5 million "
        "names, only candidates are ever embedded",
    )
    add_cache_option(parser)
    add_remote_options(parser)
    parser.set_defaults(run=run)


def _languages(text: str) -> list[str]:
    codes = text.replace(",", " ").split()
    if not all(re.fullmatch(r"([a-z]{2,3}|simple)([-_][a-z0-9]+)*", code.lower()) for code in codes):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language code, such as en")
    return codes


def _size(text: str) -> int:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([mg])i?b?)?", text.lower())
    size = float(parts[1]) * (2**20 if parts[2] == "m" else 2**30) if parts else 0
    if not _LEAST_MEMORY <= size <= _MOST_MEMORY:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size from 500MB to 1000GB")
    return int(size)


def run(arguments: argparse.Namespace) -> None:
    from annotator.graph.local.folder import open_index

    encoder = _encoder(arguments.encoder) if arguments.encoder else None  # a wrong name fails at once
    languages = ",".join(code for codes in arguments.languages for code in codes)
    spec = spec_of(arguments.sources, languages, arguments)
    options = replace(
        spec.build_options, skipped_classes=tuple(arguments.skip_class), memory=arguments.memory
    )
    started, out = time.perf_counter(), arguments.out.absolute()
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    try:
        triples = _build(spec, arguments.classes, arguments.out, options)
    finally:
        signal.signal(signal.SIGTERM, usual)
    index, seconds = open_index(out), time.perf_counter() - started
    megabytes = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    for note in index.notes:
        print(f"annotator: {note}", file=sys.stderr)
    print(
        f"Indexed {triples:,} triples in {seconds:.1f} s: {arguments.out} "
        f"({megabytes:,.1f} MB, {index.vocabulary} vocabulary)\n"
        f"{len(index):,} entities, {len(index.names.key):,} names, {len(index.outgoing.entity):,} links, "
        f"{len(index.literals.value):,} values, {len(index.classes.iri):,} classes, "
        f"{len(index.properties.iri) - 1:,} properties"
    )
    if encoder:
        print(_embed(index, encoder, arguments.cache))


def _build(spec: GraphSpec, classes: list[str], out: Path, options: BuildOptions) -> int:
    # Without --class, a folder that is called dbpedia or wikidata is meant.
    if classes or (not all(Path(name).exists() for name in spec.names) and spec.is_remote):
        from annotator.graph.remote.pulling.pull import pull

        return pull(spec, classes, out, options)
    from annotator.graph.local.folder import build_index

    return build_index([Path(name) for name in spec.names], out, options)


def _encoder(name: str) -> "Encoder":
    from annotator.encoder import load_encoder

    return load_encoder(name)


def _embed(index: "Index", encoder: "Encoder", cache: Path | None) -> str:
    from annotator.files import default_cache
    from annotator.graph.embeddings import MAX_STORED, Embeddings

    embedded = Embeddings(index, encoder, Path(cache or default_cache()).expanduser())
    if names := len(embedded.names.stored):
        return f"Embedded {names:,} names and {len(embedded.descriptions.stored):,} descriptions"
    return f"With over {MAX_STORED:,} names, only each table's candidates are embedded"
