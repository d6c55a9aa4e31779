"""SemTab data sets: finding, fetching, scoring and generating them."""
