"""The output folder, on this machine or at an fsspec URL. Files appear in it whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from annotator.errors import AnnotatorError
from annotator.files import STATE, whole
from annotator.tables.find import is_url


def absolute(location: str | Path) -> str:
    """A location that means the same in any working folder."""
    location = str(location).removeprefix("file://")
    return location if is_url(location) else str(Path(location).expanduser().absolute())


def open_folder(location: str | Path) -> "Folder":
    location = absolute(location)
    return RemoteFolder(location.rstrip("/")) if is_url(location) else Folder(location)


def file_system(url: str) -> tuple[Any, str]:
    import fsspec

    try:
        return fsspec.url_to_fs(url, use_listings_cache=False)  # other processes write there too
    except (ImportError, ValueError) as error:
        raise AnnotatorError(f"{url}: {error}") from None


@dataclass(frozen=True)
class Folder:
    location: str

    def names(self, subfolder: str) -> set[str]:
        path = Path(self.location, subfolder)
        return set(os.listdir(path)) if path.is_dir() else set()  # noqa: PTH208

    def reading(self, name: str) -> IO[bytes]:
        return Path(self.location, name).open("rb")

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        with whole(Path(self.location, name)) as scratch, scratch.open("wb") as file:
            yield file

    def remove(self, name: str) -> None:
        Path(self.location, name).unlink(missing_ok=True)

    def exists(self, name: str) -> bool:
        return os.path.lexists(f"{self.location}/{name}")

    def move(self, name: str, new_name: str) -> None:
        (path := Path(self.location, new_name)).parent.mkdir(parents=True, exist_ok=True)
        try:
            Path(self.location, name).replace(path)
        except OSError:  # the folder may be a link to another disk
            self.write(new_name, self.read(name))
            self.remove(name)

    def prune(self, subfolder: str) -> None:
        """Remove the empty folders in a subfolder, and itself if it is then empty."""
        for path, _, _ in os.walk(Path(self.location, subfolder), topdown=False):
            with suppress(OSError):
                Path(path).rmdir()

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep a second run out, which would remove this one's files as stale."""
        from filelock import FileLock, Timeout

        Path(self.location, STATE).mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(Path(self.location, STATE, "lock"), blocking=False).acquire()
        except Timeout:
            raise AnnotatorError(f"{self.location}: another run is writing there") from None
        with held:
            yield

    def read(self, name: str) -> bytes:
        with self.reading(name) as file:
            return file.read()

    def write(self, name: str, content: bytes) -> None:
        with self.writing(name) as file:
            file.write(content)


class RemoteFolder(Folder):
    def _find(self, name: str) -> tuple[Any, str]:
        system, root = file_system(self.location)
        return system, f"{root}/{name}".rstrip("/")

    def names(self, subfolder: str) -> set[str]:
        system, path = self._find(subfolder)
        found = system.ls(path, detail=False) if system.isdir(path) else []
        return {each.rstrip("/").rpartition("/")[2] for each in found}

    def reading(self, name: str) -> IO[bytes]:
        system, path = self._find(name)
        return system.open(path, "rb")

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        system, path = self._find(name)
        parent = path.rpartition("/")[0]
        system.makedirs(parent, exist_ok=True)
        scratch = f"{parent}/.{uuid.uuid4().hex}.partial"
        with system.open(scratch, "wb") as file:
            yield file
        system.mv(scratch, path)

    def remove(self, name: str) -> None:
        system, path = self._find(name)
        if system.exists(path):
            system.rm_file(path)

    def exists(self, name: str) -> bool:
        system, path = self._find(name)
        return system.exists(path)

    def move(self, name: str, new_name: str) -> None:
        system, path = self._find(new_name)
        system.makedirs(path.rpartition("/")[0], exist_ok=True)
        system.mv(self._find(name)[1], path)

    def prune(self, subfolder: str) -> None:
        pass  # object stores have no empty folders

    @contextmanager
    def reserved(self) -> Iterator[None]:
        yield  # object stores have no locks
