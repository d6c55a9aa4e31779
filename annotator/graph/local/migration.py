"""The arrays of an index of an earlier format, as those of today's."""

import numpy as np

from annotator.arrays import offsets_of
from annotator.graph.storage import Arrays, Strings
from annotator.graph.vocabulary import combined

_RENAMED = {"names.bearers": "names.postings", "literals.holders": "literals.postings"}


def from_format_1(stored: Arrays) -> Arrays:
    """What that format did not keep is empty."""
    arrays = {}
    for name, array in stored.items():
        owner, _, field = name.rpartition(".")
        arrays[f"{_RENAMED.get(owner, owner)}.{field}"] = array
    classes, properties = len(stored["classes.size"]), len(stored["properties.kind"])
    blank = {
        "classes.description": classes,
        "properties.description": properties,
        "classes.equivalents.iri": 0,
    }
    for name, count in blank.items():
        arrays |= {f"{name}.data": np.zeros(0, np.uint8), f"{name}.offsets": np.zeros(count + 1, np.int64)}
    arrays["classes.equivalents.owner"] = np.zeros(0, np.int32)
    for end in ("domain", "range"):
        owners = np.flatnonzero(stored[f"properties.{end}"] >= 0)
        arrays[f"properties.{end}s.offsets"] = offsets_of(owners, properties)
        arrays[f"properties.{end}s.type"] = stored[f"properties.{end}"][owners]
    iris = Strings(stored["properties.iri.data"], stored["properties.iri.offsets"]).take(
        np.arange(properties)
    )
    arrays["properties.transitive"] = iris.is_in(list(combined().transitive)).to_numpy()
    arrays["properties.identifier"] = iris.is_in(list(combined().identifiers)).to_numpy()
    arrays["properties.superseded"] = np.zeros(properties, bool)
    return arrays
