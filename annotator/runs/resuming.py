"""What of an earlier run still holds. Nothing of it is touched until the new run has succeeded."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import annotator
from annotator.files import STATE
from annotator.pipeline.task import Options
from annotator.runs.batch import FAULTS, Item
from annotator.runs.checkpoints import Entry, digest, is_whole, read_entries
from annotator.runs.folder import Folder
from annotator.runs.outputs import checksum, is_at_hand
from annotator.tables.find import is_url
from annotator.tables.read import load


def engine_digest() -> str:
    """Of the code, weights and vocabularies, which in a checkout change more often than the version."""
    files = Path(annotator.__file__).parent.rglob("*.*")
    return digest(*(path.read_bytes() for path in sorted(files) if path.suffix in (".py", ".json", ".toml")))


def options_digest(options: Options) -> str:
    """A model, or an encoder in a folder, counts by its content: training again keeps its name."""
    stored = {name: _content(getattr(options, name)) for name in ("model", "encoder")}
    return digest(options.min_confidence, options.rivals, stored)


def _content(name: str | Path | None) -> str:
    if name is None or not (path := Path(name)).is_absolute():
        return str(name)
    return digest([digest(file.read_bytes()) for file in (path, *sorted(path.rglob("*"))) if file.is_file()])


def list_checkpoints(folder: Folder) -> dict[str, list[Entry]]:
    """The entries of each checkpoint, finished or not. A later release's run is refused."""
    listed = {}
    for name in sorted(folder.names(STATE)):
        checkpoint, _, suffix = name.partition(".")
        if suffix == "json":
            with suppress(ValueError, FileNotFoundError):
                listed[checkpoint] = read_entries(folder, checkpoint)
    return listed


def resume(
    folder: Folder, checkpoints: Mapping[str, Sequence[Entry]], items: Mapping[str, Item]
) -> dict[str, Entry]:
    """The entries of the input files that need not be done again, by name."""
    valid: dict[str, Entry] = {}
    for checkpoint, entries in checkpoints.items():
        current = [entry for entry in entries if _is_current(folder, entry, items.get(entry.name))]
        if current and is_whole(folder, checkpoint):
            valid |= {entry.name: entry for entry in current}
    return valid


def _is_current(folder: Folder, entry: Entry, item: Item | None) -> bool:
    if item is None or item.settings != entry.settings:
        return False
    if (
        not is_url(item.source.location) and not Path(item.source.location).is_file()
    ):  # a pipe is read but once
        return False
    try:
        if checksum(load(item.source.location)) != entry.content:
            return False
    except FAULTS:  # its batch will report it
        return False
    return all(is_at_hand(folder, name, expected) for name, expected in entry.files.items())
