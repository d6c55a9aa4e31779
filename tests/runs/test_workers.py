"""Real processes, killed at awkward moments. The files must equal those of one clean run with one job."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import psutil
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.runs.planning import plan
from annotator.runs.workers import local_workers
from tests.runs.folders import ANNOTATOR, CHECKOUT, contents, wait_for


def start(many, out, *options):
    command = [*ANNOTATOR, *many.arguments, "--out", out, *options]
    return subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def batches_done(out):
    return {path: path.stat().st_mtime_ns for path in out.glob(".annotator/*.zip")}


@given(st.lists(st.integers(1, 400_000), max_size=40), st.booleans())
def test_a_plan_holds_each_file_once_with_heavy_batches_first(weights, singly):
    batches = plan(weights, singly=singly)
    assert sorted(at for batch in batches for at in batch) == list(range(len(weights)))
    totals = [sum(weights[at] for at in batch) for batch in batches]
    assert totals == sorted(totals, reverse=True)
    assert not singly or len(batches) == len(weights)


def test_the_number_of_jobs_changes_no_byte(many, out):
    process = start(many, out, "--jobs", "3")
    assert process.communicate()[1] == "" and process.returncode == 0
    assert contents(out) == many.clean


def test_a_killed_run_resumes(many, out):
    pause = random.Random(0).uniform
    moments = [
        (signal.SIGKILL, lambda: any(out.glob("annotated/*.csv"))),
        (signal.SIGINT, lambda: batches_done(out)),
        (signal.SIGKILL, lambda: len(batches_done(out)) > 2),
    ]
    for number, has_come in moments:
        with start(many, out, "--jobs", "2") as process:
            wait_for(lambda: process.poll() is not None or psutil.Process(process.pid).children())
            wait_for(has_come)
            time.sleep(pause(0, 0.01))
            process.send_signal(number)
            process.communicate()  # returns only once the workers too have closed their ends
        assert all(
            many.clean[name] == content for name, content in contents(out).items() if "partial" not in name
        )
    finished = batches_done(out)
    assert "kept from an earlier run" in start(many, out).communicate()[0]
    assert contents(out) == many.clean and finished.items() <= batches_done(out).items()


def test_a_dead_worker_gives_a_clear_error():
    with local_workers(1) as execute, pytest.raises(AnnotatorError, match="a worker died"):
        code = f"import os, time; time.sleep(0.1) if os.getpid() == {os.getpid()} else os._exit(1)"
        execute([partial(exec, code)] * 50, lambda result: None)


def test_a_cluster_survives_the_loss_of_a_worker(many, out):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, processes=False, **settings))
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        workers = {}
        for name in "ab":
            workers[name] = stack.enter_context(subprocess.Popen([*command, "--name", name], cwd=CHECKOUT))
            stack.callback(workers[name].kill)
        stack.enter_context(Client(cluster, set_as_default=False)).wait_for_workers(2, timeout=120)
        process = stack.enter_context(start(many, out, "--scheduler", cluster.scheduler_address))
        stack.callback(process.kill)
        wait_for(lambda: any(out.glob("annotated/*.csv")) or process.poll() is not None)
        busy = next(worker for worker in list(cluster.scheduler.workers.values()) if worker.processing)
        workers[busy.name].kill()
        process.communicate()
    assert process.returncode == 0 and contents(out) == many.clean


def test_a_scheduler_that_does_not_answer(annotate, tables, monkeypatch):
    monkeypatch.setattr("annotator.runs.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        run = annotate(tables, "--scheduler", f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
    assert run.status == 1 and "no Dask scheduler answers" in run.lines[0]
