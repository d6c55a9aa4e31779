"""Carrying what training changed over to the weights that are shipped today.

A trained network is a shipped one, moved. Networks add up by standing their units side by side, so today's
network plus the trained one, less the one that it started from, scores as today's does, moved the same way.
"""

import gzip
import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from annotator.arrays import Floats
from annotator.pipeline.ranking.model import ENTITY_STEPS, STEPS, shipped
from annotator.pipeline.ranking.network import WEIGHT_STEPS, Network

# Format 1 does not hold the networks that its training started from.
_FORMAT_1_WEIGHTS = Path(__file__).with_name("format-1-weights.json.gz")


def from_format_1(manifest: Mapping[str, Any]) -> dict[str, Any]:
    return {**manifest, "shipped": json.loads(gzip.decompress(_FORMAT_1_WEIGHTS.read_bytes()))}


def carried_over(trained: Mapping[str, Network], then: Mapping[str, Network]) -> dict[str, Network]:
    """Today's networks, moved as training moved those that were shipped `then`."""
    today = dict(shipped().networks)
    for step in STEPS:
        if then[step].to_json() == today[step].to_json():
            today[step] = trained[step]
            continue
        built_in = {
            name for each in (ENTITY_STEPS if step in ENTITY_STEPS else [step]) for name in then[each].names
        }
        taught = [name for name in trained[step].names if name not in built_in]
        names = dict.fromkeys([*today[step].names, *taught])
        today[step] = _sum([(today[step], 1), (trained[step], 1), (then[step], -1)], names)
    return today


def _sum(terms: Sequence[tuple[Network, int]], names: Collection[str]) -> Network:
    """Of networks with their signs. Any feature but those named counts as absent."""
    units = np.vstack([_units(each, names) for each, _ in terms])
    output = np.concatenate([sign * each.output for each, sign in terms])
    is_plain = np.concatenate([np.arange(len(each.bias)) == 0 for each, _ in terms])
    plain = np.rint(output[is_plain] @ units[is_plain] / WEIGHT_STEPS)
    # Units that training left alone cancel out.
    rectified, place = np.unique(units[~is_plain], axis=0, return_inverse=True)
    total = np.bincount(place.ravel(), output[~is_plain], len(rectified))
    units = np.vstack([plain, rectified[total != 0]]).astype(np.float32)
    output = np.append(WEIGHT_STEPS, total[total != 0]).astype(np.float32)
    return Network(list(names), np.ascontiguousarray(units[:, :-1]), units[:, -1], output)


def _units(network: Network, names: Collection[str]) -> Floats:
    """A row for each unit: its weights for these features, and its bias."""
    known = dict(zip(network.names, network.inputs.T, strict=True))
    return np.column_stack([*(known.get(name, 0 * network.bias) for name in names), network.bias])
