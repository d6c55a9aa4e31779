"""Fitting the engine's weights to tables with known answers."""
