"""Training a method, or taking the same model from the cache."""

import hashlib
import shutil
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
from filelock import FileLock
from safetensors.numpy import load_file, save

from fpad_bench.backbones.catalogue import backbone_for
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_bytes
from fpad_bench.common.locations import cache_root
from fpad_bench.common.progress import note
from fpad_bench.methods.method import LogListener, Method, Setup, State
from fpad_bench.methods.training_table import read_rows
from fpad_bench.protocol.training_set import training_videos
from fpad_bench.protocol.views import Clip, TrainingSet
from fpad_bench.runs.job import Job, answers_folder, keeps_model

_CHECKSUM = "fpad_bench/checksum"


class Trained(NamedTuple):
    """`log` is what training wrote to `setup.log`."""

    method: Method
    reused: bool = False
    log: bytes = b""


def untrained_method(job: Job, on_log: LogListener | None = None) -> Method:
    features, spec, model = job.workload.inputs.features, job.spec, _model_path(job)
    setup = Setup(
        wanted_device=spec.device,
        feature_width=features.width if features else None,
        backbone=spec.backbone and backbone_for(spec.dataset, spec.backbone),
        checkpoint=model.with_suffix(".checkpoint"),
        log=model.with_suffix(".csv"),
        partial=job.answers_path and job.answers_path.with_suffix(".partial"),
        on_log=on_log,
    )
    return job.method(job.settings, setup)


def trained_method(job: Job, retrain: bool = False, on_log: LogListener | None = None) -> Trained:
    method, path = untrained_method(job, on_log), _model_path(job)
    if job.method.train is Method.train:
        return Trained(method)

    path.parent.mkdir(parents=True, exist_ok=True)
    log = path.with_suffix(".csv")
    kept = path, path.with_suffix(".checkpoint"), log
    may_keep = keeps_model(job.method, job.sources)
    with (
        FileLock(path.with_suffix(".lock")),
        job.sources.guarding(path.with_suffix(".json"), kept, may_keep and not retrain),
    ):
        state = _cached_state(path)
        reused = state is not None
        if state is not None:
            note("Reusing the model that the same code and data trained; --retrain trains it anew.")
            if on_log and log.is_file():
                for step, row in read_rows(log).items():
                    on_log(step, {name: float(cell) for name, cell in row.items()})
        else:
            shutil.rmtree(answers_folder(job.model_id), ignore_errors=True)
            method.train(training_set(job))
            state = _arrays(method.state())
            if state is not None and may_keep and not job.sources.edited():
                _cache(path, state)
        logged = log.read_bytes() if log.is_file() else b""
    if state is not None:
        # A new model is loaded like a cached one, so that a later run cannot score differently.
        method = method if reused else untrained_method(job)
        method.load_state(state)
    return Trained(method, reused, logged)


def _model_path(job: Job) -> Path:
    return cache_root() / "models" / f"{job.model_id}.safetensors"


def _cache(path: Path, state: dict[str, np.ndarray]) -> None:
    try:
        write_bytes(path, save(state, {_CHECKSUM: _checksum(state)}))
    except OSError as error:  # A full cache must not cost the training.
        note(f"The model is not kept for later runs: {error}")


def _cached_state(path: Path) -> dict[str, np.ndarray] | None:
    if not path.exists():
        return None
    try:
        state = load_file(path)
        if read_metadata(path).get(_CHECKSUM) == _checksum(state):
            return state
    except (safetensors.SafetensorError, OSError, ValueError):
        pass
    note(f"The cached model {path} is damaged, and is trained again.")
    return None


def _arrays(state: State | None) -> dict[str, np.ndarray] | None:
    if state is None:
        return None
    return {name: np.array(value, order="C") for name, value in state.items()}


def _checksum(state: State) -> str:
    content = hashlib.sha256()
    for name, array in sorted(state.items()):
        content.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return content.hexdigest()


def save_state(method: Method, path: Path, metadata: dict[str, str]) -> None:
    write_bytes(path, save(_arrays(method.state()) or {}, metadata))


def read_metadata(path: Path) -> dict[str, str]:
    try:
        with safetensors.safe_open(path, "np") as file:
            return file.metadata() or {}
    except safetensors.SafetensorError:
        return {}


def training_set(job: Job) -> TrainingSet:
    workload, base = job.workload, job.teaching.classes
    source = job.teaching.inputs.source
    videos, origins = [], []
    for number, (_, pieces) in enumerate(groupby(workload.pieces, lambda piece: piece.video)):
        videos += (own := training_videos(pieces, base, source))
        origins += [number] * len(own)
    if not videos:
        raise UserError(
            f"No base instance of split {workload.split.name} is left to train on. "
            "`data check` shows what is missing."
        )
    examples: dict[str, list[Clip]] = {}
    for video in source.supports.values():
        for start, end, label in video.instances:
            examples.setdefault(label, []).append(source.whole(video.id).cut(start, end))
    return TrainingSet(
        videos,
        classes=len(base),
        ways=workload.episodes.spec.ways,
        seed=job.spec.seed,
        class_names=job.base_text.names,
        examples=[examples[name] for name in base] if examples else None,
        class_vectors=job.base_text.vectors,
        origins=origins,
        track=workload.track.name,
        tiou=workload.track.ranking_tiou(workload.dataset.name),
    )
