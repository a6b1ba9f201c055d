"""Scoring predictions, and saving them with their result."""

import platform
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from fpad_bench import __version__
from fpad_bench.common.files import write_json
from fpad_bench.metrics.episodes import Predictions
from fpad_bench.protocol.episodes import PROTOCOL_VERSION
from fpad_bench.protocol.leakage import Leakage
from fpad_bench.results.analysis import assess
from fpad_bench.results.record import Record, save_record
from fpad_bench.results.result import (
    Features,
    MethodInfo,
    Result,
    Run,
    Times,
    result_id,
    result_path,
)
from fpad_bench.runs.benchmark import Benchmark


@dataclass(frozen=True, kw_only=True)
class Submission:
    """All that a result says beside its predictions. Only `files_read` comes from the run."""

    benchmark: Benchmark
    origin: Literal["harness", "self-reported"]
    method: MethodInfo
    features: Features | None
    leakage: Leakage
    inputs_hash: str
    files_read: dict[str, str] = field(default_factory=dict)

    @cached_property
    def id(self) -> str:
        benchmark = self.benchmark
        return result_id(
            self.inputs_hash,
            benchmark.dataset.name,
            self.method,
            benchmark.split_info,
            benchmark.episode_info,
            self.features,
            self.leakage,
            benchmark.training_info,
            self.origin,
            benchmark.dataset.card.synthetic,
        )

    def path(self, out: Path) -> Path:
        benchmark, spec = self.benchmark, self.benchmark.episodes.spec
        names = benchmark.dataset.name, benchmark.split.name, self.method.name
        return result_path(out, *names, spec.shots, spec.seed, self.id)


def score_and_save(
    submission: Submission, predictions: Predictions, times: Times | None, out: Path
) -> Run:
    benchmark, path = submission.benchmark, submission.path(out)
    record = Record.of(benchmark.episodes, predictions)
    metrics, analysis = assess(record, benchmark.track.ranking_tiou(benchmark.dataset.name))
    result = Result(
        protocol_version=PROTOCOL_VERSION,
        id=submission.id,
        inputs_hash=submission.inputs_hash,
        origin=submission.origin,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        dataset=benchmark.dataset.name,
        synthetic=benchmark.dataset.card.synthetic,
        method=submission.method,
        split=benchmark.split_info,
        episodes=benchmark.episode_info,
        features=submission.features,
        leakage=submission.leakage,
        training=benchmark.training_info,
        files_read=submission.files_read,
        versions=versions(),
        times=times,
        metrics=metrics,
        analysis=analysis,
    )
    # The result goes last, so that one that exists has its predictions.
    save_record(path, record)
    write_json(path, result)
    return Run(result, path)


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "torch")}
    return {"fpad_bench": __version__, "python": platform.python_version(), **libraries}
