"""Downloading files so that a broken transfer resumes, and a part is never taken for the whole."""

import zipfile
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from annotator import __version__
from annotator.errors import AnnotatorError

_TIMEOUT = (15, 120)  # seconds to connect, and of silence
_RETRY = Retry(
    total=4, connect=1, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False
)
_BZIP2_END = f"{0x177245385090:048b}"


def download_missing(files: Mapping[Path, str], mirror_option: str) -> bool:
    """Give each path the content of its URL, unless it has it. Returns whether anything was missing."""
    for path in files:
        if path.exists() and not _is_complete(path, path.suffix):
            raise AnnotatorError(f"{path}: cut off or damaged; delete it and fetch again")
    missing = [path for path in files if not path.exists()]
    with requests.Session() as session:
        session.headers.update({"User-Agent": f"annotator/{__version__}", "Accept-Encoding": "identity"})
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        for done, path in enumerate(missing):
            try:
                _download(session, files[path], path)
            except (requests.RequestException, EOFError) as error:
                by_hand = ", ".join(f"{files[rest]} as {rest}" for rest in missing[done:])
                raise AnnotatorError(
                    f"cannot download {path.name}: {_cause(error)}. Fetch again later, which resumes; "
                    f"or name a mirror with {mirror_option}; or first save {by_hand}"
                ) from error
    return bool(missing)


def _download(session: requests.Session, url: str, path: Path) -> None:
    part, version, lock = (path.with_name(f".{path.name}.{end}") for end in ("part", "version", "lock"))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock):
            if path.exists():  # another process has fetched it meanwhile
                return
            while True:
                before = _size(part)
                try:
                    _append_rest(session, url, part, version, path.name)
                    break
                except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                    if _size(part) <= before:
                        raise
            version.unlink(missing_ok=True)
            if not _is_complete(part, path.suffix):
                part.unlink()
                raise EOFError
            part.replace(path)
    finally:
        lock.unlink(missing_ok=True)


def _append_rest(session: requests.Session, url: str, part: Path, version: Path, name: str) -> None:
    """`version` holds the server's mark of the file that `part` begins. If that differs now, it sends all."""
    headers = {"Range": f"bytes={_size(part)}-"} if _size(part) else {}
    if headers and _size(version):
        headers["If-Range"] = version.read_text()
    with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as reply:
        if headers and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to send
        reply.raise_for_status()
        tag = reply.headers.get("ETag", "")
        version.write_text(tag if tag.startswith('"') else reply.headers.get("Last-Modified", ""))
        start, left = (
            _size(part) * (reply.status_code == HTTPStatus.PARTIAL_CONTENT),
            reply.raw.length_remaining,
        )
        progress = tqdm(
            desc=name, initial=start, total=left and start + left, unit="B", unit_scale=True, disable=None
        )
        with part.open("ab" if start else "wb") as file, progress:
            for chunk in reply.iter_content(1 << 16):
                progress.update(file.write(chunk))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _is_complete(path: Path, suffix: str) -> bool:
    """Whether the file ends as its kind must: no checksums are at hand, and a reply may omit its length."""
    if suffix == ".zip":
        return zipfile.is_zipfile(path)
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1024))
        tail = file.read()
    if suffix == ".bz2":  # the end mark is not aligned to bytes; a checksum and padding follow it
        return _BZIP2_END in "".join(f"{byte:08b}" for byte in tail[-11:])
    last_line = tail.rstrip().rpartition(b"\n")[2]
    return last_line.endswith(b".") or last_line.startswith(b"#")


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, EOFError | requests.exceptions.ChunkedEncodingError):
        return "the reply was cut off, or is not that file"
    if isinstance(error, requests.exceptions.SSLError):
        return "no trusted connection to the server"
    return "the address is not valid" if isinstance(error, ValueError) else "the server cannot be reached"
