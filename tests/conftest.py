from pathlib import Path

import pytest
from hypothesis import settings

from annotator.graph.local.folder import build_index
from annotator.graph.opening import open_graph

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """No test writes to the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANNOTATOR_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def sample():
    """The folder with graph.ttl, tables/, targets/ and gt/."""
    return Path(__file__).parent.parent / "data" / "sample"


@pytest.fixture(scope="session")
def sample_index(sample, tmp_path_factory):
    """The folder of the sample graph's index."""
    folder = tmp_path_factory.mktemp("sample") / "index"
    build_index([sample / "graph.ttl"], folder)
    return folder


@pytest.fixture(scope="session")
def sample_graph(sample_index):
    return open_graph(sample_index)


@pytest.fixture(autouse=True)
def plain_import_path(monkeypatch):
    """A command run in this process sets this for its workers; later tests must not inherit it."""
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
