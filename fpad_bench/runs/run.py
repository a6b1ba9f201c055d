"""One run: train on the base classes, test on episodes, and save the result."""

import inspect
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable
from fpad_bench.common.progress import note
from fpad_bench.methods.method import Method
from fpad_bench.metrics.episodes import Predictions
from fpad_bench.results.result import Run, Times
from fpad_bench.runs.answer_store import open_store
from fpad_bench.runs.budget import Budget
from fpad_bench.runs.estimate import RunEstimate, estimate
from fpad_bench.runs.job import Job, prepare
from fpad_bench.runs.saved_model import model_metadata
from fpad_bench.runs.saving import Account, score_and_save, stored_runs
from fpad_bench.runs.spec import Queries, RunSpec
from fpad_bench.runs.tensorboard import event_writer
from fpad_bench.runs.testing import Answers, Tester
from fpad_bench.runs.training import save_state, trained_method
from fpad_bench.runs.workload import Opened


def run(
    model: str | type[Method],
    dataset: str,
    *,
    track: str = RunSpec.track,
    split: str | Path | None = None,
    shots: int | None = None,
    seed: int = RunSpec.seed,
    ways: int | None = None,
    episodes: int | None = None,
    negatives: int | None = None,
    queries: Queries = RunSpec.queries,
    features: str | Path | None = None,
    data: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    train_on: str | None = None,
    backbone: str | None = None,
    supports: str | Path | None = None,
    device: str = RunSpec.device,
    max_calls: int | None = None,
    tensorboard: str | Path | None = None,
    out: str | Path = "results",
    save_model: str | Path | None = None,
    retrain: bool = False,
) -> Run:
    """Train a method on a split's base classes, test it on episodes, and save the result.

    Args:
        model: A method's name, `package.module:Class`, or a subclass of `Method`.
        dataset: "thumos14", "toy", or a folder's name in the data root.
        track: A track's name, such as "zero-shot". It decides the options that are left as None.
        split: A split's name or file.
        shots: Support clips of each class.
        seed: Decides the episodes and the training.
        ways: Classes in an episode.
        episodes: How many episodes have a query that holds one of their classes.
        negatives: How many further episodes have a query that holds none.
        queries: "training" gives development episodes, for tuning.
        features: A feature set's name or path; by default the data set's only one.
        data: The data root.
        settings: Values that override the method's config.
        train_on: Another data set to train on, without what overlaps the novel classes.
        backbone: A C3D checkpoint, to train on raw video in place of features.
        supports: A folder of UCF101 clips to take the supports from, on raw video.
        device: "auto", "cpu", "cuda" or "cuda:N".
        max_calls: Stop with an error before the method's calls would pass this number. Its
            answers are kept, so the same call goes on from there.
        tensorboard: A folder for event files of what the method logs. It needs that extra.
        out: The folder for the result, its predictions and the training log.
        save_model: A `.safetensors` file to keep the model in, for `detect` and `load_model`.
        retrain: Train and ask anew, even if the model or the answers are in the cache.

    Returns:
        The result and its path.
    """
    return execute(prepare(RunSpec.from_arguments(locals())), Path(out), save_model, retrain)


def estimate_run(
    model: str | type[Method], dataset: str, options: Mapping[str, Any] | None = None
) -> RunEstimate:
    """The episodes, calls and frames that a run would take. Nothing is trained or asked.

    Args:
        model, dataset: As for `run`.
        options: Any other arguments of `run`, as in `{"shots": 5}`.
    """
    bound = inspect.signature(run).bind(model, dataset, **(options or {}))
    return estimate(prepare(RunSpec.from_arguments(bound.arguments)))


def family_jobs(spec: RunSpec) -> list[Job]:
    """One for each split of the family `spec.split`, so that all are checked before the first."""
    opened: Opened = {}
    return [prepare(replace(spec, split=split), opened) for split in spec.splits]


def execute(
    job: Job,
    out: Path,
    save_model: str | Path | None = None,
    retrain: bool = False,
    budget: Budget | None = None,
) -> Run:
    """A whole run, from a job that `prepare` has checked. Several runs can share a `budget`."""
    model_file = Path(save_model).expanduser() if save_model else None
    metadata = model_metadata(job, model_file) if model_file else {}
    budget = budget or Budget(job.spec.max_calls)
    _refuse_wasted_calls(job, budget)
    check_writable(job.submission.path(out).parent)
    job.workload.note_missing()

    name = job.submission.path(Path()).with_suffix("")
    with event_writer(job.spec.tensorboard, name) as on_log, job.sources.watching():
        began = perf_counter()
        method, reused, log = trained_method(job, retrain, on_log)
        trained = perf_counter()
        if model_file:
            save_state(method, model_file, metadata)
        predictions, answers = _tested(job, method, retrain, budget)

    times = Times(
        training=round(trained - began, 2),
        testing=round(perf_counter() - trained, 2),
        model_reused=reused,
        device=str(getattr(method, "device", "cpu")),
    )
    usage: Counter[str] = Counter()
    for answer in answers.values():
        usage.update(answer.usage)
    used, totals = job.sources.used(), dict(sorted(usage.items()))
    account = Account(times, job.sources.code_hash(used), used, totals, log, _replies(job, answers))
    done = score_and_save(job.submission, predictions, account, out)
    _note_disagreement(job, done, out)
    return done


def _tested(job: Job, method: Method, anew: bool, budget: Budget) -> tuple[Predictions, Answers]:
    episodes, source = job.workload.episodes, job.workload.inputs.source
    with open_store(job, reuse=not anew) as store:
        tester = Tester(method, episodes, source, job.novel_text, store, budget)
        try:
            return tester.predict(), tester.answers
        except BaseException:
            if store and store.answers:
                note(
                    f"{len(store.answers):,} of {len(episodes):,} episodes are answered and kept. "
                    "The same command asks only for the rest."
                )
            raise


def _refuse_wasted_calls(job: Job, budget: Budget) -> None:
    if budget.most is not None and not job.answers_path and estimate(job).calls > budget.left:
        raise UserError(
            f"The run needs more than --max-calls {budget.most:,}, and this method's answers are "
            "not kept for a later run. Raise the cap, or see when work is reused: docs/methods.md."
        )


def _replies(job: Job, answers: Answers) -> bytes:
    queries = job.workload.episodes.queries
    return msgspec.json.Encoder().encode_lines(
        [
            {"episode": number, "query": queries[number], "replies": answers[number].replies}
            for number in sorted(answers)
            if answers[number].replies
        ]
    )


def _note_disagreement(job: Job, done: Run, out: Path) -> None:
    for other, path in stored_runs(job.submission, out):
        if path != done.path and other.files_read == done.result.files_read:
            note(
                f"The same files, settings and data gave other detections in {path}. Both results "
                "are kept, and a report takes the newer. If a variable differed, make it a setting."
            )
