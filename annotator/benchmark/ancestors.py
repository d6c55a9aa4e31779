"""The files that give a column's type partial credit: each gold class's ancestors and descendants."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.graph.index import Classes
from annotator.semtab.rules import SEMTAB_2020

ANCESTORS, DESCENDANTS = "cta_ancestors.json", "cta_descendants.json"


def write_relatives(classes: Classes, gold_classes: pl.Series, folder: Path) -> list[str]:
    """Write both files, as deep as credit reaches. Returns the gold classes that the graph lacks."""
    for name in (ANCESTORS, DESCENDANTS):
        if (folder / name).exists():
            raise AnnotatorError(f"{folder / name}: exists already; move it, or choose another --out")
    iris = classes.iri.take(np.arange(len(classes.iri)))
    wanted = iris.is_in(gold_classes.implode()).to_numpy()
    below, place = classes.ancestors.of(np.arange(len(iris)))
    above, distance = classes.ancestors.type[place], classes.ancestors.distance[place]
    for name, own, other, depth in (
        (ANCESTORS, below, above, SEMTAB_2020.ancestor_depth),
        (DESCENDANTS, above, below, SEMTAB_2020.descendant_depth),
    ):
        near = wanted[own] & (distance > 0) & (distance <= depth)
        relatives: dict[str, dict[str, int]] = {iri: {} for iri in gold_classes}
        for iri, relative, steps in zip(
            iris.gather(own[near]), iris.gather(other[near]), distance[near].tolist(), strict=True
        ):
            relatives[iri][relative] = steps
        with whole(folder / name) as scratch:
            scratch.write_text(json.dumps(relatives, indent=1, sort_keys=True), encoding="utf-8")
    return sorted(set(gold_classes) - set(iris.filter(wanted)))
