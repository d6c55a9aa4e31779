"""`annotator fetch`: download a public benchmark or the DBpedia dump."""

import argparse
import os
from pathlib import Path

from annotator.benchmark.data_sets import DATA_SETS, DBPEDIA, DBPEDIA_DOWNLOADS, ZENODO, default_destination
from annotator.cli import Commands

_DETAILS = """\
sources:
  semtab2019-round1 to 4           Zenodo 3518539
  semtab2020-round1 to 4           Zenodo 4282879
  toughtables-dbp, toughtables-wd  Zenodo 4246370
  biodivtab-dbp, biodivtab-wd      Zenodo 7319654
  dbpedia-2016-10                  the ontology, and the English labels,
                                   instance_types, mappingbased_objects,
                                   mappingbased_literals, persondata, redirects
                                   and disambiguations

semtab2020 and the sets that end in -wd are for Wikidata, and the others for
DBpedia. A set lands as tables/, targets/, gt/ and name.txt. Where it has gold
but no targets, the gold's keys become the targets. A folder that holds
anything else is never written to.

A broken transfer resumes unless the server's file has changed, and a busy
server is asked up to four more times. If a host stays down, the error names
each file's address and the path to save it under; with the files there,
nothing is sent.

A file must have the announced length and end as its format requires; there are
no checksums beyond those inside the archives. An archive is refused whole if
it is damaged, if a member's path leaves the folder, or if it unpacks to more
than 20 GB.
"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "fetch",
        help="download a SemTab data set or the DBpedia 2016-10 dump",
        epilog=_DETAILS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", choices=[*DATA_SETS, DBPEDIA], metavar="NAME", help="one of %(choices)s")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="default: data/NAME; data/roundN for SemTab 2019; CACHE/downloads/NAME for the dump",
    )
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keeps the archives, under downloads/")
    for option, variable, default in (
        ("--zenodo-url", "ANNOTATOR_ZENODO_URL", ZENODO),
        ("--dump-url", "ANNOTATOR_DUMP_URL", DBPEDIA_DOWNLOADS),
    ):
        parser.add_argument(
            option,
            default=os.environ.get(variable) or default,
            metavar="URL",
            help=f"a mirror of {default} (or set {variable})",
        )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from annotator.benchmark.fetch import fetch_data_set, fetch_dbpedia
    from annotator.files import default_cache

    name, downloads = arguments.name, (arguments.cache or default_cache()) / "downloads"
    if name == DBPEDIA:
        destination = arguments.out or downloads / name
        fetched = fetch_dbpedia(destination, arguments.dump_url)
    else:
        destination = arguments.out or default_destination(name)
        fetched = fetch_data_set(name, destination, downloads, arguments.zenodo_url)
    print(f"{name} is {'now' if fetched else 'already'} in {destination}")
