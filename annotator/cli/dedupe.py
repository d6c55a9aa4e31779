"""`annotator dedupe`: find the rows of a table that describe the same thing."""

import argparse
import sys
from pathlib import Path

from annotator.cli import Commands
from annotator.cli._llm_options import add_llm_options
from annotator.cli._table_options import add_reading_options
from annotator.errors import AnnotatorError
from annotator.files import ANNOTATED, only_own_files, whole
from annotator.runs.wording import counted
from annotator.runs.workers import keep_freed_memory
from annotator.tables.reading import READING_OPTIONS

_SURE = 0.9
_FINISHED_WITH_PROBLEMS = 3


def register(commands: Commands) -> None:
    summary = "find the rows of a table that describe the same thing"
    parser = commands.add_parser("dedupe", help=summary, description=summary)
    parser.add_argument("file", metavar="FILE", help="a table of any records; each sheet is taken alone")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help=f"gets {ANNOTATED}/NAME.csv"
    )
    add_reading_options(parser)
    add_llm_options(parser)
    parser.set_defaults(run=_dedupe)


def _dedupe(arguments: argparse.Namespace) -> int:
    keep_freed_memory()
    import numpy as np

    from annotator.pipeline.duplicates import find_clusters
    from annotator.pipeline.judge.pairs import PairJudge
    from annotator.pipeline.judge.polling import poller_for
    from annotator.results.clusters import clustered_csv
    from annotator.runs.writing import file_stem
    from annotator.tables.find import table_name
    from annotator.tables.read import read_tables

    poller, status = poller_for(arguments.llm, arguments.llm_url, arguments.llm_limit, None), 0
    tables = read_tables(arguments.file, **{name: getattr(arguments, name) for name in READING_OPTIONS})
    source = table_name(arguments.file)
    paths = [arguments.out / ANNOTATED / f"{file_stem(source, table.name)}.csv" for table in tables]
    if Path(arguments.file).expanduser().resolve() in map(Path.resolve, paths):
        raise AnnotatorError(f"{arguments.file}: would be replaced by its result; choose another --out")
    with only_own_files(paths):
        for table, path in zip(tables, paths, strict=True):
            for note in table.notes:
                print(f"annotator: warning: {table.name}: {note}", file=sys.stderr)
            judge = PairJudge(poller) if poller and not status else None
            found = find_clusters(table, judge)
            if judge and judge.failure:
                status = _FINISHED_WITH_PROBLEMS
            with whole(path) as scratch:
                scratch.write_bytes(clustered_csv(table, found, judge.said if judge else None))
            sizes, doubtful = np.bincount(found.cluster), int((found.confidence.round(2) < _SURE).sum())
            print(
                f"{counted(table.height, 'row')} in {counted(len(sizes), 'cluster')}, "
                f"{(sizes > 1).sum():,} with duplicates; "
                f"{counted(doubtful, 'row')} with a confidence under {_SURE}: {path}"
            )
    return status
