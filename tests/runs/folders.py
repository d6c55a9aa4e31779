import csv
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent.parent
ANNOTATOR = [sys.executable, "-m", "annotator"]
ID, ONTOLOGY = "http://example.org/id/", "http://example.org/ontology/"
PARTS = "annotator scripts data/sample Makefile MANIFEST.in README.md LICENSE *.cfg *.toml"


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


def copy_checkout(folder):
    for part in (path.relative_to(CHECKOUT) for each in PARTS.split() for path in CHECKOUT.glob(each)):
        (copy := folder / "checkout" / part).parent.mkdir(parents=True, exist_ok=True)
        if (CHECKOUT / part).is_dir():
            shutil.copytree(CHECKOUT / part, copy, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(CHECKOUT / part, copy)
    return folder / "checkout"


def run(folder, *command, **environment):
    """An outer `make test` must not pass its variables on."""
    environment = os.environ | {"MAKEFLAGS": ""} | environment
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
