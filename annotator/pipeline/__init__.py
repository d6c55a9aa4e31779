"""The engine: one file for each stage, in the order that `run.py` shows."""
