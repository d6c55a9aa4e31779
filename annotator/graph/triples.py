"""The frame in which every source hands over its triples, and the meaning of its literals."""

import polars as pl

from annotator.graph.index import ValueKind
from annotator.text.units import unit_factors

# `tag` is null when the object is a node; for a literal it is "@language", a datatype IRI or "".
# Blank nodes start with "_:".
SCHEMA = pl.Schema({"subject": pl.String, "predicate": pl.String, "object": pl.String, "tag": pl.String})

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
XSD = "http://www.w3.org/2001/XMLSchema#"
QUANTITY = "https://w3id.org/cdt/ucum"  # the datatype of an amount with its unit, such as "168 cm"

_DATE_PARTS = r"^(-\d+|\+?0*\d{1,4})(?:-(\d\d?)(?:-(\d\d?))?)?(?:$|[TZ +-])"
_UNTYPED_DATE = r"^-?\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?$"  # plain graphs often leave dates so
_DATE_TYPES = r"#(date|dateTime|dateTimeStamp|gYear|gYearMonth)$"
_NUMBER_TYPES = r"(?i)#(double|float|decimal|\w*integer|\w*int|\w*long|\w*short)$|/datatype/|/cdt/ucum$"


def triples_of(
    rows: pl.DataFrame, predicate: str | pl.Expr, objects: pl.Expr, tag: str | pl.Expr | None = ""
) -> pl.DataFrame:
    """A triple about the `subject` of each row that has an object."""
    predicates, tags = (
        each if isinstance(each, pl.Expr) else pl.lit(each, pl.String) for each in (predicate, tag)
    )
    return rows.select("subject", predicate=predicates, object=objects, tag=tags).drop_nulls("object")


def kind_of(datatype: pl.Expr) -> pl.Expr:
    return (
        pl.when(datatype.str.contains(_DATE_TYPES))
        .then(int(ValueKind.DATE))
        .when(datatype.str.contains(_NUMBER_TYPES))
        .then(int(ValueKind.NUMBER))
        .otherwise(int(ValueKind.TEXT))
        .cast(pl.UInt8)
    )


def with_values(literals: pl.DataFrame) -> pl.DataFrame:
    """Add `kind` and `value` to literal triples. A point becomes two numbers."""
    text = pl.col("object")
    is_point = pl.col("tag").str.ends_with("#wktLiteral")
    points = (
        literals.filter(is_point)
        .with_columns(text.str.extract_all(r"-?\d+(?:\.\d+)?").list.tail(2), tag=pl.lit("#double"))
        .explode("object")
        .drop_nulls("object")
    )
    is_date = (pl.col("kind") == ValueKind.DATE) | text.str.contains(_UNTYPED_DATE)
    year, month, day = (pl.col("parts").struct[part].cast(pl.Float64) for part in range(3))
    date = year * 10_000 + month.fill_null(0) * 100 + day.fill_null(0)
    number = text.cast(pl.Float64, strict=False)
    is_quantity = pl.col("tag") == QUANTITY
    plain = (
        pl.concat([literals.filter(~is_point, ~is_quantity), points])
        .with_columns(kind=kind_of(pl.col("tag")))
        .with_columns(is_date=is_date)
        .with_columns(parts=pl.when("is_date").then(text).str.extract_groups(_DATE_PARTS))
        .with_columns(value=pl.when("is_date").then(date).when(number.is_finite()).then(number))
        .with_columns(
            kind=pl.when(pl.col("value").is_null())
            .then(int(ValueKind.TEXT))
            .when("is_date")
            .then(int(ValueKind.DATE))
            .otherwise("kind")
            .cast(pl.UInt8)
        )
        .drop("is_date", "parts")
    )
    quantities = literals.filter(is_quantity)
    return pl.concat([plain, *_amounts(quantities)]) if len(quantities) else plain


def _amounts(quantities: pl.DataFrame) -> list[pl.DataFrame]:
    """As written, and in SI units, so that a cell may agree with either."""
    amount, unit = quantities["object"].str.splitn(" ", 2).struct.unnest()
    written = amount.cast(pl.Float64, strict=False)
    return [
        quantities.with_columns(kind=pl.lit(int(ValueKind.NUMBER), pl.UInt8), value=value).drop_nulls("value")
        for value in (written, written * unit_factors(unit))
    ]
