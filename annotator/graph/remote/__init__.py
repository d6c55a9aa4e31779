"""Graphs behind web services. Each table gets a small index of what bears on it."""
