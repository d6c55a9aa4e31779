"""How a benchmark wants its answers written, as its targets and tables show. Its gold is not consulted."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from annotator.semtab.formats import KEYS, Format
from annotator.semtab.key_order import UNORDERED_KEYS, shown_order
from annotator.semtab.task_files import find_task_files, read_keyed

_ROUND_1 = re.compile(r"round[ _-]?1(?!\d)", re.IGNORECASE)


class Conventions(NamedTuple):
    format: Format
    one_class: bool  # a column takes one class, not a set


def default_format(vocabulary: str) -> Format:
    return Format.semtab2020 if vocabulary == "wikidata" else Format.semtab2019


def find_conventions(
    targets: Path | None, tables: Mapping[str, str | Path], vocabulary: str, format: str | None = None
) -> Conventions:
    """`tables` has the tables' files by name, and `format` is the user's choice, if any."""
    files = find_task_files(targets, "targets") if targets else {}
    cells = read_keyed(files["cea"], UNORDERED_KEYS) if "cea" in files else None
    columns = read_keyed(files["cta"], KEYS["cta"]) if "cta" in files else None
    if not format and cells is not None:
        format = shown_order(cells, tables, columns)
    elif not format and files and vocabulary != "dbpedia":
        format = Format.semtab2020  # only DBpedia's challenge of 2019 ever took sets of classes
    format = Format(format or default_format(vocabulary))
    if format is Format.semtab2020 or columns is None:
        return Conventions(format, format is Format.semtab2020)
    # Of the benchmarks in this format, only BiodivTab asks for header cells.
    asks_headers = cells is not None and bool((cells["second"] == 0).any())
    return Conventions(format, asks_headers or bool(_ROUND_1.search(files["cta"].name)))
