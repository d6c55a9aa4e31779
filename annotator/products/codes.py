"""Whether one offer's model numbers, telephone numbers and other codes are found in another."""

import numpy as np
import polars as pl
from rapidfuzz import distance, process

from annotator.arrays import Floats, Ints, maxima
from annotator.products.compare import Features, unordered
from annotator.products.vectors import find_each

_FULL_CODE = 6  # characters; shorter codes agree by chance more often
_NEAR_MISS = 0.5  # the least similarity of two codes of one series


class Codes:
    def __init__(self, codes: pl.Series, keys: pl.Series, known: "Codes | None") -> None:
        """Each offer's list of codes, and the key of its whole text. Rarity is counted among the `known`."""
        self._letters = keys.str.replace_all(" ", "")
        marks = keys.str.replace_all(r"\B\w", ".").str.replace_all(r"\w", "^")
        self._word_starts = marks.str.replace_all(" ", "") + "^"
        held = codes.to_frame("code").with_row_index("row").explode("code").drop_nulls()
        self._holders: pl.DataFrame = known._holders if known else held.group_by("code").len()
        rarity = (2 / pl.col("len").fill_null(1)).clip(0, 1).sqrt()
        fullness = (pl.col("code").str.len_bytes() / _FULL_CODE).clip(0, 1)
        self._codes = held.join(self._holders, "code", how="left").select(
            "row", "code", weight=rarity * fullness
        )

    def features(self, left: Ints, right: Ints) -> Features:
        def largest(codes: pl.DataFrame, value: pl.Expr) -> Floats:
            return maxima(codes["pair"].to_numpy(), codes.select(value).to_series().to_numpy(), len(left))

        sides = [self._find(left, right), self._find(right, left)]
        both, weight = pl.concat(sides), pl.col("weight")
        rivals = sides[0].filter(~pl.col("found")).join(sides[1].filter(~pl.col("found")), "pair")
        similarity = process.cpdist(
            rivals["code"].to_list(),
            rivals["code_right"].to_list(),
            scorer=distance.Levenshtein.normalized_similarity,
        )
        return {
            "code_found": largest(both, weight * pl.col("found")),
            "code_found_whole": largest(both, weight * pl.col("whole")),
            **unordered("code_missing", *(largest(side, weight * ~pl.col("found")) for side in sides)),
            "code_nearly_found": maxima(rivals["pair"].to_numpy(), similarity >= _NEAR_MISS, len(left)),
        }

    def _find(self, rows: Ints, others: Ints) -> pl.DataFrame:
        """Each code of `rows`: whether the other record has it, and whether as whole words."""
        pairs = pl.DataFrame({"row": rows.astype(np.uint32), "other": others}).with_row_index("pair")
        codes = pairs.join(self._codes, "row")
        start = find_each(self._letters.gather(codes["other"]), codes["code"])
        starts = self._word_starts.gather(codes["other"])
        ends = [starts.str.slice(place, 1) == "^" for place in (start, start + codes["code"].str.len_bytes())]
        return codes.with_columns(found=start.is_not_null(), whole=(ends[0] & ends[1]).fill_null(False))
