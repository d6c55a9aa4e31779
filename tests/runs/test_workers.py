"""Real processes, killed at awkward moments. The files must equal those of one clean run with one job."""

import gzip
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import psutil
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st

import annotator
from annotator.runs import scheduling, workers
from annotator.runs.planning import plan
from annotator.runs.workers import Call, Crash, local_workers
from tests.runs.folders import ANNOTATOR, CHECKOUT, contents, wait_for

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}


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
            many.clean[name] == content
            for name, content in contents(out).items()
            if not re.search("partial|staged|written", name)
        )
    finished = batches_done(out)
    assert "kept from an earlier run" in start(many, out).communicate()[0]
    assert contents(out) == many.clean and finished.items() <= batches_done(out).items()


def test_a_crash_costs_only_its_call():
    results = {}
    with local_workers(1) as pool:
        pool.execute(
            [Call(partial(signal.raise_signal, signal.SIGKILL), may_crash=True), Call(os.getpid, True)],
            results.__setitem__,
        )
    assert isinstance(results[0], Crash) and results[1] != os.getpid()


def test_a_file_that_crashes_its_worker_costs_no_other(annotate, tables, out, monkeypatch):
    def run(self, call):
        return Crash() if "films" in [item.source.name for item in call.function.args[1]] else call.function()

    monkeypatch.setattr(workers._Process, "start", lambda self: None)
    monkeypatch.setattr(workers._Process, "run", run)
    (tables / "films.csv.gz").write_bytes(gzip.compress((tables / "films.csv").read_bytes()))
    (tables / "films.csv").unlink()
    done = annotate(tables)
    assert (
        done.status == 3 and len(done.lines) == 1 and "films.csv.gz: made its worker crash" in done.lines[0]
    )
    assert annotator.open_run(out).tables == ["cities", "elements", "scientists", "species"]


def test_neither_more_workers_nor_killed_ones_change_a_byte(many, out):
    with start(many, out, "--jobs", "3") as process:
        wait_for(lambda: batches_done(out))
        for child in psutil.Process(process.pid).children():
            if "LokyProcess" in " ".join(child.cmdline()):
                child.kill()
        assert process.communicate()[1] == "" and process.returncode == 0
    assert contents(out) == many.clean


def test_one_large_file_is_shared_out_and_resumes(annotate, sample, sample_graph, tmp_path, out, monkeypatch):
    header, *body = (sample / "tables/cities.csv").read_text(encoding="utf-8").splitlines()
    (table := tmp_path / "large.csv").write_text("\n".join([header, *body * 70]), encoding="utf-8")
    monkeypatch.setattr("annotator.pipeline.chunks._MOST_ROWS", 100)
    monkeypatch.setattr("annotator.runs.planning._LARGE_FILE", 1000)
    done, limit = [], 3

    def spy(*arguments, write=scheduling.write_chunk):
        if len(done) == limit:
            raise KeyboardInterrupt
        done.append(write(*arguments))

    monkeypatch.setattr(scheduling, "write_chunk", spy)
    assert annotate(table, "--jobs", "1").status == 130
    limit = None
    assert annotate(table, "--jobs", "1").status == 0 and len(done) == 8  # each but the first, once
    assert annotate(table, "--jobs", "2", "--out", tmp_path / "two").status == 0 and len(done) < 16
    assert contents(tmp_path / "two") == contents(out)
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **LOOPBACK) as cluster:
        assert (
            annotate(table, "--scheduler", cluster.scheduler_address, "--out", tmp_path / "far").status == 0
        )
    assert contents(tmp_path / "far") == contents(out)
    alone = annotator.annotate(table, sample_graph).annotation
    assert annotator.open_run(out).annotation("large").annotation.cells.equals(alone.cells)


def test_a_cluster_survives_the_loss_of_a_worker(many, out):
    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, processes=False, **LOOPBACK))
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
