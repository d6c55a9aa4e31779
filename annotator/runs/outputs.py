"""The files that a run shows to the user. Only what a run wrote, and nobody has changed, is ever replaced.

A new file takes its place at once. One whose place is taken is staged until the run has succeeded.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count

from annotator.files import EARLIER, NEW, STATE
from annotator.runs.checkpoints import FORMAT, UNKNOWN, digest
from annotator.runs.folder import Folder

STAGED = f"{STATE}/staged"
_LEDGER = f"{STATE}/written.json"
_NOTHING = hashlib.sha256().hexdigest()


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _staged(name: str, expected: str) -> str:
    return f"{STAGED}/{digest(name, expected)}"


def put(folder: Folder, name: str, content: bytes, expected: str) -> None:
    folder.write(_staged(name, expected) if folder.exists(name) else name, content)


def stage(folder: Folder, name: str, parts: Iterable[bytes]) -> str:
    """Returns the checksum."""
    summed, scratch = hashlib.sha256(), _staged(name, UNKNOWN)
    with folder.writing(scratch) as file:
        for part in parts:
            summed.update(part)
            file.write(part)
    folder.move(scratch, _staged(name, summed.hexdigest()))
    return summed.hexdigest()


def is_at_hand(folder: Folder, name: str, expected: str) -> bool:
    places = (name, _staged(name, expected), f"{NEW}/{name}")
    return any(_checksum_of(folder, place) == expected for place in places)


def _checksum_of(folder: Folder, name: str) -> str | None:
    """None if nothing is there."""
    try:
        with folder.reading(name) as file:
            summed = hashlib.sha256()
            while block := file.read(1 << 20):
                summed.update(block)
            return summed.hexdigest()
    except OSError:
        return "unreadable" if folder.exists(name) else None


class Ledger:
    """What runs have written to a folder. It is saved before any file moves, so a kill leaves no stranger."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._written: dict[str, set[str]] = defaultdict(set)  # a file's name: the checksums it may have
        self.set_aside: list[str] = []  # files of format 1, now in EARLIER
        with suppress(FileNotFoundError, ValueError, KeyError):  # without it, files pass for the user's
            for name, checksums in json.loads(folder.read(_LEDGER))["files"].items():
                self._written[name].update(checksums)

    @property
    def names(self) -> set[str]:
        return set(self._written)

    def add(self, files: Mapping[str, str]) -> None:
        for name, expected in files.items():
            self._written[name].add(expected)

    def withdraw(self, names: Iterable[str]) -> list[str]:
        """Remove files that are results no more. Returns those left because someone has changed them."""
        changed = []
        for name in sorted(names):
            changed += [place for place in (name, f"{NEW}/{name}") if not self._clear(place, name)]
            del self._written[name]
        return changed

    def put_aside(self, names: Iterable[str], title: str) -> str:
        """Move those that nobody has changed to a new subfolder of EARLIER, and return that."""
        places = (f"{EARLIER}/{title}{f'-{number}' * (number > 1)}" for number in count(1))
        place = next(each for each in places if not self._folder.exists(each))
        for name in names:
            if _checksum_of(self._folder, name) in self._written.get(name, ()):
                self._folder.move(name, f"{place}/{name}")
        return place

    def publish(self, files: Mapping[str, str]) -> dict[str, str]:
        """Move waiting files to their places. Returns where those went whose place holds the user's work."""
        self.add(files)
        self._save()
        waiting = {f"{STAGED}/{name}" for name in self._folder.names(STAGED)}
        any_diverted, diverted = self._folder.exists(NEW), {}
        for name, expected in files.items():
            source, beside = _staged(name, expected), f"{NEW}/{name}"
            if source not in waiting:
                if not any_diverted or _checksum_of(self._folder, beside) != expected:
                    continue
                source = beside
            place = name
            while place != source and not self._clear(place, name, expected):
                place = diverted[name] = f"{NEW}/{place}"
            if place != source:
                self._folder.move(source, place)
            if any_diverted and place == name:
                self._clear(beside, name)
        self._written.update({name: {expected} for name, expected in files.items()})
        self._save()
        self._folder.prune(NEW)
        return diverted

    def _clear(self, place: str, name: str, coming: str | None = None) -> bool:
        """Free a place that is meant for the file `name`, if that loses nothing."""
        found, known = _checksum_of(self._folder, place), self._written[name]
        if found in known or found == _NOTHING:
            if coming is None:  # else it is replaced in one step
                self._folder.remove(place)
        elif found and place == name and UNKNOWN in known:
            while self._folder.exists(place):
                place = f"{EARLIER}/{place}"
            self._folder.move(name, place)
            self.set_aside.append(name)
        elif found:
            return False
        return True

    def _save(self) -> None:
        files = {name: sorted(self._written[name]) for name in sorted(self._written)}
        self._folder.write(_LEDGER, json.dumps({"format": FORMAT, "files": files}).encode())
