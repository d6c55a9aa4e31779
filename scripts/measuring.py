"""The wall time and peak memory of a command, for the benchmark scripts."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ANNOTATOR = (sys.executable, "-m", "annotator")
_SAMPLING_SECONDS = 0.1


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # of all the command's processes together, without mapped files such as the index


def measure(*command: str | Path) -> Cost:
    """Run the command, and stop the script if it fails."""
    samples, finished = [0], threading.Event()
    with tempfile.TemporaryFile("w+") as output:
        start, before = time.perf_counter(), _cpu_of_children()
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)

        def sample() -> None:
            while not finished.wait(_SAMPLING_SECONDS):
                with suppress(psutil.Error):
                    usage = [each.memory_info() for each in (process, *process.children(recursive=True))]
                    samples.append(sum(each.rss - getattr(each, "shared", 0) for each in usage))

        threading.Thread(target=sample, daemon=True).start()
        process.communicate()  # `wait` would poll, and so blur the time
        seconds = time.perf_counter() - start
        finished.set()
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{output.read()}")
    return Cost(seconds, _cpu_of_children() - before, max(samples) / 1e6)


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
