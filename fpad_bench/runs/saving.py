"""Scoring predictions, and saving them with their result."""

import hashlib
import platform
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from fpad_bench import __version__
from fpad_bench.common.files import write_bytes, write_json
from fpad_bench.common.hashing import digest
from fpad_bench.common.progress import note
from fpad_bench.metrics.episodes import Predictions
from fpad_bench.protocol.episodes import PROTOCOL_VERSION
from fpad_bench.protocol.leakage import Leakage
from fpad_bench.results.analysis import assess
from fpad_bench.results.files import whole_runs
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
from fpad_bench.results.summary import shortness_warning
from fpad_bench.runs.sources import Used
from fpad_bench.runs.workload import Workload


@dataclass(frozen=True, kw_only=True)
class Submission:
    """All that is known of a result before its run."""

    workload: Workload
    origin: Literal["harness", "self-reported"]
    method: MethodInfo
    features: Features | None
    leakage: Leakage
    inputs_hash: str

    @cached_property
    def id(self) -> str:
        """A result's `plan_id`. Its own id also covers what the run used and found."""
        workload = self.workload
        return result_id(
            self.inputs_hash,
            workload.dataset.name,
            self.method,
            workload.split_info,
            workload.episode_info,
            self.features,
            self.leakage,
            workload.training_info,
            self.origin,
            workload.dataset.card.synthetic,
        )

    def path(self, out: Path) -> Path:
        workload, spec = self.workload, self.workload.episodes.spec
        names = workload.dataset.name, workload.split.name, self.method.name
        return result_path(out, *names, spec.shots, spec.seed, self.id)


class Account(msgspec.Struct):
    """What a run in the harness adds to its predictions. `replies` are lines of JSON."""

    times: Times | None = None
    code_hash: str | None = None
    used: Used = msgspec.field(default_factory=Used)
    usage: dict[str, int] = {}
    training_log: bytes = b""
    replies: bytes = b""


def stored_runs(planned: Submission, out: Path) -> list[Run]:
    """The whole results that the same plan has given before."""
    path = planned.path(out)
    runs = whole_runs(path.parent, f"{path.stem.rpartition('-')[0]}-*.json")
    return [run for run in runs if run.result.plan_id == planned.id]


def score_and_save(
    planned: Submission, predictions: Predictions, account: Account, out: Path
) -> Run:
    """The file's name follows from the predictions, so other predictions never replace them."""
    content = hashlib.sha256(np.array([*predictions.found, predictions.score]).tobytes())
    submission = replace(
        planned,
        method=msgspec.structs.replace(planned.method, code_hash=account.code_hash),
        inputs_hash=digest([planned.inputs_hash, account.used.files, content.hexdigest()]),
    )
    workload, path = submission.workload, submission.path(out)
    record = Record.of(workload.episodes, predictions)
    track, dataset = workload.track, workload.dataset
    metrics, analysis = assess(record, track.ranking_tiou(dataset.name), track.metrics[0])
    result = Result(
        protocol_version=PROTOCOL_VERSION,
        id=submission.id,
        plan_id=planned.id,
        inputs_hash=submission.inputs_hash,
        origin=submission.origin,
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        dataset=dataset.name,
        dataset_title=dataset.card.title,
        tally=dataset.tally,
        synthetic=dataset.card.synthetic,
        method=submission.method,
        split=workload.split_info,
        episodes=workload.episode_info,
        features=submission.features,
        leakage=submission.leakage,
        training=workload.training_info,
        files_read=account.used.files,
        libraries=account.used.libraries,
        usage=account.usage,
        versions=versions(),
        times=account.times,
        metrics=metrics,
        analysis=analysis,
    )
    # The result goes last, so that one that exists has its predictions.
    save_record(path, record)
    for suffix, text in (
        (".training.csv", account.training_log),
        (".replies.jsonl", account.replies),
    ):
        if text:
            write_bytes(path.with_suffix(suffix), text)
    write_json(path, result)
    if warning := shortness_warning(result):
        note(warning)
    return Run(result, path)


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "torch")}
    return {"fpad_bench": __version__, "python": platform.python_version(), **libraries}
