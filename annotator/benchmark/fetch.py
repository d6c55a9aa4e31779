"""Getting public benchmarks and the DBpedia dump. Both return whether there was anything to do."""

from pathlib import Path

from annotator.benchmark.data_sets import DATA_SETS, DBPEDIA_FILES, default_destination
from annotator.benchmark.download import download_missing
from annotator.benchmark.unpacking import unpack
from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import read_gold
from annotator.semtab.task_files import words


def fetch_dbpedia(destination: Path, base_url: str) -> bool:
    urls = (f"{base_url.rstrip('/')}/{file}" for file in DBPEDIA_FILES)
    return download_missing({destination / url.rpartition("/")[2]: url for url in urls}, "--dump-url")


def fetch_data_set(name: str, destination: Path, downloads: Path, zenodo: str) -> bool:
    data_set, label = DATA_SETS[name], destination / "name.txt"
    if label.is_file() and label.read_text().strip() == name:
        return False
    if not label.exists() and destination == default_destination(name) and (destination / "tables").is_dir():
        return False  # the user has put it there
    if destination.exists() and any(destination.iterdir()):
        raise AnnotatorError(f"{destination}: already holds other files; move them, or choose another --out")
    archive = downloads / data_set.archive
    download_missing({archive: data_set.url(zenodo)}, "--zenodo-url")
    with whole(destination.resolve()) as scratch:
        unpack(archive, data_set.round, scratch)
        _derive_targets(scratch)
        (scratch / label.name).write_text(f"{name}\n")
    return True


def _derive_targets(folder: Path) -> None:
    """Write the gold's keys as the targets of each task that has none."""
    if tasks := _tasks_in(folder / "gt") - _tasks_in(folder / "targets"):
        gold = read_gold(folder)
        (folder / "targets").mkdir(exist_ok=True)
        for task in tasks:
            keys = getattr(gold, task).select(gold.format.keys(task))
            keys.write_csv(folder / "targets" / f"{task}.csv", include_header=False)


def _tasks_in(folder: Path) -> set[str]:
    return {task for path in folder.glob("*.csv*") for task in words(path.name) & KEYS.keys()}
