"""What the user says of how files are to be read."""

from dataclasses import dataclass

from annotator.errors import AnnotatorError

READING_OPTIONS = ("encoding", "header", "header_row", "separator", "hidden_sheets")


@dataclass(frozen=True)
class Reading:
    semtab: bool = False  # record 0 is the header whatever it looks like, and no record is left out
    encoding: str | None = None  # of text that is not UTF-8; None detects it
    header: bool = True  # False: there is neither a header nor a title
    header_row: int | None = None  # counted from 0, blank rows too; None finds it
    separator: str | None = None  # one character, or "tab"; None finds it
    hidden_sheets: bool = False  # True: they are read like the others

    def __post_init__(self) -> None:
        if self.semtab and not self.header:
            raise AnnotatorError("with --targets the first row is the header, so --no-header cannot hold")
        if self.semtab and self.header_row:
            raise AnnotatorError("with --targets the first row is the header, so --header-row cannot hold")
        if self.header_row is not None and not self.header:
            raise AnnotatorError("give either --header-row or --no-header")
        if self.header_row is not None and self.header_row < 0:
            raise AnnotatorError(f"--header-row counts from 0, so it cannot be {self.header_row}")
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n '):
            raise AnnotatorError(
                f"--separator takes one character, such as ';', or tab; not {self.separator!r}"
            )
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except LookupError:
            raise AnnotatorError(
                f"unknown encoding {self.encoding!r}; give one such as cp1252, latin2 or shift_jis"
            ) from None
