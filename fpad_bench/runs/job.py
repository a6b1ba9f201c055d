"""A run that is checked and named, but not yet carried out."""

import platform
import uuid
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from fpad_bench import __version__
from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import digest
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.method import Method, MethodSettings
from fpad_bench.methods.registry import find_method
from fpad_bench.protocol.episodes import PROTOCOL_VERSION
from fpad_bench.protocol.leakage import Leakage, leakage_of
from fpad_bench.results.result import MethodInfo, result_path
from fpad_bench.runs.benchmark import Benchmark, open_benchmark
from fpad_bench.runs.code_hash import code_hash
from fpad_bench.runs.spec import RunSpec


@dataclass(frozen=True)
class Job:
    """`model_id` hashes all that training depends on, and `id` all that the result depends on."""

    spec: RunSpec
    benchmark: Benchmark
    method: type[Method]
    settings: MethodSettings
    info: MethodInfo
    leakage: Leakage
    model_id: str
    id: str

    def path(self, out: Path) -> Path:
        spec, split = self.spec, self.benchmark.split.name
        return result_path(out, spec.dataset, split, self.info.name, spec.shots, spec.seed, self.id)


def prepare(spec: RunSpec, opened: dict[Any, Any] | None = None) -> Job:
    """Every check of the input happens here, before any training."""
    name, method = find_method(spec.model)
    settings = _settings(spec, method, spec.settings)
    values = msgspec.to_builtins(settings)
    recipe = _recipe_values(spec, method)
    info = MethodInfo(
        name=name,
        settings=values,
        changed_settings={key: values[key] for key in values if values[key] != recipe.get(key)},
        code_hash=code_hash(method),  # type: ignore[arg-type]
        uses_text=method.uses_text,
    )
    benchmark = open_benchmark(spec, method.inputs, opened)
    split, (source, features, folder) = benchmark.split, benchmark.inputs
    lineage = [*(features.pretrained_on if features else ()), *method.pretrained_on]
    leakage = leakage_of(split, lineage, folder)

    model_id = digest(
        [
            PROTOCOL_VERSION,
            versions(),
            info.code_hash or uuid.uuid4().hex,
            {key: value for key, value in values.items() if key not in method.test_settings},
            split.base,
            [
                (piece.video, piece.start, str(piece.end), piece.instances)
                for piece in benchmark.pieces
            ],
            source.digest({piece.video for piece in benchmark.pieces}),
            features.hash if features and spec.backbone else None,
            (spec.ways, spec.seed, spec.device),
        ]
    )
    described = [info, benchmark.split_info, benchmark.episode_info, features, leakage]
    run_id = digest(
        [model_id, source.digest(benchmark.episodes.videos), msgspec.to_builtins(described)]
    )
    return Job(spec, benchmark, method, settings, info, leakage, model_id, run_id)


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "torch")}
    return {"fpad_bench": __version__, "python": platform.python_version(), **libraries}


def _settings(spec: RunSpec, method: type[Method], overrides: dict[str, Any]) -> MethodSettings:
    settings = settings_for(method, spec.dataset, overrides, video=bool(spec.backbone))
    if getattr(settings, "train_shots", None) == 0:
        return msgspec.structs.replace(settings, train_shots=spec.shots)
    return settings


def _recipe_values(spec: RunSpec, method: type[Method]) -> dict[str, Any]:
    try:
        return msgspec.to_builtins(_settings(spec, method, {}))
    except UserError:  # An outside method may have settings without defaults.
        return {}
