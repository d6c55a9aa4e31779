"""Folders of tables with known answers, and the graph that each is linked to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.files import default_cache
from annotator.semtab.gold import WIKIDATA, Gold, read_gold
from annotator.semtab.task_files import subfolder
from scripts.measuring import ANNOTATOR, measure

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"
_EXPECTED = "expected.csv"


@dataclass(frozen=True)
class DataSet:
    folder: Path
    graph: str | Path
    gold: Gold
    is_job: bool  # its answers are in expected.csv, and nothing tells the engine which cells to link
    on_slice: str | None  # "dbpedia" or "wikidata", if its answers are theirs and it has no graph of its own

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def gold_path(self) -> Path:
        return self.folder / _EXPECTED if self.is_job else self.folder


def find_sets(folders: Sequence[Path], graph: str | None) -> Iterator[DataSet]:
    """Each folder is a set, or has sets below it. Those keep their own graphs, whatever `graph` is."""
    for given in folders:
        if not (found := list(_set_folders(given))):
            raise AnnotatorError(f"{given}: no folder here has tables/, with gt/ or {_EXPECTED} beside it")
        for folder in found:
            is_job = (folder / _EXPECTED).exists()
            gold = read_gold(folder / _EXPECTED, rules="links") if is_job else read_gold(folder)
            own = min([*folder.glob("graph.*"), *folder.glob("reference.*")], default=None)
            kind = None if own else _slice_of(gold)
            chosen = (graph or own) if folder == given else (own or graph)
            if not chosen and not (kind and (SHARED / "graphs" / kind).exists()):
                raise AnnotatorError(f"{folder}: has no graph.* or reference.*; give GRAPH=")
            yield DataSet(folder, chosen or slice_index(str(kind)), gold, is_job, kind)


def _set_folders(folder: Path) -> Iterator[Path]:
    if not folder.is_dir():
        return
    if not (folder / "tables").is_dir():
        for child in sorted(folder.iterdir()):
            yield from _set_folders(child)
    elif (folder / _EXPECTED).exists() or subfolder(folder, "gt"):
        yield folder


def _slice_of(gold: Gold) -> str | None:
    answers = next(task for task in (gold.cea, gold.cta, gold.cpa) if task is not None)[
        "answers"
    ].list.first()
    starts = {"wikidata": WIKIDATA, "dbpedia": "http://dbpedia.org/"}
    return next((name for name, start in starts.items() if answers.str.starts_with(start).any()), None)


def slice_index(name: str, shared: Path = SHARED) -> Path:
    index = default_cache() / f"{name}-slice"
    if not index.exists():
        measure(*ANNOTATOR, "index", shared / "graphs" / name, "--out", index)
    return index
