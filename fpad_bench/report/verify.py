"""Checking results against their predictions, and a report against its results."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_bytes
from fpad_bench.common.progress import with_progress
from fpad_bench.protocol.episodes import fingerprint_of
from fpad_bench.report import build
from fpad_bench.report.collection import METRICS, find_runs
from fpad_bench.report.contents import contents_of
from fpad_bench.results.analysis import REPLICATE_STEP, assess
from fpad_bench.results.record import Record, load_record
from fpad_bench.results.result import Result, Run

_TOLERANCE = 1e-9
_DRAWN = (".png", ".pdf", ".html")


class Verification(msgspec.Struct):
    """`without_predictions` were checked only for sums that add up.

    Of a report's `files`, those `not_redrawn` were checked only against its own list of hashes.
    """

    rescored: int = 0
    without_predictions: list[str] = []
    files: int = 0
    not_redrawn: int = 0
    problems: list[str] = []


def verify_report(results: build.Places, out: str | Path | None = None) -> Verification:
    """Rescore the saved predictions, and remake the report in `out` to compare. Writes nothing."""
    runs, found = find_runs(build.as_list(results)), Verification()
    for result, path in with_progress(runs, "Rescoring"):
        if path.with_suffix(".npz").exists():
            try:
                faults = list(_against_predictions(result, load_record(path)))
                found.rescored += 1
            except UserError as error:
                found.problems.append(str(error))
                continue
        else:
            faults = list(_against_itself(result))
            found.without_predictions.append(str(path))
        found.problems += (f"{path}: {fault}." for fault in faults)
    if out is not None and (manifest := build.read_manifest(Path(out))):
        _check_files(runs, Path(out), manifest, found)
    return found


def _against_predictions(result: Result, record: Record) -> Iterator[str]:
    fingerprint = fingerprint_of(record.hashes, result.protocol_version)
    episodes = fingerprint, record.classes, record.offered.shape
    spec = result.episodes
    if episodes != (
        spec.fingerprint,
        sorted(result.split.novel),
        (spec.count + spec.negatives, spec.ways),
    ):
        yield "its predictions are of other episodes"
    metrics, analysis = assess(record)
    for name in METRICS:
        if not _close(getattr(metrics, name), getattr(result.metrics, name)):
            yield f"metrics.{name} is not what its predictions score"
        shifts = analysis.replicates(name) - result.analysis.replicates(name)
        if np.abs(shifts).max() > 1.5 * REPLICATE_STEP:
            yield f"analysis.{name} is not what its predictions give"
    for name in ("videos", "errors", "examples"):
        if getattr(analysis, name) != getattr(result.analysis, name):
            yield f"analysis.{name} is not what its predictions give"


def _against_itself(result: Result) -> Iterator[str]:
    for name in METRICS:
        scores = getattr(result.metrics, name)
        averaged = [
            m for t, m in zip(scores.tiou, scores.map, strict=True) if t in scores.average_over
        ]
        if not _close(float(np.mean(averaged)), scores.average_map):
            yield f"metrics.{name}.average_map is not the mean of its thresholds"
    pooled = result.metrics.pooled
    if not _close(np.mean(list(pooled.per_class.values()), axis=0).tolist(), pooled.map):
        yield "metrics.pooled.map is not the mean of its classes"


def _close(first: object, second: object) -> bool:
    if isinstance(first, msgspec.Struct) and isinstance(second, msgspec.Struct):
        return _close(msgspec.structs.asdict(first), msgspec.structs.asdict(second))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_close(first[k], second[k]) for k in first)
    one, other = np.asarray(first), np.asarray(second)
    return one.shape == other.shape and np.allclose(one, other, rtol=0, atol=_TOLERANCE)


def _check_files(
    runs: Sequence[Run], out: Path, listed: build.Manifest, found: Verification
) -> None:
    remade = build.manifest_of(build.files_of(contents_of(runs)))
    for name, expected in remade.files.items():
        if remade.drawn_with != listed.drawn_with and name.endswith(_DRAWN):
            expected = listed.files.get(name, "")
            found.not_redrawn += 1
        found.files += 1
        if not (out / name).is_file():
            found.problems.append(f"{out / name}: missing.")
        elif build.sha256(read_bytes(out / name)) != expected:
            found.problems.append(f"{out / name}: not what these results give.")
    for name in sorted(listed.files.keys() - remade.files.keys()):
        found.problems.append(f"{out / name}: made from results that are not among these.")
