"""The result file: one JSON document a run."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from fpad_bench.common.documents import read_document
from fpad_bench.metrics.episodes import Metrics
from fpad_bench.protocol.episodes import EpisodeSpec
from fpad_bench.protocol.leakage import Leakage
from fpad_bench.results.analysis import Analysis

FORMAT = "fpad_bench/result"
FORMAT_VERSION = 1


class MethodInfo(msgspec.Struct, frozen=True, kw_only=True):
    """`changed_settings` are those of `settings` that differ from the method's recipe."""

    name: str
    settings: dict[str, Any] = {}
    changed_settings: dict[str, Any] = {}
    code_hash: str | None = None
    uses_text: bool = False


class SplitInfo(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    hash: str
    base: list[str]
    novel: list[str]


class EpisodeInfo(EpisodeSpec, frozen=True, kw_only=True):
    """`changed_episodes` differ from those of the full set, because of the `missing_videos`."""

    fingerprint: str
    missing_videos: int = 0
    changed_episodes: int = 0
    supports: Literal["ucf101"] | msgspec.UnsetType = msgspec.UNSET


class Features(msgspec.Struct, frozen=True, kw_only=True):
    """What the method saw. `hash` covers the content, and `pretrained_on` is the lineage."""

    name: str
    backbone: str
    pretrained_on: list[str]
    width: int | None = None
    hash: str | None = None


class Times(msgspec.Struct, frozen=True, kw_only=True):
    """Wall-clock seconds. With `model_reused`, `training` is the time to load the model."""

    training: float
    testing: float
    model_reused: bool
    device: str


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """A run's scores and all that they depend on. Its predictions lie beside it, as `.npz`."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    protocol_version: int
    id: str
    origin: Literal["harness", "self-reported"]
    created: str
    dataset: str
    synthetic: bool
    method: MethodInfo
    split: SplitInfo
    episodes: EpisodeInfo
    features: Features | None
    leakage: Leakage
    versions: dict[str, str]
    times: Times | None
    metrics: Metrics
    analysis: Analysis


def result_path(
    out: Path, dataset: str, split: str, method: str, shots: int, seed: int, run_id: str
) -> Path:
    """Named by its hash, so that only the same run can ever replace a result."""
    names = (dataset, split, f"{method[-60:]}-{shots}shot-seed{seed}-{run_id[:12]}")
    dataset, split, stem = (re.sub(r"[^\w-]", "_", name) for name in names)
    return out / dataset / split / f"{stem}.json"


def load_result(path: str | Path) -> Result:
    return read_document(Path(path), Result, FORMAT, FORMAT_VERSION)


def result_schema() -> dict[str, Any]:
    """The content of reports/result.schema.json."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **msgspec.json.schema(Result),
    }


class Run(NamedTuple):
    result: Result
    path: Path
