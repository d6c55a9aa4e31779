"""Replies on disk: one diskcache for each service, under `CACHE/remote/`."""

import hashlib
import json
import re
import shutil
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import diskcache

from annotator.errors import AnnotatorError
from annotator.files import default_cache

FORMAT = 1  # part of each folder's name; raise it when the meaning of a stored answer changes
_QUESTIONS = 2  # the version of the SPARQL questions; caches of version 1 do not state it


class CacheUsage(NamedTuple):
    service: str
    entries: int
    size: int
    since: float


def folder_for(cache: Path | None, url: str) -> Path:
    return root(cache) / f"v{FORMAT}-{hashlib.sha256(url.encode()).hexdigest()[:16]}"


def folders(cache: Path | None) -> list[Path]:
    return sorted(path.parent for path in root(cache).glob("v*-*/cache.db"))


def root(cache: Path | None) -> Path:
    return Path(cache or default_cache()).expanduser() / "remote"


class ReplyCache:
    """What one service has said, by the kind of question and the thing asked about."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kinds: set[str] = set()
        with self._guarded():
            # No eviction, since a second run must send nothing.
            self._disk = diskcache.Cache(folder, disk=diskcache.JSONDisk, eviction_policy="none")

    def read(self, kind: str, keys: Iterable[str]) -> dict[str, Any]:
        with self._guarded():
            found = {key: self._disk.get(json.dumps([kind, key]), retry=True) for key in keys}
        return {key: answer for key, answer in found.items() if answer is not None}

    def write(self, kind: str, answers: Mapping[str, Any]) -> None:
        with self._guarded(), self._disk.transact(retry=True):
            for key, answer in answers.items():
                self._disk[json.dumps([kind, key])] = answer

    def note(self, **changes: Any) -> None:
        with self._guarded(), self._disk.transact(retry=True):
            self._disk["about"] = self.about | changes

    @property
    def about(self) -> dict[str, Any]:
        """The `service`, `since` when it has been asked, and an `edition` that is new after clearing.

        An endpoint also has the `fingerprint` of its graph.
        """
        with self._guarded():
            return dict(self._disk.get("about", {}, retry=True))

    def begin(self, service: str) -> None:
        about = {
            "service": service,
            "since": time.time(),
            "edition": uuid.uuid4().hex,
            "questions": _QUESTIONS,
        }
        with self._guarded():
            self._disk.add("about", about, retry=True)

    def is_empty(self) -> bool:
        with self._guarded():
            return len(self._disk) <= 1

    def clear(self) -> None:
        """Forget all answers, and begin a new edition."""
        with self._guarded():
            service = self.about["service"]
            self._disk.clear(retry=True)
        self.begin(service)

    def remove(self) -> None:
        self._disk.close()
        shutil.rmtree(self._folder)

    def read_first_version(self, kinds: re.Pattern[str], keys: list[str]) -> dict[str, Any] | None:
        """Each key's fullest answer of any of these kinds, if the cache is that old and has all the keys."""
        if "questions" in self.about:
            return None
        with self._guarded():
            self._kinds = self._kinds or {json.loads(key)[0] for key in self._disk if key != "about"}
        found = [self.read(kind, keys) for kind in sorted(filter(kinds.fullmatch, self._kinds))]
        answers = {key: [each[key] for each in found if key in each] for key in keys}
        if not all(answers.values()):
            return None
        return {key: max(its, key=lambda answer: len(str(answer))) for key, its in answers.items()}

    def summary(self) -> CacheUsage | None:
        with self._guarded():
            about, size = self.about, self._disk.volume()
            return CacheUsage(about["service"], len(self._disk) - 1, size, about["since"]) if about else None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise AnnotatorError(
                f"{self._folder}: cannot use this cache ({error}); `annotator cache clear` removes it"
            ) from error
