import pytest

for module in ("extruct", "lightgbm", "onnxruntime", "sklearn", "tokenizers"):
    pytest.importorskip(module)

from annotator.cli import main  # noqa: E402


@pytest.fixture
def products(capsys, tmp_path, monkeypatch):
    """Run `annotator products ...` in an empty folder. Returns its output, or its one line of complaint."""
    monkeypatch.chdir(tmp_path)

    def run(command, fails=False):
        status = main(["products", *command.split()])
        out, error = capsys.readouterr()
        assert status == int(fails), error
        assert not fails or error.count("\n") == 1
        return error if fails else out

    return run
