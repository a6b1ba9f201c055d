"""A process that makes runs. A crash in it costs one run, and the next gets a new process."""

import os
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import loky
import psutil

from fpad_bench.common.errors import UserError, explained
from fpad_bench.common.progress import labelled
from fpad_bench.methods.registry import BUILT_IN
from fpad_bench.runs.job import Job, prepare
from fpad_bench.runs.run import execute
from fpad_bench.runs.saving import stored_runs
from fpad_bench.runs.sources import Used
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.workload import Opened

T = TypeVar("T")
# loky replaces a worker that has grown, as any does that loads torch. That is harmless.
warnings.filterwarnings("ignore", "A worker was restarted", module="loky")

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_DECODERS = "FPAD_BENCH_DECODERS"
_PASSED_ON = ("FPAD_BENCH_DATA", "FPAD_BENCH_CACHE")
_CHANGED = "The data, code or libraries are not those that the plan was made with."
# The data that a worker process read last.
_opened: dict[object, Opened] = {}


class PlannedRun(NamedTuple):
    name: str
    spec: RunSpec
    plan_id: str
    retrain: bool = False


#: Runs that share a model. By its plan id, each ends with its result's path or an error.
Group = list[PlannedRun]
Endings = dict[str, Path | str]


class CallerPaths(NamedTuple):
    """What a worker on another machine needs to read paths as the caller does."""

    out: Path
    folder: Path
    environment: dict[str, str]

    @classmethod
    def here(cls, out: Path) -> Self:
        return cls(out, Path.cwd(), {k: v for k, v in os.environ.items() if k in _PASSED_ON})


class Worker:
    """`gpu` is the only GPU that its process sees, and `jobs` workers share the machine's cores."""

    def __init__(self, paths: CallerPaths, gpu: str | None = None, jobs: int = 1) -> None:
        threads = {name: os.environ.get(name, one) for name, one in _ONE_THREAD.items()}
        self._paths, self._environment = paths, threads | paths.environment
        if gpu is not None:
            self._environment["CUDA_VISIBLE_DEVICES"] = gpu
            if _DECODERS not in os.environ:
                self._environment[_DECODERS] = str(max(loky.cpu_count() // jobs - 1, 1))
        self._pool: loky.ProcessPoolExecutor | None = None

    def run_group(self, group: Group) -> Endings:
        endings = {}
        for planned in group:
            endings[planned.plan_id] = self._run(planned)
            # An outside method could keep something in its module for the next run.
            if planned.spec.model not in BUILT_IN:
                self.stop()
        return endings

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(kill_workers=True)

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        self._pool = self._pool or loky.ProcessPoolExecutor(
            1, env=self._environment, initializer=_start, initargs=(self._paths.folder, os.getpid())
        )
        try:
            return self._pool.submit(function, *arguments).result()
        except loky.BrokenProcessPool as error:
            self.stop()
            raise UserError(f"Its process died. {' '.join(str(error).split())}") from error

    def _run(self, planned: PlannedRun) -> Path | str:
        try:
            return self.call(_make_run, planned, self._paths.out)
        except UserError as error:
            return str(error)


def current_result(job: Job, out: Path) -> Path | None:
    """The newest whole result of the job, if all that it used is unchanged."""
    if not job.may_reuse_result:
        return None
    runs = sorted(stored_runs(job.submission, out), key=lambda run: run.result.created)
    current = (
        path for one, path in runs[::-1] if Used(one.files_read, one.libraries).is_unchanged()
    )
    return next(current, None)


def _start(folder: Path, caller: int) -> None:
    os.chdir(folder)
    # Ctrl-C reaches every process of the terminal. The caller ends this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The caller's stdout is for its own result.
    os.dup2(2, 1)
    threading.Thread(target=_end_with, args=[psutil.Process(caller)], daemon=True).start()


def _end_with(caller: psutil.Process) -> None:
    try:
        while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)


def _make_run(planned: PlannedRun, out: Path) -> Path | str:
    spec = planned.spec
    if (data := (spec.dataset, spec.data, spec.features, spec.backbone)) not in _opened:
        _opened.clear()
    try:
        with labelled(planned.name):
            job = prepare(spec, _opened.setdefault(data, {}))
            if job.submission.id != planned.plan_id:
                return _CHANGED
            kept = None if planned.retrain else current_result(job, out)
            return kept or execute(job, out, retrain=planned.retrain).path
    except (UserError, OSError) as error:
        return explained(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
