"""Names that are the same but for their numbers, as the sizes of one article are."""

import polars as pl

from annotator.arrays import Bools, Ints


class Sizes:
    def __init__(self, keys: pl.Series) -> None:
        unpadded = keys.str.replace_all(r"(^|\D)0+(\d)", "$1$2")
        self._wording, self._numbers = (
            unpadded.str.replace_all(left_out, "#").str.replace_all(" ", "").rank("dense").to_numpy()
            for left_out in (r"\d+", r"\D+")
        )

    def differ(self, left: Ints, right: Ints) -> Bools:
        return (self._wording[left] == self._wording[right]) & (self._numbers[left] != self._numbers[right])
