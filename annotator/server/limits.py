"""How much one request may ask."""

from typing import Annotated

from pydantic import Field

from annotator.errors import AnnotatorError

MAX_BODY = 100 << 20  # bytes
MAX_RECONCILIATION_BODY = 1 << 20  # any website may send these
MAX_CELLS = 5_000_000
MAX_COLUMNS = 500
MAX_QUERIES = 500
MAX_CONTEXT = 50  # property values in a query, and properties in an extension
MAX_IDS = 5_000

Text = Annotated[str, Field(max_length=10_000)]
Number = Annotated[int, Field(ge=0, lt=2**31)]


def check_size(name: str, height: int, width: int) -> None:
    if width > MAX_COLUMNS or height * width > MAX_CELLS:
        raise AnnotatorError(
            f"{name}: the server takes up to {MAX_CELLS:,} cells in {MAX_COLUMNS} columns; "
            "use `annotator annotate` for more"
        )
