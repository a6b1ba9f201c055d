import json
import os
import queue
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from fpad_bench import load_result, run
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.sweeps import local
from fpad_bench.sweeps.sweep import sweep
from fpad_bench.sweeps.worker import CallerPaths, PlannedRun, Worker

STALLING = "tests.runs.odd_methods:Stalling"


@pytest.fixture
def plan(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setenv("FPAD_BENCH_DATA", str(tiny["data"]))
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(tmp_path / "cache"))

    def write(text):
        start = 'datasets = "tiny"\nsplits = "data/own.json"\nepisodes = 30\n'
        Path("plan.toml").write_text(start + text)
        return "plan.toml"

    return write


def stalled_parent():
    for _ in range(1200):
        if Path("parent").exists():
            return int(Path("parent").read_text())
        time.sleep(0.1)
    pytest.fail("No run began.")


def scores(folder):
    results = {path.name: load_result(path) for path in Path(folder).rglob("*.json")}
    return {name: (result.metrics, result.analysis) for name, result in results.items()}


def test_it_shows_the_plan_shares_training_and_skips_what_is_done(plan, cli, tiny):
    path = plan('methods = "blind"\nshots = [1, 2, 1]\nseeds = [0, 1]')
    status, _, shown = cli("sweep", path, "--dry-run")
    assert (status, Path("results").exists()) == (0, False)
    assert "4 planned, with 2 model(s)" in shown

    status, out, _ = cli("sweep", path, "--jobs", 2, "--json")
    results = [load_result(one["path"]) for one in json.loads(out)["runs"]]
    assert [one.times.model_reused for one in results] == [False, True, False, True]
    assert results[0].metrics == run("blind", **tiny | {"out": "alone"}).result.metrics
    assert cli("sweep", path)[:2] == (0, "Runs in results: 4 kept\n")


def test_a_run_that_cannot_start_raises_or_dies_does_not_stop_the_rest(plan, cli):
    grids = '[[grid]]\nways = 50\n[[grid]]\nsettings.fault = ["raise", "die", "none"]'
    status, out, _ = cli("sweep", plan(f'methods = "tests.runs.odd_methods:Fragile"\n{grids}'))
    assert status == 1
    assert all(words in out for words in ("50-way", "out of luck", "EXIT(9)", "1 done, 3 failed"))
    assert cli("sweep", plan('methods = "blnd"'))[0] == 2


def test_a_worker_refuses_a_run_that_is_not_the_planned_one(plan, tiny):
    spec = RunSpec(model="blind", dataset="tiny", split=tiny["split"])
    worker = Worker(CallerPaths.here(Path("results")))
    errors = worker.run_group([PlannedRun("blind", spec, "other")])
    worker.stop()
    assert "not those that the plan was made with" in errors["other"]


def test_it_resumes_after_a_kill_and_leaves_no_process_behind(plan):
    path = plan(f'methods = ["blind", "{STALLING}"]')
    Path("stall").touch()
    with subprocess.Popen([sys.executable, "-m", "fpad_bench", "sweep", path]) as process:
        try:
            assert stalled_parent() == process.pid
        finally:
            process.kill()
    FileLock("alive.lock").acquire(timeout=60)
    assert [one.status for one in sweep(path)] == ["kept", "done"]


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_ends_it_without_a_traceback(plan):
    Path("stall").touch()
    words = [sys.executable, "-m", "fpad_bench", "sweep", plan(f'methods = "{STALLING}"')]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(words, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        stalled_parent()
        # The worker may get the signal first.
        for child in psutil.Process(process.pid).children():
            child.send_signal(signal.SIGINT)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    FileLock("alive.lock").acquire(timeout=60)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(plan):
    distributed = pytest.importorskip("distributed")
    path, any_port = plan(f'methods = "{STALLING}"\nseeds = [0, 1, 2]'), "127.0.0.1:0"
    sweep(path, out="local")
    Path("stall").touch()
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=any_port,
            worker_dashboard_address=any_port,
        ) as cluster,
        ThreadPoolExecutor() as pool,
    ):
        running = pool.submit(sweep, path, out="cluster", scheduler=cluster.scheduler_address)
        victim = stalled_parent()
        assert victim in [nanny.pid for nanny in cluster.workers.values()]
        os.kill(victim, signal.SIGKILL)
        assert [one.status for one in running.result(120)] == ["done"] * 3
    assert scores("cluster") == scores("local")


def test_a_cluster_that_has_lost_all_its_workers_says_so(plan, monkeypatch):
    distributed = pytest.importorskip("distributed")
    notes = queue.SimpleQueue()
    monkeypatch.setattr("fpad_bench.sweeps.cluster.note", notes.put)
    path = plan(f'methods = "{STALLING}"')
    Path("stall").touch()
    local_only = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=1, **local_only) as cluster,
        ThreadPoolExecutor() as pool,
    ):
        running = pool.submit(sweep, path, scheduler=cluster.scheduler_address)
        stalled_parent()
        cluster.scale(0)
        try:
            assert "lost all its workers, with 1 run(s) left" in notes.get(timeout=90)
        finally:
            cluster.scale(1)
        assert [one.status for one in running.result(120)] == ["done"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"backbone": "c3d.pickle"}, ["3", "5", "3"]),
        ({"device": "cuda"}, ["3", "5", "3"]),
        ({"backbone": "c3d.pickle", "device": "cuda:1"}, [None] * 3),
        ({}, [None] * 3),
    ],
)
def test_jobs_take_the_visible_gpus_in_turn(options, expected, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    planned = PlannedRun("", RunSpec(model="fpad", dataset="tiny", **options), "")
    assert local.gpus_for([[planned]], 3) == expected


def test_a_worker_sees_only_its_own_gpu(plan, tiny):
    spec = RunSpec(model="tests.runs.odd_methods:Fragile", dataset="tiny", split=tiny["split"])
    spec = replace(spec, settings={"fault": "tell gpu"})
    planned = PlannedRun("", spec, prepare(spec).submission.id)
    errors = Worker(CallerPaths.here(Path("results")), gpu="5").run_group([planned])
    assert errors == {planned.plan_id: "RuntimeError: 5"}
