"""An index on disk: one NumPy file for each array, mapped into memory, and `index.json`."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.graph.index import Index

FORMAT = 1
MANIFEST = "index.json"


def build_index(sources: Sequence[Path], out: Path, *, languages: Sequence[str] = ()) -> None:
    from annotator.graph.build import build_arrays, identity_of
    from annotator.graph.local.dumps import Dumps, find_dumps
    from annotator.graph.vocabulary import combined

    arrays, vocabulary = build_arrays(Dumps(find_dumps(sources)), languages, {}, combined())
    with whole(out) as scratch:
        scratch.mkdir()
        for name, array in arrays.items():
            np.save(scratch / f"{name}.npy", array)
        manifest = {"format": FORMAT, "vocabulary": vocabulary, "identity": identity_of(arrays)}
        (scratch / MANIFEST).write_text(json.dumps(manifest))
        if (out / MANIFEST).exists():
            shutil.rmtree(out)


def open_index(folder: Path) -> Index:
    try:
        manifest = json.loads((folder / MANIFEST).read_text())
        arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
        return Index.from_arrays(arrays, manifest["vocabulary"], manifest["identity"])
    except (OSError, ValueError, KeyError, EOFError) as error:
        raise AnnotatorError(f"{folder}: not an index, or a damaged one ({error})") from error
