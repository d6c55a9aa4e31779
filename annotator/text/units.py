"""Units of measure and words of magnitude, as multipliers."""

import polars as pl


def _spellings(factors: dict[str, float]) -> dict[str, float]:
    return {name: factor for names, factor in factors.items() for name in names.split("|")}


_LENGTHS = _spellings(
    {
        "mm|millimetre|millimeter": 1e-3,
        "cm|centimetre|centimeter": 1e-2,
        "m|metre|meter": 1,
        "km|kilometre|kilometer": 1e3,
        "in|inch|inches": 0.0254,
        "ft|foot|feet": 0.3048,
        "yd|yard": 0.9144,
        "mi|mile": 1609.344,
        "nmi|nautical mile": 1852,
    }
)
_POWERS = _spellings(
    {"{}|{}s": 1, "{}2|{}²|sq {}|sq {}s|sq{}|square {}|square {}s": 2, "{}3|{}³|cubic {}s": 3}
)
_BY_DIMENSION: dict[str, dict[str, float]] = {
    "area": {"ha|hectare|hectares": 1e4, "acre|acres": 4046.8564224},
    "volume": {"l|litre|litres|liter|liters|ltr": 1e-3, "dl": 1e-4, "cl": 1e-5, "ml|cc": 1e-6},
    "mass": {
        "ng": 1e-12,
        "mcg|ug|µg|μg|microgram|micrograms": 1e-9,
        "mg|milligram|milligrams": 1e-6,
        "g|gr|gram|grams": 1e-3,
        "kg|kilogram|kilograms": 1,
        "t|ton|tons|tonne|tonnes": 1e3,
        "lb|lbs|pounds": 0.45359237,
        "oz|ounces": 0.028349523125,
    },
    "time": {"s|sec|seconds": 1, "min|mins|minutes": 60, "h|hr|hrs|hours": 3600, "day|days": 86400},
    "speed": {"m/s": 1, "km/h|kph": 1 / 3.6, "mph": 0.44704, "kn|knots": 1852 / 3600},
    "flow": {"m3/s|m³/s": 1},
    "power": {"w|watt|watts": 1, "kw": 1e3, "mw": 1e6, "gw": 1e9, "hp": 745.69987},
    "voltage": {"v|volt|volts": 1, "kv": 1e3},
    "frequency": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "data": {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
}
_UNITS = {
    name: (dimension, factor)
    for dimension, factors in _BY_DIMENSION.items()
    for name, factor in _spellings(factors).items()
} | {
    form.format(name): (("length", "area", "volume")[int(power) - 1], factor**power)
    for name, factor in _LENGTHS.items()
    for form, power in _POWERS.items()
}
UNITS = {name: factor for name, (_, factor) in _UNITS.items()}
DIMENSIONS = {name: dimension for name, (dimension, _) in _UNITS.items()}
# As powers of ten.
MAGNITUDES = _spellings(
    {
        "k|thousand|thousands": 3,
        "lakh": 5,
        "mn|mil|mio|mln|million|millions": 6,
        "crore": 7,
        "b|bn|bil|mrd|billion|billions": 9,
        "tn|tril|trillion|trillions": 12,
    }
)


def unit_factors(names: pl.Series) -> pl.Series:
    """The multiplier to SI base units for each name of a unit; null for anything else."""
    plain = names.str.to_lowercase().str.replace_all(".", "", literal=True).str.strip_chars()
    return plain.replace_strict(UNITS, default=None, return_dtype=pl.Float64)
