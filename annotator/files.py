"""Where the program keeps things, and how it writes them without ever leaving half a file."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotator.errors import AnnotatorError

# In the output folder of a run.
STATE = ".annotator"  # checkpoints, and the record of a finished run
ANNOTATED = "annotated"  # each table again
REPORT = "report.html"
CHANGES = "changes.csv"
CROSSWALKS = {"crosswalk": "crosswalk.csv", "sssom": "crosswalk.sssom.tsv"}
NEW = "new-results"  # results whose usual place holds the user's work
EARLIER = "earlier-results"  # those of a run in format 1, of which no checksums are known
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
