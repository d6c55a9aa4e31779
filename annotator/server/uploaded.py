"""Reading a file that someone sent, in such a way that no file can end the server."""

import os
import pickle
import subprocess
import sys
import threading
import time

import psutil

from annotator.errors import AnnotatorError
from annotator.server.limits import MAX_READING_MEMORY, MAX_READING_SECONDS, check_size
from annotator.tables.read import read_bytes
from annotator.tables.reading import Reading
from annotator.tables.table import Table

# Workbooks, Parquet and compressed files can ask for any amount of memory, and compiled readers then abort.
_PACKED = (b"PK", b"\xd0\xcf", b"PAR1", b"\x1f\x8b", b"BZh", b"\xfd7z")
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as own; own.answer()"


def read_upload(content: bytes, filename: str, reading: Reading, bounded: bool = True) -> list[Table]:
    """A reference is not `bounded` by the size of a table."""
    if not content.startswith(_PACKED):
        return _read(content, filename, reading, bounded)
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", _CHILD, *sys.path],
            input=pickle.dumps((MAX_READING_MEMORY, content, filename, reading, bounded)),
            capture_output=True,
            timeout=MAX_READING_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        raise AnnotatorError(
            f"{filename}: is damaged, or takes more than {MAX_READING_MEMORY >> 30} GB or "
            f"{MAX_READING_SECONDS} seconds to read"
        ) from None
    if isinstance(outcome := pickle.loads(child.stdout), AnnotatorError):
        raise outcome
    return outcome


def _read(content: bytes, filename: str, reading: Reading, bounded: bool) -> list[Table]:
    tables = read_bytes(content, filename, **vars(reading))
    for table in tables if bounded else ():
        check_size(table.name, table.height, table.width)
    return tables


def answer() -> None:
    """What the reading process does."""
    memory, *upload = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_watch, args=(memory,), daemon=True).start()
    try:
        pickle.dump(_read(*upload), sys.stdout.buffer)
    except AnnotatorError as error:
        pickle.dump(error, sys.stdout.buffer)


def _watch(memory: int) -> None:
    """Ends the process if it grows too large or the server goes. Under `setrlimit`, Polars would hang."""
    own, server = psutil.Process(), psutil.Process().parent()
    while own.memory_info().rss < memory and server and server.is_running():
        time.sleep(0.02)
    os._exit(1)
