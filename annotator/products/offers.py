"""Tables of offers, or of pairs of offers, under this package's field names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.products.vectors import Integers
from annotator.tables.read import read_tables

# Each field's headers, reduced by `header_key`, in order of preference.
HEADERS = {
    "id": ["id", "offerid", "productid"],
    "title": ["title", "name", "productname", "producttitle", "product"],
    "description": ["description", "productdescription", "desc"],
    "brand": ["brand", "manufacturer"],
    "specs": ["specs", "spectablecontent", "specifications"],
    "category": ["category", "categorytext", "breadcrumb", "breadcrumbs"],
    "url": ["url", "link"],
    "gtin": ["gtin", "gtin13", "gtin12", "gtin14", "gtin8", "ean", "upc", "isbn", "barcode"],
    "mpn": ["mpn", "partnumber"],
    "sku": ["sku"],
    "price": ["price"],
}
SIDES = ("left", "right")
_SIDE_MARKS = {"": [""], "left": ["left", "ltable"], "right": ["right", "rtable"]}
_ANSWERS = ("label", "cluster", "clusterid")  # columns that give the answer away
_TRUTH = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}


def header_key(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def distinct_rows(frame: pl.DataFrame) -> tuple[pl.DataFrame, Integers]:
    """The distinct rows in order of appearance, and which of them each row is."""
    distinct = frame.unique(maintain_order=True)
    places = frame.join(distinct.with_row_index(), frame.columns, maintain_order="left")["index"]
    return distinct, places.to_numpy().astype(np.int64)


@dataclass(frozen=True)
class Pairs:
    ids: pl.Series
    offers: pl.DataFrame
    left: Integers  # rows of `offers`
    right: Integers

    @classmethod
    def of(cls, ids: pl.Series, both: pl.DataFrame) -> "Pairs":
        """`both` has the left offers and then the right. Equal offers become one, whatever their ids."""
        offers, rows = distinct_rows(both.drop("id"))
        return cls(ids, offers, *rows.reshape(2, -1))


@dataclass(frozen=True)
class Sheet:
    """The rows of one or more files, as text, with columns named by `header_key`."""

    name: str
    frame: pl.DataFrame
    headers: Mapping[str, Sequence[str]]

    @classmethod
    def read(cls, *files: Path, columns: Sequence[tuple[str, str]] = ()) -> "Sheet":
        """`columns` pairs fields with the headers to read them from; an empty header leaves a field out."""
        frames = []
        for table in (table for file in files for table in read_tables(file)):
            places = {header_key(header): place for place, header in reversed(list(enumerate(table.header)))}
            frames.append(pl.DataFrame({key: table.column(place) for key, place in places.items()}))
        frame = pl.concat(frames, how="diagonal").fill_null("").select(pl.all().str.strip_chars())
        name = ", ".join(map(str, files))
        if frame.is_empty():
            raise AnnotatorError(f"{name}: has no rows")
        return cls(name, frame, HEADERS | _chosen_headers(name, frame, columns))

    def field(self, field: str, side: str = "") -> pl.Series | None:
        """In each row, the first of the field's columns that is filled."""
        found = [key for header in self.headers[field] for key in _sided(header, side) if key in self.frame]
        if not found:
            return None
        return self.frame.select(pl.coalesce(pl.col(found).replace("", None), pl.lit(""))).to_series()

    def ids(self, side: str = "") -> pl.Series:
        """The id column or else the rows' numbers, counted from 0."""
        ids = self.field("id", side)
        return pl.int_range(self.frame.height, eager=True).cast(pl.String) if ids is None else ids

    def offers(self, side: str = "") -> pl.DataFrame:
        """A column for each field, and then every other column."""
        fields = {field: self.field(field, side) for field in self.headers} | {"id": self.ids(side)}
        others = self._other_columns(side)
        if fields["title"] is None and (name := next(filter(re.compile("name|title").search, others), None)):
            fields["title"] = others.pop(name)
        if fields["title"] is None:
            wanted = f"title_{side}" if side else "title or name"
            raise AnnotatorError(f"{self.name}: has no column {wanted}; name it with --column title=HEADER")
        blank = pl.repeat("", self.frame.height, eager=True)
        return pl.DataFrame(
            {field: blank if texts is None else texts for field, texts in (fields | others).items()}
        )

    def _other_columns(self, side: str) -> dict[str, pl.Series]:
        taken = {*_ANSWERS, *self.headers, *(key for keys in self.headers.values() for key in keys)}
        taken |= {key for field, keys in self.headers.items() if not keys for key in HEADERS.get(field, [])}
        others = {}
        for column in self.frame:
            for mark in _SIDE_MARKS[side]:
                found = re.fullmatch(f"(.+){mark}|{mark}(.+)", column.name)
                if found and (name := found[1] or found[2]) not in taken:
                    others[name] = column
        return others

    def distinct_offers(self) -> pl.DataFrame:
        """Offers that their ids tell apart."""
        ids = self.ids()
        if ids.is_duplicated().any():
            raise AnnotatorError(
                f"{self.name}: has several offers with the id {ids.filter(ids.is_duplicated())[0]!r}"
            )
        return self.offers()

    def pair_ids(self) -> pl.Series:
        if "pairid" in self.frame:
            return self.frame["pairid"]
        if self.field("id") is None and self.field("id", "left") is not None:
            return self.ids("left") + "#" + self.ids("right")
        return self.ids()

    def labels(self) -> Integers:
        if "label" not in self.frame:
            raise AnnotatorError(f"{self.name}: has no column label, with 1 for a match and 0 otherwise")
        return as_labels(self.frame["label"], self.name)

    def levels(self) -> list[str]:
        found = [key for key in self.frame.columns if re.fullmatch(r"(lvl|level)\d+", key)]
        return sorted(found, key=lambda key: int(re.sub(r"\D", "", key)))

    def paths(self) -> pl.DataFrame:
        """Each row's classes, from the most general down."""
        if not self.levels():
            raise AnnotatorError(f"{self.name}: has no class columns lvl1, lvl2 and so on")
        paths = self.frame.select(self.levels())
        if missing := (paths.to_series() == "").sum():
            raise AnnotatorError(f"{self.name}: has no class in {missing:,} of its rows")
        return paths.rename({key: f"lvl{depth}" for depth, key in enumerate(paths.columns, 1)})


def as_labels(texts: pl.Series, name: str) -> Integers:
    labels = texts.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Int64)
    if labels.has_nulls():
        raise AnnotatorError(f"{name}: has the label {texts.filter(labels.is_null())[0]!r}, not 0 or 1")
    return labels.to_numpy()


def _chosen_headers(
    name: str, frame: pl.DataFrame, columns: Sequence[tuple[str, str]]
) -> dict[str, list[str]]:
    chosen = {
        field: [header_key(header) for its, header in columns if its == field and header]
        for field, _ in columns
    }
    for field, keys in chosen.items():
        if field not in HEADERS and len(keys) == 1:
            raise AnnotatorError(
                f"{field!r} is no field of an offer; choose from {', '.join(HEADERS)}, "
                "or repeat it with the header on each side"
            )
        if keys and not any(
            each in frame for key in keys for side in ("", *SIDES) for each in _sided(key, side)
        ):
            raise AnnotatorError(f"{name}: has no column {keys[0]!r}")
    return chosen


def _sided(key: str, side: str) -> list[str]:
    return [each for mark in _SIDE_MARKS[side] for each in (key + mark, mark + key)]
