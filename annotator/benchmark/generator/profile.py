"""What a graph has to make tables of: its classes, and the properties of their instances."""

from typing import Any

import numpy as np

from annotator.arrays import Ints
from annotator.graph.index import QUALIFIER, Index, ValueKind


def profile_graph(index: Index) -> list[dict[str, Any]]:
    """The classes with instances, largest first, each with its properties, commonest first."""
    classes = index.classes
    kinds = np.argsort(-classes.size, kind="stable")[: np.count_nonzero(classes.size)]
    usage, properties = index.properties.by_subject, _properties(index)
    return [
        {
            "class": iri,
            "label": label,
            "instances": int(classes.size[kind]),
            "properties": [
                {**properties[usage.property[place]], "instances": int(usage.count[place])}
                for place in _commonest_first(index, kind)
            ],
        }
        for kind, iri, label in zip(kinds, classes.iri.take(kinds), classes.label.take(kinds), strict=True)
    ]


def _commonest_first(index: Index, kind: int) -> Ints:
    usage = index.properties.by_subject
    places = np.arange(usage.offsets[kind], usage.offsets[kind + 1])
    places = places[usage.property[places] != QUALIFIER]
    return places[np.argsort(-usage.count[places], kind="stable")]


def _properties(index: Index) -> list[dict[str, Any]]:
    known = index.properties
    every = np.arange(len(known.iri))
    return [
        {"property": iri, "label": label, "datatype": ValueKind(kind).name.lower(), "range": range}
        for iri, label, kind, range in zip(
            known.iri.take(every),
            known.label.take(every),
            known.kind.tolist(),
            index.classes.iri.take(known.range),
            strict=True,
        )
    ]
