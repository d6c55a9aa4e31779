"""Annotations, and the files written from them."""
