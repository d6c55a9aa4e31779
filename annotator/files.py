"""Where the program keeps things, and how it writes them without ever leaving half a file."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from annotator.errors import AnnotatorError

# In the output folder of a run.
STATE = ".annotator"  # checkpoints, and the record of a finished run
ANNOTATED = "annotated"  # each table again
REPORT = "report.html"
CHANGES = "changes.csv"
CROSSWALKS = {"crosswalk": "crosswalk.csv", "sssom": "crosswalk.sssom.tsv"}
NEW = "new-results"  # results whose usual place holds the user's work
EARLIER = "earlier-results"  # those of other tables, or of a run in format 1, whose places are needed
OUTPUTS = frozenset(
    {ANNOTATED, REPORT, CHANGES, NEW, EARLIER, *CROSSWALKS.values(), "cea.csv", "cta.csv", "cpa.csv"}
)


def default_cache() -> Path:
    """The folder that ANNOTATOR_CACHE names, else the user's cache folder."""
    import platformdirs

    return Path(os.environ.get("ANNOTATOR_CACHE") or platformdirs.user_cache_path("annotator")).expanduser()


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):  # or the error would name the scratch path, or nothing
        raise AnnotatorError(f"{path}: cannot be written, as its folder is read-only")
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


@contextmanager
def only_own_files(
    paths: Sequence[Path], is_earlier: Callable[[Path], bool] = lambda _: False
) -> Iterator[None]:
    """Refuse a block that would replace a file which no such block wrote, or which was edited since.

    `is_earlier` knows the files of releases that kept no receipts.
    """
    for path in filter(Path.exists, paths):
        if not path.is_file():
            raise AnnotatorError(f"{path}: is a folder or a device, and a file is to be written there")
        if is_earlier(path):
            continue
        receipt = _receipt(path)
        if path.stat().st_size and not (receipt.is_file() and receipt.read_text() == _checksum(path)):
            raise AnnotatorError(
                f"{path}: was edited, or annotator did not write it; move it away, or choose another name"
            )
    try:
        yield
    finally:
        for path in paths:
            with suppress(OSError, AnnotatorError), whole(_receipt(path)) as scratch:
                scratch.write_text(_checksum(path))


def _receipt(path: Path) -> Path:
    """In the cache, so that nothing is left among the user's files."""
    return default_cache() / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
