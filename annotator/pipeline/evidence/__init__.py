"""Kinds of value, each compared as what it is, and the columns and fields that hold them."""
