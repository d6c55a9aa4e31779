"""Asking about many things in batches that fit the endpoint, and keeping each answer as it comes."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from tqdm import tqdm

from annotator.graph.remote.service import PartialReply, WebService
from annotator.graph.remote.sparql import Capped, Select, select_all, select_at_once

MOST_KEYS = 2000  # Virtuoso refuses a much longer `VALUES`

_MOST_ROWS = 100_000
_FILL = 0.8  # of the row limit, which leaves room for a batch that is denser than the last
_GROWTH = 1.5
_QUICK = 15  # seconds; after a slower answer, a larger batch might run out of time

_Key = TypeVar("_Key")


class Pages:
    """The pages are in the endpoint's `answers`, so the same calls in a later run go on where these stop."""

    def __init__(self, endpoint: WebService) -> None:
        self._endpoint = endpoint
        self._row_limit = _MOST_ROWS
        self._cuts: set[int] = set()
        self._starts: dict[str, list[int]] = {}

    def fetch(
        self,
        stage: str,
        keys: Sequence[_Key],
        ask: Callable[[list[_Key], Select], list[Any]],
        size: float = MOST_KEYS / 4,
        most: int = MOST_KEYS,
    ) -> Iterator[Any]:
        """The rows for all keys. Each stage has its own name, and the same keys in every run."""
        start, answers = 0, self._endpoint.answers
        starts = self._starts[stage] = []
        shown = "{desc} {percentage:3.0f}% {bar} [{elapsed}<{remaining}]"
        with tqdm(desc=stage, total=len(keys), bar_format=shown, disable=None, leave=False, delay=1) as bar:
            while start < len(keys):
                if not (page := self._stored(stage, start)):
                    page, size = self._ask(keys[start : start + most], ask, min(size, most))
                    answers.write(stage, {str(start): page})
                starts.append(start)
                start += page["keys"]
                bar.update(page["keys"])
                yield from page["rows"]

    def again(self, stage: str) -> Iterator[list[Any]]:
        """The rows of a stage that has been fetched, page by page."""
        return (self._stored(stage, start)["rows"] for start in self._starts[stage])

    def _stored(self, stage: str, start: int) -> Any:
        return self._endpoint.answers.read(stage, [str(start)]).get(str(start))

    def _ask(
        self, keys: Sequence[_Key], ask: Callable[[list[_Key], Select], list[Any]], size: float
    ) -> tuple[dict[str, Any], float]:
        """A page for as many of the first keys as the endpoint manages, and the size for the next."""
        while True:
            batch, began = list(keys[: max(int(size), 1)]), time.monotonic()
            divisible = len(batch) > 1
            try:
                question = partial(ask, batch, select_at_once if divisible else select_all)
                rows = self._endpoint.fresh(question, divisible=divisible)
                break
            except PartialReply as failure:
                size = len(batch) / 2
                if isinstance(failure, Capped):
                    if failure.rows in self._cuts:  # a limit always cuts at the same row, unlike a fault
                        self._row_limit = failure.rows
                    self._cuts.add(failure.rows)
        is_quick = time.monotonic() - began < _QUICK + self._endpoint.interval
        fitting = len(batch) * _FILL * self._row_limit / max(len(rows), 1)
        return {"keys": len(batch), "rows": rows}, min(max(size, 1) * (_GROWTH if is_quick else 1), fitting)
