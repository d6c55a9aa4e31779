"""Downloading files so that a part is never taken for the whole."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from annotator import __version__
from annotator.errors import AnnotatorError
from annotator.files import whole

_TIMEOUT = (15, 120)  # seconds to connect, and of silence
_RETRY = Retry(
    total=4, connect=1, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False
)
_BZIP2_END = f"{0x177245385090:048b}"


def download_missing(files: Mapping[Path, str]) -> bool:
    """Give each path the content of its URL, unless it has it. Returns whether anything was missing."""
    for path in files:
        if path.exists() and not _is_complete(path, path.suffix):
            raise AnnotatorError(f"{path}: cut off or damaged; delete it and fetch again")
    missing = [path for path in files if not path.exists()]
    with requests.Session() as session:
        session.headers["User-Agent"] = f"annotator/{__version__}"
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        for done, path in enumerate(missing):
            try:
                _download(session, files[path], path)
            except (requests.RequestException, EOFError) as error:
                by_hand = ", ".join(f"{files[rest]} as {rest}" for rest in missing[done:])
                raise AnnotatorError(
                    f"cannot download {path.name}: {_cause(error)}. Fetch again, or first save {by_hand}"
                ) from error
    return bool(missing)


def _download(session: requests.Session, url: str, path: Path) -> None:
    with session.get(url, stream=True, timeout=_TIMEOUT) as reply:
        reply.raise_for_status()
        size = reply.raw.length_remaining
        with whole(path) as scratch:
            progress = tqdm(desc=path.name, total=size, unit="B", unit_scale=True, disable=None)
            with scratch.open("wb") as file, progress:
                for chunk in reply.iter_content(1 << 20):
                    progress.update(file.write(chunk))
            if not _is_complete(scratch, path.suffix):
                raise EOFError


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
