"""A trained model as one file: a NumPy archive of plain arrays, two of which hold JSON. No code is run.

The manifest has the networks, and the shipped ones that training started from. The lessons are what it
learnt from, which only a refit reads. Format 1 has neither the shipped networks nor the lessons.
"""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole
from annotator.pipeline.features.feature import Feature
from annotator.pipeline.ranking.migration import carried_over, from_format_1
from annotator.pipeline.ranking.model import STEPS, Model, features_of, shipped
from annotator.pipeline.ranking.network import Network

FORMAT = 2
_MANIFEST, _LESSONS = "manifest", "lessons"


def save_model(model: Model, path: Path, lessons: Sequence[Mapping[str, Any]] = ()) -> None:
    networks = {
        name: {step: each.networks[step].to_json() for step in STEPS}
        for name, each in {"networks": model, "shipped": shipped()}.items()
    }
    texts = {_MANIFEST: {"format": FORMAT, "encoder": model.encoder, **networks}, _LESSONS: lessons}
    arrays = {name: np.frombuffer(json.dumps(each).encode(), np.uint8) for name, each in texts.items()}
    with whole(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **model.arrays, **arrays)


def load_model(path: Path, added: Sequence[Feature] = ()) -> Model:
    """`added` holds the user's own features, with which the model may have been trained."""
    path = path.expanduser()
    state = path.stat()
    model = _read(path, state.st_mtime_ns, state.st_size)
    for step in STEPS:
        known = {feature.name for feature in features_of(step, added)}
        if unknown := [name for name in model.networks[step].names if name not in known]:
            raise AnnotatorError(
                f"{path}: the model weighs the feature {unknown[0]!r}, which is not declared; "
                "pass it in features=, or train the model again"
            )
    return model


def load_lessons(path: Path) -> list[dict[str, Any]]:
    with _opened(path) as (_, archive):
        return json.loads(archive[_LESSONS].tobytes()) if _LESSONS in archive else []


def is_format_1(path: Path) -> bool:
    with suppress(AnnotatorError, OSError), _opened(path) as (manifest, _):
        return bool(manifest["format"] == 1)
    return False


@lru_cache(maxsize=2)
def _read(path: Path, *_version: int) -> Model:
    with _opened(path) as (manifest, archive):
        trained, then = (
            {step: Network.from_json(manifest[name][step]) for step in STEPS}
            for name in ("networks", "shipped")
        )
        arrays = {name: archive[name] for name in archive if name not in (_MANIFEST, _LESSONS)}
        return Model(carried_over(trained, then), arrays, manifest["encoder"])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], Mapping[str, NDArray[Any]]]]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            manifest = json.loads(archive[_MANIFEST].tobytes())
            refuse_newer(path, manifest["format"], FORMAT)
            yield from_format_1(manifest) if manifest["format"] == 1 else manifest, archive
    except (ValueError, KeyError, TypeError, AttributeError, EOFError, BadZipFile, zlib.error) as error:
        raise AnnotatorError(f"{path}: is damaged, or is not a model from `annotator train`") from error
