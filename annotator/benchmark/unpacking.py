"""Sorting the members of a published archive into tables/, targets/ and gt/."""

import re
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from tqdm import tqdm

from annotator.errors import AnnotatorError
from annotator.semtab.formats import KEYS
from annotator.semtab.task_files import words

MAX_UNPACKED_GB = 20


def unpack(archive: Path, round: int | None, destination: Path) -> None:
    """Write the files of one round, or of the whole archive. Only their last names are kept."""
    try:
        with zipfile.ZipFile(archive) as opened:
            _unpack(opened, PurePosixPath(), round, destination, MAX_UNPACKED_GB * 10**9)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise AnnotatorError(f"{archive}: damaged ({error}); delete it and fetch again") from error
    except AnnotatorError as error:
        raise AnnotatorError(f"{archive}: {error}") from error
    if not (destination / "tables").is_dir():
        raise AnnotatorError(f"{archive}: holds no tables" + (f" of round {round}" if round else ""))


def _unpack(archive: zipfile.ZipFile, within: PurePosixPath, round: int | None, out: Path, room: int) -> int:
    """Returns the room left, in bytes. `within` is the place of a nested archive in the outer one."""
    members = [(member, within / _safe_path(member.filename)) for member in archive.infolist()]
    for member, path in tqdm(members, desc="unpacking", unit=" files", disable=None, leave=False):
        nested = path.suffix.lower() == ".zip" and "tables" in words(path.name) and not within.parts
        folder = "tables" if nested else _folder_of(path, in_tables=bool(within.parts))
        # A table's own name may well mention a round of something.
        place = path.parent if folder == "tables" and not nested else path
        if folder is None or member.is_dir() or _is_litter(path) or not _in_round(place, round):
            continue
        if (room := room - member.file_size) < 0:
            raise AnnotatorError(f"unpacks to more than {MAX_UNPACKED_GB} GB")
        if nested:
            with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as scratch:
                _copy(archive, member, Path(scratch, path.name))
                with zipfile.ZipFile(Path(scratch, path.name)) as inner:
                    room = _unpack(inner, path, round, out, room)
        else:
            _copy(archive, member, out / folder / path.name)
    return room


def _safe_path(name: str) -> PurePosixPath:
    path = PureWindowsPath(name)  # which knows both kinds of slash, and drives
    if path.anchor or ".." in path.parts:
        raise AnnotatorError(f"refused, as its member {name!r} points outside the folder")
    return PurePosixPath(*path.parts)


def _folder_of(path: PurePosixPath, in_tables: bool) -> str | None:
    parent, name = path.parent.name.lower(), words(path.name)
    if in_tables or parent == "tables":
        return "tables" if path.suffix.lower() == ".csv" else None
    if not name & KEYS.keys() or not name & {"csv", "json"}:
        return None
    if name & {"target", "targets"} or parent == "targets":
        return "targets"
    return "gt" if "gt" in name or "gt" in map(str.lower, path.parent.parts) else None


def _is_litter(path: PurePosixPath) -> bool:
    return "__MACOSX" in path.parts or path.name.startswith("._")


def _in_round(path: PurePosixPath, round: int | None) -> bool:
    return round is None or re.findall(r"round[ _-]?(\d+)", str(path).lower())[-1:] == [str(round)]


def _copy(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    if target.exists():
        if zlib.crc32(target.read_bytes()) == member.CRC:
            return
        raise AnnotatorError(f"holds two different files named {target.name}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, target.open("wb") as file:
        shutil.copyfileobj(source, file)
