"""Each `index.zip` is the index of `format-1/graph.ttl`, as that format's release wrote it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from annotator.errors import AnnotatorError
from annotator.graph.local.folder import open_index
from annotator.graph.opening import open_graph
from tests.index.graphs import View

STORED = Path(__file__).parent


@pytest.mark.parametrize("format", ["format-1", "format-2"])
def test_an_index_opens_whole_and_takes_an_overlay(tmp_path, format):
    shutil.unpack_archive(STORED / format / "index.zip", tmp_path / "index")
    stored = View(open_index(tmp_path / "index"))
    fresh = View(open_graph(STORED / "format-1/graph.ttl", cache=tmp_path).whole)
    assert stored.labels == fresh.labels
    assert all(stored.links(entity) == fresh.links(entity) for entity in fresh.entities)
    (tmp_path / "own.csv").write_text("name,alias\nUlm,Ulma\n")
    overlaid = View(open_graph([tmp_path / "index", tmp_path / "own.csv"], cache=tmp_path).whole)
    assert overlaid.bearers("ulma") == stored.bearers("ulm")


def test_an_array_that_does_not_fit_is_found_without_checksums(tmp_path):
    shutil.unpack_archive(STORED / "format-1/index.zip", tmp_path)
    np.save(tmp_path / "outgoing.entity.npy", np.zeros(99, np.int32))
    with pytest.raises(AnnotatorError, match=r"damaged index: outgoing\.entity\.npy"):
        open_index(tmp_path)
