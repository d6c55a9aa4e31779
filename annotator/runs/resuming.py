"""What of an earlier run still holds. The rest of it is removed, so that nothing stale passes for current."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import annotator
from annotator.files import ANNOTATED, REPORT, STATE
from annotator.pipeline.task import Options
from annotator.runs.batch import FAULTS, Item
from annotator.runs.checkpoints import Entry, content_digest, digest, read_entries, write_entries
from annotator.runs.finished import RECORD
from annotator.runs.folder import Folder
from annotator.semtab.formats import KEYS
from annotator.tables.find import is_url

_PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial")


def engine_digest() -> str:
    """Of the code, weights and vocabularies, which in a checkout change more often than the version."""
    files = Path(annotator.__file__).parent.rglob("*.*")
    return digest(*(path.read_bytes() for path in sorted(files) if path.suffix in (".py", ".json", ".toml")))


def options_digest(options: Options) -> str:
    """A model, or an encoder in a folder, counts by its content: training again keeps its name."""
    stored = {name: _content(getattr(options, name)) for name in ("model", "encoder")}
    return digest(vars(options) | stored)


def _content(name: str | Path | None) -> str | None:
    if name is None or not (path := Path(name)).is_absolute():
        return name and str(name)
    return digest([digest(file.read_bytes()) for file in (path, *sorted(path.rglob("*"))) if file.is_file()])


def resume(folder: Folder, items: Mapping[str, Item]) -> dict[str, Entry]:
    """The entries of the input files that need not be done again, by name."""
    listed: dict[str, list[Entry]] = {}
    for name in folder.names(STATE):  # first, so that a later release's run is refused untouched
        checkpoint, _, suffix = name.partition(".")
        if suffix == "json":
            with suppress(ValueError, FileNotFoundError):
                listed[checkpoint] = read_entries(folder, checkpoint)
    for name in (f"{STATE}/{RECORD}", REPORT, *(f"{task}.csv" for task in KEYS)):
        folder.remove(name)
    remove_partial_files(folder)
    state, outputs = folder.names(STATE), folder.names(ANNOTATED)
    valid: dict[str, Entry] = {}
    for checkpoint in sorted({name.partition(".")[0] for name in state}):
        entries, kept = listed.get(checkpoint, []), []
        for entry in entries:
            is_whole = f"{checkpoint}.zip" in state and outputs.issuperset(entry.files)
            if is_whole and _is_current(entry, items.get(entry.name)):
                kept.append(entry)
            else:
                for name in outputs.intersection(entry.files):
                    folder.remove(f"{ANNOTATED}/{name}")
        if not kept:
            folder.remove(f"{STATE}/{checkpoint}.zip")
            folder.remove(f"{STATE}/{checkpoint}.json")
        elif len(kept) < len(entries):
            write_entries(folder, kept)
        valid |= {entry.name: entry for entry in kept}
    return valid


def remove_partial_files(folder: Folder) -> None:
    """What a killed process was writing."""
    for subfolder in (STATE, ANNOTATED, ""):
        for name in folder.names(subfolder):
            if _PARTIAL.fullmatch(name):
                with suppress(OSError):  # a folder of that name is no run's
                    folder.remove(f"{subfolder}/{name}".lstrip("/"))


def _is_current(entry: Entry, item: Item | None) -> bool:
    if item is None or item.settings != entry.settings:
        return False
    if not is_url(item.source.location) and Path(item.source.location).is_fifo():  # it can be read but once
        return False
    try:
        return content_digest(item.read()) == entry.content
    except FAULTS:  # its batch will report it
        return False
