"""Decisions on disk: in a file, beside an upload, or in a run's folder.

Format 1 names cells by number, so it is migrated wherever a copy of its table is stored.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs

from annotator.errors import AnnotatorError
from annotator.files import STATE
from annotator.results.sssom import is_sssom, read_sssom
from annotator.review import Decisions, as_constraints, as_json, read_decisions, to_json
from annotator.review.kinds import Decision, NumberedDecisions
from annotator.review.storage import numbered
from annotator.runs.finished import Run, open_run
from annotator.runs.folder import Folder, RemoteFolder, open_folder
from annotator.tables.read import read_bytes
from annotator.tables.table import Table

DECISIONS = "decisions.json"
UPLOAD, UPLOADED = "upload.json", "content"  # an upload's record, and its file
_COPYING = 2  # seconds by which the files of a copied folder may differ in age

Copies = Callable[[NumberedDecisions], Table | None]


def default_uploads() -> Path:
    return platformdirs.user_data_path("annotator") / "uploads"


def open_decisions(path: str | Path) -> Decisions:
    """Those of a file in any format."""
    path = Path(path).expanduser()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise AnnotatorError(f"{path}: {error.strerror}") from None
    if is_sssom(path.name):
        return read_sssom(content, path)
    if path.name == DECISIONS:
        decisions = decisions_in(open_folder(path.parent))
    else:
        decisions = read_decisions(content, path)
    return _migrated(decisions, _as_downloaded)


def decisions_in(folder: Folder) -> Decisions:
    """Those that hold in the folder of a run or an upload. Nothing is written."""
    decisions, format = _stored(folder)
    if format == 2 and not any(isinstance(each, NumberedDecisions) and each.given for each in decisions.all):
        return decisions
    if (run := _run(folder)) is None:
        return (
            _migrated(decisions, lambda each: _uploaded(Path(folder.location), each)) if format else decisions
        )
    if format < 2:  # the run's own record holds for the tables that were not reviewed afterwards
        reviewed = {each.layout.name for each in decisions.all}
        applied = [name for entry in run.entries for name in entry.decisions if name not in reviewed]
        recorded = [numbered(name, as_json(run.decisions(name)), given=True) for name in applied]
        decisions = Decisions((*recorded, *decisions.all))

    def copy(decided: NumberedDecisions) -> Table | None:
        if format < 2 and not decided.given and _is_older(run, decided.layout.name):
            return run.annotation(decided.layout.name).table
        return _as_applied(run, decided)

    return _migrated(decisions, copy)


def adopt_decisions(folder: Folder, given: Path | None) -> Decisions:
    """The decisions for a run in this folder, which keeps them for later runs and for review.

    A file that is given replaces the one given before. What was decided in the folder's own review wins.
    """
    decisions = decisions_in(folder)
    if given and given.expanduser().resolve() != Path(folder.location, DECISIONS).resolve():
        new = _migrated(open_decisions(given), lambda each: _as_applied(_run(folder), each))
        own = [each for each in decisions.all if not each.given]
        decisions = Decisions(tuple(replace(each, given=True) for each in new.all)).changed(added=own)
    stored, format = _stored(folder)
    if decisions != stored or format == 1:
        folder.write(DECISIONS, content := to_json(decisions))
        return read_decisions(content, DECISIONS)  # in the order in which the next run will find them
    return stored


def _stored(folder: Folder) -> tuple[Decisions, int]:
    """With the file's format, or 0 if there is none."""
    try:
        content = folder.read(DECISIONS)
    except (FileNotFoundError, NotADirectoryError):
        return Decisions(), 0
    decisions = read_decisions(content, f"{folder.location}/{DECISIONS}")
    return decisions, 2 if content.startswith(b'{"format": 2') else json.loads(content)["format"]


def _migrated(decisions: Decisions, copies: Copies) -> Decisions:
    def migrate(decision: Decision) -> Iterator[Decision]:
        if not isinstance(decision, NumberedDecisions) or (table := copies(decision)) is None:
            yield decision
            return
        constraints = as_constraints(**json.loads(decision.json))
        yield from (replace(each, given=decision.given) for each in Decisions.of(table, constraints).all)

    return Decisions(tuple(new for decision in decisions.all for new in migrate(decision)))


def _run(folder: Folder) -> Run | None:
    with suppress(AnnotatorError):
        return open_run(folder.location)
    return None


def _is_older(run: Run, table: str) -> bool:
    """Whether the run's copy of a table was there when the decisions were last saved."""
    if isinstance(run.folder, RemoteFolder) or table not in run.tables:
        return False
    checkpoint = next(entry.checkpoint for entry in run.entries if table in entry.tables)
    copied, decided = (
        Path(run.folder.location, name).stat().st_mtime for name in (f"{STATE}/{checkpoint}.json", DECISIONS)
    )
    return copied < decided + _COPYING


def _as_applied(run: Run | None, decided: NumberedDecisions) -> Table | None:
    """The table to which a run applied just these decisions."""
    name = decided.layout.name
    if run is None or name not in run.tables or numbered(name, as_json(run.decisions(name))) != decided:
        return None
    return run.annotation(name).table


def _uploaded(folder: Path, decided: NumberedDecisions) -> Table | None:
    with suppress(OSError, ValueError, KeyError, AnnotatorError):
        name = json.loads((folder / UPLOAD).read_bytes())["name"]
        tables = read_bytes((folder / UPLOADED).read_bytes(), name, hidden_sheets=True)
        return next((table for table in tables if table.name == decided.layout.name), None)
    return None


def _as_downloaded(decided: NumberedDecisions) -> Table | None:
    """The table of the one upload that has just these decisions."""
    folders = []
    for path in default_uploads().glob(f"*/{DECISIONS}"):
        with suppress(OSError, AnnotatorError):
            if decided in read_decisions(path.read_bytes(), path).all:
                folders.append(path.parent)
    return _uploaded(folders[0], decided) if len(folders) == 1 else None
