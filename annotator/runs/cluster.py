"""Running calls on a Dask cluster, which gives a lost worker's call to another."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from annotator.errors import AnnotatorError, ServiceError
from annotator.runs.workers import Call, Crash, Workers

_CONNECT_SECONDS = 10
_AHEAD = 3  # calls for each thread that the scheduler holds at once; a chunk's call carries its cells


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise AnnotatorError("--scheduler needs Dask; install annotator with the extra 'cluster'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AnnotatorError(f"{address}: no Dask scheduler answers there ({error})") from None
    with client:
        yield _Cluster(client, address)


class _Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    @property
    def count(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def warm_up(self, function: Callable[[], Any]) -> None:
        """A cluster's workers may be busy for others, so they are not asked."""

    def execute(self, calls: Iterable[Call], done: Callable[[int, Any], None]) -> None:
        from distributed import KilledWorker, as_completed
        from distributed.client import FutureCancelledError

        pending, running = enumerate(calls), as_completed(loop=self._client.loop)
        numbers: dict[Any, int] = {}

        def submit() -> None:
            for number, call in islice(pending, max(0, _AHEAD * self.count - len(numbers))):
                future = self._client.submit(call.function, pure=False, priority=-number)
                numbers[future] = number
                running.add(future)

        submit()
        for future in running:
            try:
                result = future.result()
            except KilledWorker:
                result = Crash()
            except FutureCancelledError:
                raise ServiceError(f"{self._address}: the scheduler was lost, or it ended the run") from None
            done(numbers.pop(future), result)
            future.release()  # or Dask would redo it when the worker that holds its result is lost
            submit()
