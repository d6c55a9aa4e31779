"""How much one request may ask."""

from typing import Annotated

from pydantic import BaseModel, Field

from annotator.errors import AnnotatorError

MAX_BODY = 100 << 20  # bytes
MAX_RECONCILIATION_BODY = 1 << 20
MAX_READING_MEMORY, MAX_READING_SECONDS = 4 << 30, 300  # for one workbook or compressed file
MAX_CELLS = 5_000_000
MAX_COLUMNS = 500
MAX_QUERIES = 500
MAX_CONTEXT = 50  # property values in a query, and properties in an extension
MAX_IDS = 5_000

Text = Annotated[str, Field(max_length=10_000)]
Number = Annotated[int, Field(ge=0, lt=2**31)]


class ReadingChoices(BaseModel):
    """How to read a file, where it is not to be found out."""

    encoding: Text | None = None
    separator: Text | None = None
    header: bool = True
    header_row: Number | None = Field(None, description="counted from 0")
    hidden_sheets: bool = False


def check_size(name: str, height: int, width: int) -> None:
    if width > MAX_COLUMNS or height * width > MAX_CELLS:
        raise AnnotatorError(
            f"{name}: the server takes up to {MAX_CELLS:,} cells in {MAX_COLUMNS} columns; "
            "use `annotator annotate` for more"
        )
