"""Pulling the instances of some classes out of an endpoint, into a local index."""
