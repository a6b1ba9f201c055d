"""Every run of a plan that has no result yet, on this machine or on a Dask cluster."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import check_writable
from fpad_bench.common.progress import note, with_progress
from fpad_bench.methods.registry import BUILT_IN, find_method
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.workload import Opened
from fpad_bench.sweeps.cluster import run_on_cluster
from fpad_bench.sweeps.local import run_locally
from fpad_bench.sweeps.plan import read_plan
from fpad_bench.sweeps.worker import CallerPaths, Group, PlannedRun, Worker, current_result

_NAMING_OPTIONS = (
    "track",
    "queries",
    "ways",
    "episodes",
    "negatives",
    "train_on",
    "supports",
    "device",
)


class Outcome(msgspec.Struct):
    """A `kept` run had its result already, and a `planned` one is left by a dry run."""

    run: str
    status: Literal["planned", "kept", "done", "failed"]
    path: str | None = None
    error: str | None = None


def sweep(
    plan: str | Path | list[RunSpec],
    *,
    out: str | Path = "results",
    data: str | Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    dry_run: bool = False,
    retrain: bool = False,
) -> list[Outcome]:
    """Check and show a plan, then make each of its runs that has no result yet.

    Args:
        plan: A TOML file, or the name of a built-in plan.
        out: The results folder.
        data: The data root.
        jobs: How many runs to make at once, each in a process of one thread.
        scheduler: The address of a Dask cluster to run on, in place of this machine.
        dry_run: Stop after showing the plan.
        retrain: Make every run anew, and reuse no model or answer.

    Returns:
        Each run's name, status, result file and error.
    """
    if jobs < 1:
        raise UserError(f"jobs must be at least 1, not {jobs}.")
    specs, out = plan if isinstance(plan, list) else read_plan(plan, data), Path(out).expanduser()
    by_id, groups = _planned(specs, out, retrain)
    outcomes = list(by_id.values())
    if dry_run or not groups:
        return outcomes
    check_writable(out)
    paths = CallerPaths.here(out)
    finished = (
        run_on_cluster(groups, paths, scheduler) if scheduler else run_locally(groups, paths, jobs)
    )
    total, endings = sum(map(len, groups)), (one for ended in finished for one in ended.items())
    for done, (plan_id, ending) in enumerate(endings, 1):
        outcome = by_id[plan_id]
        if isinstance(ending, str):
            outcome.status, outcome.error = "failed", ending
        elif ending.is_file():
            outcome.status, outcome.path = "done", str(ending)
        else:
            outcome.status = "failed"
            outcome.error = f"No result is in {out}. Workers must share that folder."
        note(f"[{done}/{total}] {outcome.run}: {outcome.error or outcome.status}")
    return outcomes


class _Prepared(NamedTuple):
    """`result` is the file that a run has already."""

    plan_id: str
    model_id: str
    result: Path | None


def _prepared(specs: list[RunSpec], out: Path) -> list[_Prepared | str]:
    """A text says why a run cannot start."""
    opened: Opened = {}
    found: list[_Prepared | str] = []
    for spec in with_progress(specs, "Planning"):
        try:
            job = prepare(spec, opened)
            found.append(_Prepared(job.submission.id, job.model_id, current_result(job, out)))
        except UserError as error:
            found.append(str(error))
    return found


def _as_workers_see(specs: list[RunSpec], out: Path) -> list[_Prepared | str]:
    """This process may hold another version of a user's method than its file, as in a notebook."""
    if all(spec.model in BUILT_IN for spec in specs):
        return _prepared(specs, out)
    worker = Worker(CallerPaths.here(out))
    try:
        return worker.call(_prepared, specs, out)
    finally:
        worker.stop()


def _planned(
    specs: list[RunSpec], out: Path, retrain: bool
) -> tuple[dict[str, Outcome], list[Group]]:
    outcomes: dict[str, Outcome] = {}
    groups: dict[str, Group] = {}
    rows: dict[str, list[tuple[RunSpec, Outcome]]] = {}
    for spec, prepared in zip(specs, _as_workers_see(specs, out), strict=True):
        name = _name(shown := _public(spec))
        if isinstance(prepared, str):
            outcomes[name] = outcome = Outcome(name, "failed", error=prepared)
        else:
            plan_id, model_id, path = prepared
            path = None if retrain else path
            if plan_id in outcomes:
                continue
            outcome = Outcome(name, "kept", str(path)) if path else Outcome(name, "planned")
            outcomes[plan_id] = outcome
            if not path:
                groups.setdefault(model_id, []).append(PlannedRun(name, spec, plan_id, retrain))
        rows.setdefault(f"{spec.model} on {_data(spec)}", []).append((shown, outcome))
    refusals = Counter(one.error for one in outcomes.values() if one.error)
    if refusals.total() == len(outcomes):
        raise UserError(f"No run of the plan can start. {next(iter(refusals), '')}")
    for title, runs in rows.items():
        note(f"{title}: {_grid([spec for spec, _ in runs])}: {tally([one for _, one in runs])}")
    for message, count in refusals.items():
        note(f"{count:,} run(s) cannot start: {message}")
    note(
        f"In all: {tally(list(outcomes.values()))}, with {len(groups):,} model(s) to train or load."
    )
    return outcomes, list(groups.values())


def tally(outcomes: list[Outcome]) -> str:
    counts = Counter(one.status for one in outcomes)
    return ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))


def _public(spec: RunSpec) -> RunSpec:
    """Without the settings that no message may hold."""
    try:
        private = find_method(spec.model)[1].private_settings if spec.settings else ()
    except UserError:
        private = tuple(spec.settings)
    return replace(spec, settings={k: v for k, v in spec.settings.items() if k not in private})


def _data(spec: RunSpec) -> str:
    inputs = spec.features or spec.backbone
    return f"{spec.dataset} ({Path(inputs).name})" if inputs else spec.dataset


def _name(spec: RunSpec) -> str:
    words = [spec.model, _data(spec), spec.split, f"{spec.shot_count}-shot seed {spec.seed}"]
    # Every run needs a name of its own, or one that cannot start would hide another.
    words += [
        f"{name}={getattr(spec, name)}"
        for name in _NAMING_OPTIONS
        if getattr(spec, name) != getattr(RunSpec, name)
    ]
    words += [f"{name}={value}" for name, value in spec.settings.items()]
    return " ".join(str(word) for word in words if word)


def _grid(specs: list[RunSpec]) -> str:
    axes: dict[str, dict[str, None]] = {}
    for spec in specs:
        chosen = {"split": spec.split or "default", "shots": spec.shot_count, "seed": spec.seed}
        for name, value in (chosen | spec.settings).items():
            axes.setdefault(name, {})[str(value)] = None
    return "; ".join(f"{name} {examples(values, 8)}" for name, values in axes.items())
