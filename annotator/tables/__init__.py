"""Files and DataFrames to tables: header, column kinds and parsed values."""
