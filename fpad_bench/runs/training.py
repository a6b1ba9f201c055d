"""Training a method, or taking the same model from the cache."""

from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors.numpy import load_file, save

from fpad_bench.backbones.catalogue import backbone_for
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_bytes
from fpad_bench.common.locations import cache_root
from fpad_bench.methods.method import Method, Setup
from fpad_bench.protocol.training_set import training_videos
from fpad_bench.protocol.views import Clip, TrainingSet
from fpad_bench.runs.job import Job


def trained_method(job: Job) -> tuple[Method, bool]:
    """The method ready to test, and whether its model was in the cache."""
    path = cache_root() / "models" / f"{job.model_id}.safetensors"
    features = job.benchmark.inputs.features
    setup = Setup(
        device=job.spec.device,
        feature_width=features.width if features else None,
        backbone=job.spec.backbone and backbone_for(job.spec.dataset, job.spec.backbone),
        checkpoint=path.with_suffix(".checkpoint"),
    )
    method = job.method(job.settings, setup)
    if job.method.train is Method.train:
        return method, False
    if job.method.state is Method.state or job.info.code_hash is None:
        method.train(training_set(job))
        return method, False

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        cached = path.exists()
        if not cached:
            trainee = job.method(job.settings, setup)
            trainee.train(training_set(job))
            save_state(trainee, path)
    # A new model goes through the file too, so that a later run cannot score differently.
    method.load_state(load_file(path))
    return method, cached


def save_state(method: Method, path: Path, metadata: dict[str, str] | None = None) -> None:
    arrays = {name: np.asarray(value, order="C") for name, value in (method.state() or {}).items()}
    write_bytes(path, save(arrays, metadata))


def training_set(job: Job) -> TrainingSet:
    benchmark, base = job.benchmark, job.benchmark.split.base
    videos = training_videos(benchmark.pieces, base, benchmark.inputs.source)
    if not videos:
        raise UserError(
            f"No base instance of split {benchmark.split.name} is left to train on. "
            "`data check` shows what is missing."
        )
    names = list(base) if job.method.uses_text else None
    source = benchmark.inputs.source
    examples: dict[str, list[Clip]] = {}
    for video in source.supports.values():
        for start, end, label in video.instances:
            examples.setdefault(label, []).append(source.whole(video.id).cut(start, end))
    of_base = [examples[name] for name in base] if examples else None
    return TrainingSet(videos, len(base), job.spec.ways, job.spec.seed, names, of_base)
