"""Which features can only speak for an option, and which only against it. The rest are free."""

import re

import numpy as np

from annotator.arrays import Floats

_FOR = r"""
    name\.(quality|similarity|likeness|exact|one_edit|two_edits|same_\w+|holds_cell|in_cell|label|whole_likeness)
    | words\.(same_\w+|\w+_shared|ends_in_row) | qualifier\.(in_cell|in_row|described)
    | (class|neighbour|property|role|qualifier|word|reading)\.(best|mean|fit|potential) | .*[._]lead
    | agreement(\.(best|by_name|values|matched|best_match|linked))? | repeat\.(same_text|agreement|echo)
    | popularity\.(links|names) | header\.(class|word|likeness) | column\.linked
    | share(\.(cells|possible|nearly_all|most|all|gain|sure_gain))? | words\.share | implied\.share
    | facts\.(coverage|root|count|of_best|is_best|of_holders)
    | schema\.in_\w+ | values\.size
"""
_AGAINST = r"""
    clash\..* | agreement\.(rival|missed\w*) | words\.\w+_extra | name\.(lost_comma|outdone) | popularity\.gap
    | share\.child(\.(cells|possible|nearly_all|most|all))? | share\.exceptions | (words|implied)\.child
    | header\.names_child | schema\.nested 
"""


def directions(names: list[str]) -> Floats:
    signs = [
        bool(re.fullmatch(_FOR, name, re.X)) - bool(re.fullmatch(_AGAINST, name, re.X)) for name in names
    ]
    return np.array(signs, np.float32)
