"""Model files: a zip of arrays, tables and text, none of which can hold code."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from annotator.errors import AnnotatorError, refuse_newer
from annotator.files import whole

FORMAT = 2  # also stands for the features that the stored weights were fitted to
_MANIFEST = "model.json"


def save(path: Path, task: str, parts: Mapping[str, np.ndarray | pl.DataFrame | bytes]) -> None:
    with (
        whole(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "task": task}))
        for name, part in parts.items():
            buffer = io.BytesIO()
            if isinstance(part, np.ndarray):
                np.save(buffer, part, allow_pickle=False)
                archive.writestr(f"{name}.npy", buffer.getvalue())
            elif isinstance(part, pl.DataFrame):
                part.write_parquet(buffer)
                archive.writestr(f"{name}.parquet", buffer.getvalue())
            else:
                archive.writestr(name, part)


@contextmanager
def opened(path: Path, task: str) -> Iterator[dict[str, Any]]:
    """Yield a model's parts. A part that is missing or malformed in the block is reported as damage."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            refuse_newer(path, manifest["format"], FORMAT)
            if manifest["task"] != task:
                raise AnnotatorError(f"{path}: is a {manifest['task']} model, and this needs a {task} model")
            parts = {Path(name).stem: _part(name, archive.read(name)) for name in archive.namelist()}
        yield parts
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        pl.exceptions.PolarsError,
    ):
        raise AnnotatorError(f"{path}: is damaged, or is no product model") from None


def _part(name: str, data: bytes) -> Any:
    if name.endswith(".npy"):
        return np.load(io.BytesIO(data), allow_pickle=False)
    return pl.read_parquet(io.BytesIO(data)) if name.endswith(".parquet") else data
