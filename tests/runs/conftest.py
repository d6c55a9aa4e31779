import shutil
from types import SimpleNamespace

import pytest

from annotator.cli import main
from tests.runs.folders import contents


@pytest.fixture
def tables(sample, tmp_path):
    """A copy of the sample's tables."""
    return shutil.copytree(sample / "tables", tmp_path / "tables")


@pytest.fixture
def annotate(sample_index, tmp_path, capsys):
    """Run `annotator annotate` in this process. Later options win over the defaults."""

    def run(*arguments):
        capsys.readouterr()
        defaults = ["--out", tmp_path / "out", *([] if "--graph" in arguments else ["--graph", sample_index])]
        status = main(["annotate", *map(str, [*defaults, *arguments])])
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, summary=printed.out, lines=printed.err.splitlines())

    return run


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def many(sample, sample_index, tmp_path_factory):
    """Enough different tables for several batches, and the files of one clean run on them with one job."""
    folder, out = tmp_path_factory.mktemp("many"), tmp_path_factory.mktemp("clean")
    for path in (sample / "tables").iterdir():
        header, *rows = path.read_text(encoding="utf-8").splitlines()
        for number in range(70):
            kept = [row for at, row in enumerate(rows) if not number >> at & 1] or rows
            (folder / f"{number}-{path.name}").write_text("\n".join([header, *kept * 2]), encoding="utf-8")
    arguments = ["annotate", str(folder), "--graph", str(sample_index)]
    assert main([*arguments, "--out", str(out), "--jobs", "1"]) == 0
    assert len(list(out.glob(".annotator/*.zip"))) >= 4
    return SimpleNamespace(arguments=arguments, clean=contents(out))
