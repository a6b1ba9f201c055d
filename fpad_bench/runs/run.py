"""One run: train on the base classes, test on episodes, and save the result."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fpad_bench.common.files import write_json
from fpad_bench.methods.method import Method
from fpad_bench.metrics.episodes import Predictions
from fpad_bench.protocol.episodes import PROTOCOL_VERSION
from fpad_bench.results.analysis import assess
from fpad_bench.results.record import Record, save_record
from fpad_bench.results.result import Result, Run, Times
from fpad_bench.runs.benchmark import Benchmark
from fpad_bench.runs.job import Job, prepare, versions
from fpad_bench.runs.saved_model import write_model
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.testing import Examiner
from fpad_bench.runs.training import trained_method


def run(
    model: str | type[Method],
    dataset: str,
    *,
    out: str | Path = "results",
    save_model: str | Path | None = None,
    **options: Any,
) -> Run:
    """Run a method and save its result under `out`. `options` are the fields of RunSpec."""
    job = prepare(RunSpec(model=model, dataset=dataset, **options))
    if save_model:
        write_model(job, Path(save_model))
    return execute(job, Path(out))


def execute(job: Job, out: Path) -> Run:
    benchmark, path = job.benchmark, job.path(out)
    # An unwritable folder should be found before the training, not after it.
    path.parent.mkdir(parents=True, exist_ok=True)
    benchmark.note_missing()
    began = time.perf_counter()
    method, reused = trained_method(job)
    trained = time.perf_counter()
    predictions = Examiner(method, benchmark.episodes, benchmark.inputs.source).predict()
    times = Times(
        training=round(trained - began, 2),
        testing=round(time.perf_counter() - trained, 2),
        model_reused=reused,
        device=str(getattr(method, "device", "cpu")),
    )
    return save_run(
        path,
        benchmark,
        predictions,
        id=job.id,
        origin="harness",
        method=job.info,
        features=benchmark.inputs.features,
        leakage=job.leakage,
        times=times,
    )


def save_run(path: Path, benchmark: Benchmark, predictions: Predictions, **details: Any) -> Run:
    """Score and save. `details` are the result's fields that the benchmark does not decide."""
    record = Record.of(benchmark.episodes, predictions)
    result = Result(
        protocol_version=PROTOCOL_VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        dataset=benchmark.dataset.name,
        synthetic=benchmark.dataset.card.synthetic,
        split=benchmark.split_info,
        episodes=benchmark.episode_info,
        versions=versions(),
        **assess(record)._asdict(),
        **details,
    )
    # The result goes last, so that one that exists has its predictions.
    save_record(path, record)
    write_json(path, result)
    return Run(result, path)
