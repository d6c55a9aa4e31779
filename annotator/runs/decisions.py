"""Decisions on disk: in a file, beside an upload, or in a run's folder."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import platformdirs

from annotator.errors import AnnotatorError
from annotator.files import STATE
from annotator.graph.interface import Graph
from annotator.pipeline.task import Constraints
from annotator.results.sssom import is_sssom, read_sssom
from annotator.review import Decisions, as_json, read_decisions, to_json
from annotator.review.conversion import Finder, from_copies, from_later_tables
from annotator.review.kinds import CellDecision, Decision, Portrait, Reference, TextRule
from annotator.runs.finished import Run, open_run
from annotator.runs.folder import Folder, RemoteFolder, open_folder
from annotator.tables.read import read_bytes
from annotator.tables.table import Table

DECISIONS = "decisions.json"
UPLOAD, UPLOADED = "upload.json", "content"  # an upload's record, and its file
_COPYING = 2  # seconds by which the files of a copied folder may differ in age


def default_uploads() -> Path:
    return platformdirs.user_data_path("annotator") / "uploads"


def open_decisions(*paths: str | Path) -> Decisions:
    """Those of files in any format. A later file wins over an earlier one."""
    parts = [_opened(Path(path).expanduser()) for path in paths]
    times = sorted({(number, each.made) for number, part in enumerate(parts) for each in part.all})
    rank = {time: place for place, time in enumerate(times, 1)}
    return Decisions(
        tuple(
            replace(each, made=rank[number, each.made])
            for number, part in enumerate(parts)
            for each in part.all
        ),
        notes=tuple(note for part in parts for note in part.notes),
        unconverted={name: each for part in parts for name, each in part.unconverted.items()},
    )


def decisions_for(table: Table, graph: Graph, paths: Iterable[str | Path]) -> Decisions:
    """Those of the files, for one table that is no part of a run."""
    decisions = open_decisions(*paths)
    return from_later_tables(decisions, lambda name, _: table if name == table.name else None, graph)


def decisions_in(folder: Folder) -> Decisions:
    """Those that hold in the folder of a run or an upload. Nothing is written."""
    try:
        content = folder.read(DECISIONS)
    except (FileNotFoundError, NotADirectoryError):
        content = b""
    decisions = read_decisions(content, f"{folder.location}/{DECISIONS}") if content else Decisions()
    is_format_1 = bool(decisions.unconverted) and json.loads(content)["format"] == 1
    if content and not is_format_1 and not decisions.unconverted and not _unrecorded(decisions):
        return decisions
    if (run := _run(folder)) is None:
        return from_copies(decisions, partial(_uploaded, Path(folder.location))) if is_format_1 else decisions
    if run.record.job is None and (is_format_1 or not content):
        # A run of format 1 did not copy the decisions that it was given, but its record has them.
        applied = {name: each for entry in run.entries for name, each in entry.decisions.items()}
        recorded = Decisions(
            unconverted={n: applied[n] for n in applied.keys() - decisions.unconverted.keys()}
        )
        decisions = replace(decisions, all=from_copies(recorded, partial(_as_applied, run), given=True).all)
    if is_format_1:
        decisions = from_copies(decisions, partial(_if_older, run))
    return _named_as_in(run, from_copies(decisions, partial(_as_applied, run)))


def adopt_decisions(folder: Folder, given: Sequence[Path], graph: Graph, tables: Finder) -> Decisions:
    """The decisions for a run in this folder, which keeps them for later runs and for review.

    Files that are given replace those given before. What was decided in the folder's own review wins.
    """
    decisions = replace(decisions_in(folder), notes=())
    own_file = Path(folder.location, DECISIONS).resolve()
    if others := [path for path in given if path.expanduser().resolve() != own_file]:
        new = from_later_tables(
            from_copies(open_decisions(*others), partial(_as_applied, _run(folder))), tables, graph
        )
        before = {_as_written(each): each for each in decisions.all if each.given}
        # A file that does not say what its ids meant must mean the same by them as it did last time.
        known = (replace(before.get(each, each), made=each.made, given=True) for each in new.all)
        decisions = replace(
            new, all=tuple(known), unconverted={**decisions.unconverted, **new.unconverted}
        ).changed(added=[each for each in decisions.all if not each.given])
    decisions = from_later_tables(decisions, tables, graph).recorded(graph)
    if not (decisions or decisions.unconverted or folder.exists(DECISIONS)):
        return decisions
    content = to_json(replace(decisions, notes=()))
    if not folder.exists(DECISIONS) or content != folder.read(DECISIONS):
        folder.write(DECISIONS, content)
    return replace(read_decisions(content, DECISIONS), notes=decisions.notes)  # in the next run's order


def _opened(path: Path) -> Decisions:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise AnnotatorError(f"{path}: {error.strerror}") from None
    if is_sssom(path.name):
        return read_sssom(content, path)
    decisions = (
        decisions_in(open_folder(path.parent)) if path.name == DECISIONS else read_decisions(content, path)
    )
    return from_copies(replace(decisions, notes=()), _as_downloaded)


def _as_written(decision: Decision) -> Decision:
    bare = replace(decision, layout=replace(decision.layout, reference=Reference()))
    return replace(bare, portrait=None) if isinstance(bare, CellDecision | TextRule) else bare


def _unrecorded(decisions: Decisions) -> list[CellDecision | TextRule]:
    """The links that do not say what their ids meant, as in formats 1 and 2."""
    links = (each for each in decisions.all if isinstance(each, CellDecision | TextRule) and each.entity)
    return [each for each in links if not each.portrait and each.layout.reference == Reference()]


def _named_as_in(run: Run, decisions: Decisions) -> Decisions:
    """The run knows the names that a list had for these ids, though the list may have changed since."""
    bare = {each for each in _unrecorded(decisions) if "://" not in (each.entity or "")}
    ids = list({each.entity for each in bare})
    names: dict[str | None, str] = {}
    for table in run.decided_tables if bare else ():
        cells = run.annotation(table).cells
        names |= dict(cells.filter(cells["entity"].is_in(ids)).select("entity", "label").iter_rows())
    named: dict[Decision, Decision] = {
        each: replace(each, portrait=Portrait(names[each.entity])) for each in bare if names.get(each.entity)
    }
    return replace(decisions, all=tuple(named.get(each, each) for each in decisions.all))


def _run(folder: Folder) -> Run | None:
    with suppress(AnnotatorError):
        return open_run(folder.location)
    return None


def _if_older(run: Run, name: str, _: Constraints) -> Table | None:
    """The run's copy of a table, if it was there when the decisions were last saved."""
    if isinstance(run.folder, RemoteFolder) or name not in run.checkpoints:
        return None
    files = f"{STATE}/{run.checkpoints[name]}.json", DECISIONS
    copied, decided = (Path(run.folder.location, file).stat().st_mtime for file in files)
    return run.annotation(name).table if copied < decided + _COPYING else None


def _as_applied(run: Run | None, name: str, decided: Constraints) -> Table | None:
    """The table to which a run applied just these decisions."""
    is_applied = run and name in run.checkpoints and run.decisions(name) == decided
    return run.annotation(name).table if run and is_applied else None


def _uploaded(folder: Path, name: str, _: Constraints) -> Table | None:
    with suppress(OSError, ValueError, KeyError, AnnotatorError):
        file = json.loads((folder / UPLOAD).read_bytes())["name"]
        tables = read_bytes((folder / UPLOADED).read_bytes(), file, hidden_sheets=True)
        return next((table for table in tables if table.name == name), None)
    return None


def _as_downloaded(name: str, decided: Constraints) -> Table | None:
    """The table of the one upload that has just these decisions."""
    folders = []
    for path in default_uploads().glob(f"*/{DECISIONS}"):
        with suppress(OSError, AnnotatorError):
            if read_decisions(path.read_bytes(), path).unconverted.get(name) == as_json(decided):
                folders.append(path.parent)
    return _uploaded(folders[0], name, decided) if len(folders) == 1 else None
