"""Where the program keeps things, and how it writes them without ever leaving half a file."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from annotator.errors import AnnotatorError

# In the output folder of a run.
STATE = ".annotator"  # checkpoints, and the record of a finished run
ANNOTATED = "annotated"  # each table again
REPORT = "report.html"
OUTPUTS = frozenset({ANNOTATED, REPORT, "cea.csv", "cta.csv", "cpa.csv"})


def default_cache() -> Path:
    """`caches/` in a checkout, else the user's cache folder."""
    checkout = Path(__file__).parent.parent / "caches"
    return checkout if (checkout / "README.md").is_file() else platformdirs.user_cache_path("annotator")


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
