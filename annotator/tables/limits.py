"""How large a table may be."""

from annotator.errors import AnnotatorError

MAX_BYTES = 2**30  # of a file, also once decompressed
MAX_COLUMNS = 16_384  # as many as a spreadsheet has
MAX_CELLS = 200_000_000
MAX_CELL_LENGTH = 1_000_000
_SMALL, _MOST_PADDING = 10_000_000, 100  # so that a small file cannot ask for much memory
LONG_CELL = f"has a cell of more than {MAX_CELL_LENGTH:,} characters"


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise AnnotatorError(f"holds more than {MAX_BYTES >> 20:,} MB; split it into several files")


def check_shape(height: int, width: int, given: int | None = None) -> None:
    """`given` is how many of the cells the file holds; the others are padding."""
    if width > MAX_COLUMNS:
        raise AnnotatorError(f"has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    if given is not None and height * width > max(_SMALL, _MOST_PADDING * given):
        raise AnnotatorError(
            f"has few cells, scattered over {height:,} rows and {width:,} columns; clear the far ones"
        )
    if height * width > MAX_CELLS:
        raise AnnotatorError(f"has more than {MAX_CELLS:,} cells; split it into several files")


def check_cell(length: int) -> None:
    if length > MAX_CELL_LENGTH:
        raise AnnotatorError(LONG_CELL)
