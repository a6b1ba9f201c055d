"""Every run of a benchmark, and the method's place on its boards."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note
from fpad_bench.methods.method import Method
from fpad_bench.protocol.benchmarks import Benchmark, find_benchmark
from fpad_bench.report.boards.standings import Standings, standings
from fpad_bench.results.checks import refuse_faulty
from fpad_bench.results.files import whole_runs
from fpad_bench.results.result import Result, Run, load_result
from fpad_bench.runs.budget import Budget
from fpad_bench.runs.estimate import RunEstimate, estimate
from fpad_bench.runs.job import Job, prepare
from fpad_bench.runs.run import execute
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.workload import Opened
from fpad_bench.splits.split import Split
from fpad_bench.sweeps.benchmark_runs import runs_of
from fpad_bench.sweeps.sweep import sweep
from fpad_bench.sweeps.worker import current_result

#: Each run, checked, with the result that it has already.
Planned = list[tuple[Job, Path | None]]


class BenchmarkRuns(msgspec.Struct):
    """The result files, and the boards. A dry run has only `estimates`, of the runs left."""

    benchmark: str
    results: list[str] = []
    boards: list[Standings] = []
    estimates: list[RunEstimate] = []


def run_benchmark(
    model: str | type[Method],
    benchmark: str,
    *,
    shots: int | None = None,
    settings: Mapping[str, Any] | None = None,
    features: str | Path | None = None,
    backbone: str | None = None,
    data: str | Path | None = None,
    device: str = RunSpec.device,
    tensorboard: str | Path | None = None,
    jobs: int = 1,
    max_calls: int | None = None,
    retrain: bool = False,
    dry_run: bool = False,
    out: str | Path = "results",
) -> BenchmarkRuns:
    """Make each run of a benchmark that has no result in `out` yet, and rank the method.

    Args:
        model: A method's name, `package.module:Class`, or a subclass of `Method`.
        benchmark: A benchmark's name, such as "thumos14" or "thumos14-lite".
        shots: Fill only the board of this number of shots.
        features: By default, those of the published board. Others give a board of their own.
        settings, backbone, data, device, tensorboard, out: As for `run`.
        jobs: How many runs to make at once. It takes a `model` that is given by name.
        max_calls: One cap on the method's calls, for all the runs together.
        retrain: Make every run anew, and reuse no model or answer.
        dry_run: Only count the episodes, calls and frames that are left.

    Returns:
        The result files, and each board with the method's row among the published ones.
    """
    declared, folder = find_benchmark(benchmark), Path(out).expanduser()
    specs = runs_of(declared, RunSpec.from_arguments(locals() | {"dataset": declared.dataset}))
    if jobs < 1:
        raise UserError(f"jobs must be at least 1, not {jobs}.")
    if jobs > 1 and (max_calls is not None or not isinstance(model, str)):
        reason = "A cap on calls" if isinstance(model, str) else "A class that is not given by name"
        note(f"{reason} needs one process, so the runs are made one after another.")
        jobs = 1
    planned = _planned(declared, specs, folder, retrain)
    if dry_run:
        left = [job for job, kept in planned if not kept]
        return BenchmarkRuns(declared.name, estimates=[estimate(job, retrain) for job in left])
    if jobs > 1:
        paths = _in_workers(specs, folder, jobs, retrain)
    else:
        paths = _in_turn(planned, folder, Budget(max_calls), retrain)
    runs = [Run(load_result(path), path) for path in paths]
    refuse_faulty(runs)
    boards = standings(declared, runs, _other_settings(runs))
    return BenchmarkRuns(declared.name, list(map(str, paths)), boards)


def _refuse_other_split(benchmark: Benchmark, split: Split) -> None:
    if split.hash != (declared := benchmark.splits.get(split.name)):
        raise UserError(
            f"The split {split.name} has the hash {split.hash}, and the benchmark "
            f"{benchmark.name} declares {declared}. Use the split that it was declared with."
        )


def _planned(benchmark: Benchmark, specs: Sequence[RunSpec], out: Path, retrain: bool) -> Planned:
    opened: Opened = {}
    planned = []
    for spec in specs:
        job = prepare(spec, opened)
        _refuse_other_split(benchmark, job.workload.split)
        planned.append((job, None if retrain else current_result(job, out)))
    if not (retrain or job.may_reuse_result):
        note(
            "If this command is stopped, its finished runs will be made again: the method does not "
            "declare all that they depend on. See 'Reuse' in docs/methods.md."
        )
    return planned


def _in_turn(planned: Planned, out: Path, budget: Budget, retrain: bool) -> list[Path]:
    if done := sum(kept is not None for _, kept in planned):
        note(f"{done} of {len(planned)} runs are in {out} already; --retrain makes them anew.")
    paths = []
    for number, (job, kept) in enumerate(planned, 1):
        if not kept:
            spec = job.spec
            note(f"[{number}/{len(planned)}] {spec.split}, {spec.shots}-shot, seed {spec.seed}")
        paths.append(kept or execute(job, out, retrain=retrain, budget=budget).path)
    return paths


def _in_workers(specs: list[RunSpec], out: Path, jobs: int, retrain: bool) -> list[Path]:
    outcomes = sweep(specs, out=out, jobs=jobs, retrain=retrain)
    if failed := [one for one in outcomes if not one.path]:
        raise UserError(
            f"{len(failed)} of {len(outcomes)} runs failed, and the others are kept. The first was "
            f"{failed[0].run}: {failed[0].error}"
        )
    return [Path(one.path) for one in outcomes if one.path]


def _other_settings(runs: Sequence[Run]) -> list[Run]:
    """The same revision's results of other settings, from the folders of `runs`."""
    own, folders = runs[0].result, dict.fromkeys(run.path.parent for run in runs)
    found = [run for folder in folders for run in whole_runs(folder, "*shot-seed*.json")]

    def what_ran(result: Result) -> object:
        return result.method.name, result.method.revision, result.features, result.benchmark

    return [
        run
        for run in found
        if what_ran(run.result) == what_ran(own)
        and run.result.method.changed_settings != own.method.changed_settings
    ]
