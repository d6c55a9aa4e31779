"""Whether an index's arrays are still as they were written, without reading gigabytes at every start."""

import os
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.graph.storage import Arrays

_SMALL = 1 << 20  # bytes; an array up to this size is always checked whole
_SAMPLES, _SAMPLE_BYTES = 8, 1024


def checksums(array: NDArray[Any]) -> list[int]:
    """Of samples, and of the whole."""
    return [_sampled(array), zlib.crc32(_bytes(array))]


def first_damaged(arrays: Arrays, expected: Mapping[str, Sequence[int]], manifest: Path) -> str | None:
    """An array that was written or copied after the manifest is read whole, once; the others in samples."""
    checked = manifest.stat().st_mtime_ns
    changed = {name for name in expected if manifest.with_name(f"{name}.npy").stat().st_mtime_ns > checked}
    if not os.access(manifest, os.W_OK):  # the check could not be noted, and would slow every start
        changed = set()
    for name, (sampled, whole) in expected.items():
        if _sampled(arrays[name]) != sampled or (
            name in changed and zlib.crc32(_bytes(arrays[name])) != whole
        ):
            return name
    if changed:
        with suppress(OSError):
            os.utime(manifest)
    return None


def first_misfit(arrays: Arrays) -> str | None:
    """For an index without checksums: an array whose length is not what its offsets say."""
    for name, array in arrays.items():
        offsets = arrays.get(name.rpartition(".")[0] + ".offsets")
        if offsets is not None and offsets is not array and offsets[-1:].tolist() != [len(array)]:
            return name
    return None


def _bytes(array: NDArray[Any]) -> Any:
    return array.reshape(-1).view(np.uint8)


def _sampled(array: NDArray[Any]) -> int:
    data = _bytes(array)
    layout = zlib.crc32(f"{array.dtype.str}{array.shape}".encode())
    if len(data) <= _SMALL:
        return zlib.crc32(data, layout)
    starts = np.linspace(0, len(data) - _SAMPLE_BYTES, _SAMPLES, dtype=np.int64)
    return zlib.crc32(data[starts[:, None] + np.arange(_SAMPLE_BYTES)], layout)
