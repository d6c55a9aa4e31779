"""Running batches on a Dask cluster, which gives a lost worker's batch to another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from annotator.errors import AnnotatorError
from annotator.runs.workers import Call, Executor

_CONNECT_SECONDS = 10


@contextmanager
def dask_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker, as_completed
        from distributed.client import FutureCancelledError
    except ImportError:
        raise AnnotatorError("--scheduler needs Dask; install annotator with the extra 'cluster'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AnnotatorError(f"{address}: no Dask scheduler answers there ({error})") from None

    def execute(calls: Sequence[Call], done: Callable[[Any], None]) -> None:
        futures = [client.submit(call, pure=False, priority=-at) for at, call in enumerate(calls)]
        try:
            for future in as_completed(futures, loop=client.loop):
                done(future.result())
                future.release()  # or Dask would redo it when the worker that holds its result is lost
        except KilledWorker:
            raise AnnotatorError(f"{address}: one batch made several workers die") from None
        except FutureCancelledError:
            raise AnnotatorError(f"{address}: the scheduler was lost, or it cancelled the run") from None

    with client:
        yield execute
