"""One run: train on the base classes, test on episodes, and save the result."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

from fpad_bench.common.files import check_writable, write_bytes
from fpad_bench.common.locations import cache_root
from fpad_bench.methods.method import Method
from fpad_bench.methods.registry import BUILT_IN
from fpad_bench.results.result import Run, Times
from fpad_bench.runs.benchmark import Opened
from fpad_bench.runs.code_hash import declared_files
from fpad_bench.runs.files_read import FilesRead
from fpad_bench.runs.job import Job, prepare
from fpad_bench.runs.live_code import same_entry_afterwards
from fpad_bench.runs.saved_model import model_metadata
from fpad_bench.runs.saving import score_and_save
from fpad_bench.runs.spec import Queries, RunSpec
from fpad_bench.runs.testing import Tester
from fpad_bench.runs.training import save_state, trained_method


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
    backbone: str | None = None,
    supports: str | Path | None = None,
    device: str = RunSpec.device,
    out: str | Path = "results",
    save_model: str | Path | None = None,
    retrain: bool = False,
) -> Run:
    """Train a method on a split's base classes, test it on episodes, and save the result.

    Args:
        model: A method's name, `package.module:Class`, or a subclass of `Method`.
        dataset: "thumos14", "toy", or a folder's name in the data root.
        track: "five-way", "one-way" or "zero-shot". It gives the defaults that are None here.
        split: A split's name or file.
        shots: Support clips of each class.
        seed: Drives the episodes and the training.
        ways: Classes in an episode.
        episodes: How many episodes have a query that holds one of their classes.
        negatives: How many further episodes have a query that holds none.
        queries: "training" gives development episodes, for tuning.
        features: A feature set's name or path; by default the data set's only one.
        data: The data root.
        settings: Values that override the method's config.
        backbone: A C3D checkpoint, to train on raw video in place of features.
        supports: A folder of UCF101 clips to take the supports from, on raw video.
        device: "auto", "cpu", "cuda" or "cuda:N".
        out: The folder for the result, its predictions and the training log.
        save_model: A `.safetensors` file to keep the model in, for `detect`.
        retrain: Train even if the same model is in the cache.

    Returns:
        The result and its path.
    """
    return execute(prepare(RunSpec.from_arguments(locals())), Path(out), save_model, retrain)


def run_family(spec: RunSpec, out: str | Path = "results", retrain: bool = False) -> list[Run]:
    """One run for each split of the family `spec.split`. All are checked before the first."""
    opened: Opened = {}
    jobs = [prepare(replace(spec, split=split), opened) for split in spec.splits]
    return [execute(job, Path(out), retrain=retrain) for job in jobs]


def execute(
    job: Job, out: Path, save_model: str | Path | None = None, retrain: bool = False
) -> Run:
    """A whole run, from a job that `prepare` has checked."""
    benchmark, path = job.benchmark, job.path(out)
    model_file = Path(save_model).expanduser() if save_model else None
    metadata = model_metadata(job, model_file) if model_file else {}
    check_writable(path.parent)
    benchmark.note_missing()

    with _watched(job) as files_read:
        began = perf_counter()
        method, reused, log = trained_method(job, retrain, files_read)
        trained = perf_counter()
        if model_file:
            save_state(method, model_file, metadata)
        if log:
            write_bytes(path.with_suffix(".training.csv"), log)
        tester = Tester(method, benchmark.episodes, benchmark.inputs.source, job.novel_text)
        predictions = tester.predict()

    times = Times(
        training=round(trained - began, 2),
        testing=round(perf_counter() - trained, 2),
        model_reused=reused,
        device=str(getattr(method, "device", "cpu")),
    )
    submission = replace(job.submission, files_read=dict(files_read))
    return score_and_save(submission, predictions, times, out)


@contextmanager
def _watched(job: Job) -> Iterator[dict[str, str]]:
    """Gives the hashes of the files that a user's method opens and the job does not cover."""
    if job.submission.method.name in BUILT_IN:
        yield {}
        return
    read = FilesRead(job.method, [cache_root(), *declared_files(job.method)])
    with read.watching(), same_entry_afterwards(job.method):
        yield read.hashes
