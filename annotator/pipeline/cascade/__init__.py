"""A long table against a list: plain joins settle the rows that a sample shows to need no more."""
