"""Which features can only speak for an option, and which only against it. The rest are free."""

import re

import numpy as np

from annotator.arrays import Floats

_FOR = r"""
    name\.(quality|similarity|likeness|whole_likeness|exact|one_edit|two_edits)
    | name\.(same_\w+|holds_cell|in_cell|label)
    | words\.(same_\w+|\w+_shared|ends_in_row|share) | qualifier\.(in_cell|in_row|described)
    | (class|neighbour|property|role|qualifier|word|reading)\.(best|mean|fit|potential) | .*[._]lead
    | agreement(\.(best|by_name|values|matched|best_match|linked))? | repeat\.(same_text|agreement|echo)
    | popularity\.(links|names) | header\.(class|word|likeness) | column\.linked
    | share(\.(cells|possible|nearly_all|most|all|gain|sure_gain))?
    | facts\.(coverage|root|count|of_best|is_best|of_holders) | schema\.in_\w+ | values\.size
"""
_AGAINST = r"""
    clash\..* | agreement\.(rival|missed\w*) | words\.(\w+_extra|replaced|child) | popularity\.gap
    | name\.(lost_comma|outdone|inexact_part|alias|initial|acronym) | header\.names_child | schema\.nested
    | share\.child(\.(cells|possible|nearly_all|most|all))? | share\.exceptions
"""


def directions(names: list[str]) -> Floats:
    good, bad = (re.compile(pattern, re.VERBOSE).fullmatch for pattern in (_FOR, _AGAINST))
    return np.array([bool(good(name)) - bool(bad(name)) for name in names], np.float32)
