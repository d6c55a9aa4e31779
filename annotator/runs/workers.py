"""Running calls on this machine's cores. This process takes its share, so a small job needs no worker.

The workers are loky's: forking is unsafe once Polars runs, and `multiprocessing` would import the caller's
script again.
"""

import atexit
import ctypes
import gc
import importlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple, Protocol

from annotator.errors import AnnotatorError

_ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
_WORKER_SETTINGS = {
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take the mapped index for a leak
    "PYTHONFAULTHANDLER": "",  # a crash is reported in one line
}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # parameters of `mallopt`
_TRIES = 2  # a worker may be killed for no fault of its call


class Call(NamedTuple):
    function: Callable[[], Any]
    may_crash: bool = False  # then it never runs in the run's own process


class Crash:
    """The result of a call that takes down the process that runs it."""


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def warm_up(self, function: Callable[[], Any]) -> None:
        """Let idle workers fill their caches. Nobody waits for it, or learns whether it failed."""

    def execute(self, calls: Iterable[Call], done: Callable[[int, Any], None]) -> None:
        """Take the calls as workers come free, and hand each one's number and result to `done`, in turn."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def collect_garbage_rarely() -> None:
    """Imports and rows of cells make many objects but few cycles, and none need be sought at the exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def keep_freed_memory() -> None:
    """glibc would return each large array to the system, and fault the next one in page by page."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
        mallopt(_TRIM_THRESHOLD, 512 << 20)


def use_one_thread() -> None:
    """Each core has a process of its own. This has to come before NumPy and Polars are imported."""
    for variable, value in _ONE_THREAD.items():
        os.environ.setdefault(variable, value)


@contextmanager
def local_workers(count: int, *, crashes_feared: bool = False) -> Iterator[Workers]:
    """`count` calls at a time. The processes load the engine while this one prepares their calls."""
    with ExitStack() as stack:
        stack.callback(_await_queues, set(threading.enumerate()))
        processes = [_Process() for _ in range(count)]
        for number, process in enumerate(processes):
            stack.callback(process.stop)
            if number or crashes_feared:
                process.start()
        yield _LocalWorkers(processes)


def _await_queues(earlier: set[threading.Thread]) -> None:
    """loky leaves these threads to free its semaphores, and warns of a leak if the exit cuts one short."""
    for thread in set(threading.enumerate()) - earlier:
        if thread.name == "QueueFeederThread":
            thread.join(timeout=1)


class _Process:
    """A pool of one, since a crash breaks a whole pool and would not tell which call caused it."""

    _pool: Any = None

    def start(self) -> None:
        from loky import ProcessPoolExecutor

        settings = _ONE_THREAD | _WORKER_SETTINGS | dict(os.environ)
        self._pool = ProcessPoolExecutor(1, initializer=_attach, initargs=(os.getpid(),), env=settings)
        self._loading = self._pool.submit(_load_engine)
        self._is_stopped = False

    def stop(self) -> None:
        self._is_stopped = True
        if self._pool:
            self._pool.shutdown(kill_workers=True)

    def begin(self, function: Callable[[], Any]) -> None:
        with suppress(BrokenExecutor):  # the next call starts it anew
            self._pool.submit(function)

    def run(self, call: Call) -> Any:
        if self._pool is None:
            self.start()
        has_started = False
        for _ in range(_TRIES):
            try:
                self._loading.result()
                has_started = True
                return self._pool.submit(call.function).result()
            except BrokenExecutor:
                if self._is_stopped:
                    raise
                self.stop()
                self.start()
        if not has_started:
            raise AnnotatorError("a worker cannot start, perhaps for want of memory; try fewer --jobs")
        return Crash()


class _LocalWorkers:
    def __init__(self, processes: list[_Process]) -> None:
        self._stand_in, *self._helpers = processes  # the first runs only what this process must not
        self.count = len(processes)

    def warm_up(self, function: Callable[[], Any]) -> None:
        for helper in self._helpers:
            helper.begin(function)

    def execute(self, calls: Iterable[Call], done: Callable[[int, Any], None]) -> None:
        pending, lock = enumerate(calls), threading.Lock()
        errors: list[BaseException] = []

        def take() -> tuple[int, Call] | None:
            with lock:
                return None if errors else next(pending, None)

        def drain(run: Callable[[Call], Any], first: tuple[int, Call] | None = None) -> None:
            try:
                while taken := first or take():
                    first, result = None, run(taken[1])
                    with lock:
                        done(taken[0], result)
            except BaseException as error:
                errors.append(error)

        own = take()  # a lone call should not wait for a worker to start
        feeders = [threading.Thread(target=drain, args=(each.run,), daemon=True) for each in self._helpers]
        for feeder in feeders:
            feeder.start()
        drain(lambda call: self._stand_in.run(call) if call.may_crash else call.function(), own)
        for feeder in feeders:
            if not any(isinstance(error, KeyboardInterrupt) for error in errors):
                feeder.join()
        if errors:
            raise errors[0]


def _load_engine() -> None:
    collect_garbage_rarely()
    keep_freed_memory()
    importlib.import_module("annotator.runs.scheduling")


def _attach(parent: int) -> None:
    """The parent answers for Ctrl-C, and a worker ends with it, even within a call."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
