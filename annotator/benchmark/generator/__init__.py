"""Benchmarks made from any graph. `run.py` shows the steps in order."""
