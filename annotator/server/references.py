"""The lists and ontologies that were dropped on the page, and the graph that each source is linked to."""

import json
import re
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.files import whole
from annotator.graph.local.sources import is_table
from annotator.graph.spec import GraphSpec
from annotator.pipeline.judge.polling import Poller
from annotator.pipeline.task import Options
from annotator.server.service import Service
from annotator.server.sources import NotFound, ReviewSource, base_name, is_id, new_id
from annotator.server.uploaded import read_upload

FORMAT = 1
_RECORD, _FILE, _CACHE = "reference.json", "file", "cache"
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f:*?"<>|\ud800-\udfff]|^\.')
_OPEN_GRAPHS = 3


@dataclass(frozen=True)
class KeptReference:
    id: str
    name: str
    folder: Path
    settings: dict[str, Any]  # fields of `GraphSpec`: how its columns are read
    written: float = 0

    @property
    def path(self) -> Path:
        return self.folder / _FILE / self.name

    @property
    def spec(self) -> GraphSpec:
        """Its index lies beside it, and so goes when it is deleted."""
        return GraphSpec(self.path, cache=self.folder / _CACHE, **self.settings)


class References:
    def __init__(
        self,
        folder: Path,
        served: GraphSpec | None,
        options: Options,
        cache: Path | None,
        poller: Poller | None = None,
    ) -> None:
        """`served` is the graph of `--graph`, and `cache` is for those that earlier commands named."""
        self._folder, self._cache = folder.absolute(), cache
        self.served = Service(served, options, poller=poller) if served else None
        self._open = lru_cache(_OPEN_GRAPHS)(lambda spec: Service(spec, options, quiet=True, poller=poller))
        self._changing = threading.RLock()
        self._opening: dict[GraphSpec, threading.Lock] = {}

    def all(self) -> list[KeptReference]:
        """The newest first."""
        kept = filter(None, (_read(each.parent) for each in self._folder.glob(f"*/{_RECORD}")))
        return sorted(kept, key=lambda each: -each.written)

    def find(self, id: str) -> KeptReference:
        if is_id(id) and (kept := _read(self._folder / id)):
            return kept
        raise NotFound("there is no such reference")

    def service(self, id: str) -> Service:
        """Of a kept reference or, without an id, of the served graph."""
        if id:
            return self._opened(self.find(id))
        if self.served is None:
            raise AnnotatorError("choose a list or an ontology to link to")
        return self.served

    def service_for(self, source: ReviewSource) -> Service:
        """An upload keeps to its own reference. A run's is opened only if no graph is served."""
        if source.reference:
            return self.service(source.reference)
        own, served = source.graph, self.served
        if served and (source.is_run or not own or own.names == served.spec.absolute().names):
            return served
        if own and all(Path(name).exists() for name in own.names):
            return self._service(replace(own, cache=self._cache))
        if served:
            return served
        where = f"is no longer at {own.name}" if own else "is not known to this server"
        raise AnnotatorError(f"{source.name}: its reference {where}; add the reference and the table again")

    def add(self, content: bytes, filename: str, reading: dict[str, Any]) -> KeptReference:
        """The same file again is the same reference. A new version is read as the last one was."""
        name = _NOT_IN_FILE_NAMES.sub(
            "_", base_name(filename).encode(errors="replace")[-200:].decode(errors="ignore")
        )
        id = new_id(name, content)
        with self._changing:
            if known := _read(self._folder / id):
                return known
            new = KeptReference(id, name, self._folder / id, {})
            try:
                new.folder.mkdir(0o700, parents=True, exist_ok=True)
                with whole(new.path) as scratch:
                    scratch.write_bytes(content)
                for last in [each for each in self.all() if each.name == name and each.settings][:1]:
                    with suppress(AnnotatorError):
                        return self.change(new, last.settings | reading)
                return self.change(new, reading)
            except BaseException:
                shutil.rmtree(new.folder, ignore_errors=True)
                raise

    def change(self, kept: KeptReference, settings: dict[str, Any]) -> KeptReference:
        """Nothing changes unless the file can be read so."""
        with self._changing:
            self._opened(changed := replace(kept, settings=settings), is_new=True)
            with whole(kept.folder / _RECORD) as scratch:
                scratch.write_text(json.dumps({"format": FORMAT, "name": kept.name, "settings": settings}))
        return changed

    def remove(self, kept: KeptReference) -> None:
        with self._changing:
            self._open.cache_clear()
            shutil.rmtree(kept.folder)

    def _service(self, spec: GraphSpec) -> Service:
        """Only those who need a graph wait while it is indexed."""
        with self._opening.setdefault(spec, threading.Lock()):
            return self._open(spec)

    def _opened(self, kept: KeptReference, is_new: bool = False) -> Service:
        try:
            if is_new and is_table(kept.path):  # first where it cannot exhaust the server's memory
                read_upload(kept.path.read_bytes(), kept.name, kept.spec.build_options.reading, bounded=False)
            return self._service(kept.spec)
        except AnnotatorError as error:
            raise AnnotatorError(str(error).replace(str(kept.path.with_name("_"))[:-1], "")) from None


def _read(folder: Path) -> KeptReference | None:
    """None if it is gone, damaged, or of a later format."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / _RECORD).read_bytes())
        if record["format"] == FORMAT:
            written = (folder / _FILE / record["name"]).stat().st_mtime
            return KeptReference(folder.name, record["name"], folder, record["settings"], written)
    return None
