"""Link table cells to entities, columns to classes and column pairs to properties."""

__version__ = "0.1.0"
