"""Running batches on this machine's cores. This process takes its share, so one job needs no worker.

Workers are fresh interpreters. Forking is unsafe once Polars runs, and `multiprocessing` would import the
caller's script again and leave its workers behind when the run is killed.
"""

import importlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeAlias

from annotator.errors import AnnotatorError

Call: TypeAlias = Callable[[], Any]
# Runs the calls, and hands each result to the second argument as it comes, one at a time.
Executor: TypeAlias = Callable[[Sequence[Call], Callable[[Any], None]], None]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def use_one_thread() -> None:
    """Each core has a process of its own. This has to come before NumPy and Polars are imported."""
    for variable in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


@contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    """Start `count` processes, which load the engine while this one prepares their batches."""
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with ExitStack() as stack:
        processes = []
        for _ in range(count):
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
            stack.callback(_stop, process)
            processes.append(process)
        yield partial(_execute, processes)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError), process:  # closing flushes a call that nobody will read
        pass


def _execute(
    processes: list[subprocess.Popen[bytes]], calls: Sequence[Call], done: Callable[[Any], None]
) -> None:
    pending, lock = deque(calls), threading.Lock()
    errors: list[Exception] = []

    def drain(run: Callable[[Call], Any]) -> None:
        try:
            while True:
                with lock:
                    if errors or not pending:
                        return
                    call = pending.popleft()
                result = run(call)
                with lock:
                    done(result)
        except Exception as error:
            errors.append(error)

    feeders = [
        threading.Thread(target=drain, args=(partial(_ask, process),), daemon=True)
        for process in processes[: max(0, len(calls) - 1)]
    ]
    for feeder in feeders:
        feeder.start()
    drain(lambda call: call())
    for feeder in feeders:
        feeder.join()
    if errors:
        raise errors[0]


def _ask(process: subprocess.Popen[bytes], call: Call) -> Any:
    assert process.stdin and process.stdout
    try:
        pickle.dump(call, process.stdin)
        process.stdin.flush()
        result = pickle.load(process.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        raise AnnotatorError("a worker died, perhaps for want of memory; try fewer --jobs") from None
    if isinstance(result, Exception):
        raise result
    return result


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers for Ctrl-C
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    use_one_thread()
    importlib.import_module("annotator.runs.batch")
    calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    while True:
        try:
            result = calls.get()()
        except Exception as error:
            result = error
        pickle.dump(result, replies)
        replies.flush()


def _listen(calls: "queue.SimpleQueue[Call]") -> None:
    """Pass calls on, and end the worker, even within a batch, as soon as its parent is gone."""
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
