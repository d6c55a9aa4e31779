import pytest

from annotator.graph.opening import open_graph
from tests.index.graphs import View


@pytest.fixture
def opened(tmp_path):
    """Writes the files given by name and content, and opens them as one graph."""

    def open_files(files, **settings):
        for name, content in files.items():
            if content is not None:
                (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return View(
            open_graph([tmp_path / name for name in files], cache=tmp_path / "cache", **settings).whole
        )

    return open_files
