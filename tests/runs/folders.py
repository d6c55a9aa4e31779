import csv
import sys
import time
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent.parent
ANNOTATOR = [sys.executable, "-m", "annotator"]
ID, ONTOLOGY = "http://example.org/id/", "http://example.org/ontology/"


def contents(folder):
    """Every file, the hidden ones too."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
