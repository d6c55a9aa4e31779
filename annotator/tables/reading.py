"""What the user says of how files are to be read."""

from dataclasses import dataclass

from annotator.errors import AnnotatorError


@dataclass(frozen=True)
class Reading:
    semtab: bool = False  # record 0 is the header whatever it looks like, and no record is left out
    encoding: str | None = None  # of text that is not UTF-8; None detects it
    header: bool = True  # False: there is neither a header nor a title

    def __post_init__(self) -> None:
        if self.semtab and not self.header:
            raise AnnotatorError("with --targets the first row is the header, so --no-header cannot hold")
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except LookupError:
            raise AnnotatorError(
                f"unknown encoding {self.encoding!r}; give one such as cp1252, latin2 or shift_jis"
            ) from None
