"""Cleaning, name keys, dates, numbers and units, all on whole Polars series."""
