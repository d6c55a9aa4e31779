"""The command line. Each module in this package adds its commands in `register(commands)`.

They import the library inside their handlers, so that `--help` stays instant.
"""

import argparse
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence
from typing import TypeAlias

from annotator import __version__
from annotator.errors import AnnotatorError
from annotator.runs.workers import collect_garbage_rarely

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def main(argv: Sequence[str] | None = None) -> int:
    collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a letter; stderr does this by itself
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="annotator", description="Link table cells, columns and column pairs to a knowledge graph."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__name__}.{module.name}").register(commands)
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.run(arguments) or 0)
    except (AnnotatorError, OSError) as error:
        cause = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        print(f"annotator: {cause}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("annotator: interrupted", file=sys.stderr)
        return 130
