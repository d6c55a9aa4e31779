"""A trained model as one file: a NumPy archive of plain arrays, one of which holds JSON. No code is run."""

import json
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole
from annotator.pipeline.features.feature import Feature
from annotator.pipeline.ranking.model import STEPS, Model, features_of
from annotator.pipeline.ranking.network import Network

FORMAT = 1
_MANIFEST = "manifest"


def save_model(model: Model, path: Path) -> None:
    networks = {step: network.to_json() for step, network in model.networks.items()}
    manifest = json.dumps({"format": FORMAT, "encoder": model.encoder, "networks": networks})
    arrays = {**model.arrays, _MANIFEST: np.frombuffer(manifest.encode(), np.uint8)}
    with whole(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_model(path: Path, added: Sequence[Feature] = ()) -> Model:
    """`added` holds the user's own features, with which the model may have been trained."""
    path = path.expanduser()
    state = path.stat()
    model = _read(path, state.st_mtime_ns, state.st_size)
    for step in STEPS:
        if step not in model.networks:
            raise AnnotatorError(f"{path}: the model has no weights for the step {step!r}; train it again")
        known = {feature.name for feature in features_of(step, added)}
        if unknown := [name for name in model.networks[step].names if name not in known]:
            raise AnnotatorError(
                f"{path}: the model weighs the feature {unknown[0]!r}, which is not declared; "
                "pass it in features=, or train the model again"
            )
    return model


@lru_cache(maxsize=2)
def _read(path: Path, *_version: int) -> Model:
    try:
        with np.load(path, allow_pickle=False) as archive:
            manifest = json.loads(archive[_MANIFEST].tobytes())
            refuse_newer(path, manifest["format"], FORMAT)
            networks = {step: Network.from_json(each) for step, each in manifest["networks"].items()}
            arrays = {name: archive[name] for name in archive.files if name != _MANIFEST}
        return Model(networks, arrays, manifest["encoder"])
    except (ValueError, KeyError, TypeError, AttributeError, EOFError, BadZipFile, zlib.error) as error:
        raise AnnotatorError(f"{path}: is damaged, or is not a model from `annotator train`") from error
