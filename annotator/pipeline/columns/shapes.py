"""What a column's values look like, in the words that a header or a label would use."""

import numpy as np
import polars as pl

from annotator.arrays import Ints, sums

_CURRENCIES = (
    "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|RUB|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|SGD|HKD|KRW|TRY"
)
_DAY, _TIME = r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}", r"\d\d?:\d\d(?::\d\d)?"
_AMOUNT = r"\d[\d,.]*"
# The first shape that most of the values have is the column's.
_SHAPES = {
    "email": r"(?:mailto:)?[^ @]+@[^ @]+\.\w+",
    "image": r"(?i)\S+\.(?:jpe?g|png|gif|svg|webp)(?:[?&]\S*)?",
    "url": r"(?:https?://|www\.)\S+",
    "date time": rf"(?:{_DAY})[T ]{_TIME}.*",
    "date": rf"{_DAY}|\pL{{3,9}}\.? \d\d?,? \d{{4}}|\d\d?\.? \pL{{3,9}},? \d{{4}}",
    "year": r"1[5-9]\d\d|20[0-4]\d",
    "time": rf"(?i){_TIME} ?(?:[ap]\.?m\.?)?|\d\d? ?[ap]m",
    "duration": r"P(?:\d+[YMWD])*T?(?:[\d.]+[HMS])+|(?i:\d+ ?(?:min|minute|h|hr|hour|sec)s?\.?)",
    "isbn": r"97[89](?:[- ]?\d){10}",
    "telephone": r"(?:\+\d|\(\d{2,5}\))[-\d ()./]{6,}|\d{3}[-. ]\d{3}[-. ]\d{4}|0\d+(?:[- /]\d{2,8}){1,4}",
    "postal code": r"\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d",
    "street address": r"(?i)\d+\w? .*\b(?:st|street|rd|road|ave|avenue|blvd|dr|drive|lane|ln|way|hwy)\b.*",
    "currency": rf"{_CURRENCIES}|[$€£¥]",
    "price": rf"(?:[$€£¥]|{_CURRENCIES}) ?{_AMOUNT}|{_AMOUNT} ?(?:[$€£¥]|{_CURRENCIES})",
    "percentage": rf"-?{_AMOUNT} ?%",
    "weight": rf"(?i){_AMOUNT} ?(?:kg|g|lbs?|oz)\.?",
    "distance": rf"{_AMOUNT} ?(?:km|m|cm|mm|mi|ft)\.?",
    "latitude longitude": r"-?\d{1,3}\.\d{4,}",
    "boolean": r"(?i)true|false|yes|no",
    "gender": r"(?i)male|female|[mf]",
    "day week": r"(?i)(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day[ ,]*)+",
    "description": r"(?:\S+ ){12}.*",
}
_MOST = 0.55


def shapes_of(cells: pl.Series, column: Ints, count: int) -> pl.Series:
    """For each of `count` columns, the name of its cells' shape, or an empty text."""
    matched = cells.to_frame().select(
        pl.first().str.contains(f"^(?:{pattern})$").alias(name) for name, pattern in _SHAPES.items()
    )
    least = _MOST * np.bincount(column, minlength=count)
    usual = [sums(column, each.to_numpy(), count) > least for each in matched]
    return pl.Series([*_SHAPES, ""]).gather(np.argmax([*usual, np.ones(count, bool)], axis=0))
