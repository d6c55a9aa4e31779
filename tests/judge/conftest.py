from types import SimpleNamespace

import polars as pl
import pytest

from annotator.cli import main
from tests.judge.stand_in import knowing, stand_in

TRADES = [
    f"{field} {role}"
    for field in ("ship", "railway", "theatre", "harbour", "museum", "forest", "hospital")
    for role in ("cook", "painter", "guard", "cleaner", "physician", "carpenter")
]
SURE = TRADES[::2]
# Only a part of each is like a name, and nothing of the last.
MEANINGS = {
    "ship chef": "ship cook",
    "museum watchman": "museum guard",
    "railway doctor": "railway physician",
    "Waldmaler": "forest painter",
}
TEXTS = [*SURE, *MEANINGS, "harbour pilot", "ship chef"]


@pytest.fixture(autouse=True)
def _no_stored_replies(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ANNOTATOR_LLM_KEY", raising=False)


@pytest.fixture
def model():
    with stand_in() as model:
        model.answer = knowing(MEANINGS)
        model.options = ["--llm", "sage", "--llm-url", model.url]
        model.keywords = {"llm": "sage", "llm_url": model.url}
        yield model


@pytest.fixture
def trades(tmp_path):
    ids = [f"T-{number}" for number in range(len(TRADES))]
    pl.DataFrame({"id": ids, "name": TRADES}).write_csv(tmp_path / "trades.csv")
    return tmp_path / "trades.csv"


@pytest.fixture
def staff(tmp_path):
    (tmp_path / "tables").mkdir()
    pl.DataFrame({"Job": TEXTS}).write_csv(tmp_path / "tables/staff.csv")
    return tmp_path / "tables/staff.csv"


@pytest.fixture
def annotate(staff, trades, tmp_path, capsys):
    def run(*options, out="out"):
        capsys.readouterr()
        arguments = [staff.parent, "--graph", trades, "--out", tmp_path / out, "--jobs", 1, *options]
        status = main(["annotate", *map(str, arguments)])
        written = tmp_path / out / "annotated/staff.csv"
        table = pl.read_csv(written) if written.exists() else None
        links = table is not None and dict(table.select("Job", "Job name").rows())
        return SimpleNamespace(
            status=status,
            lines=[line for line in capsys.readouterr().err.splitlines() if "trades.csv:" not in line],
            table=table,
            links=links,
        )

    return run
