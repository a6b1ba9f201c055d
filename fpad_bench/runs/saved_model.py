"""A trained model as one file, which `run --save-model` writes and `detect --model` reads."""

from pathlib import Path
from typing import Any

import msgspec
import safetensors.numpy

from fpad_bench.backbones.catalogue import backbone_for
from fpad_bench.common.documents import read_json, refuse_newer
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable
from fpad_bench.data.features.card import CARD_FILE, FeatureCard
from fpad_bench.methods.method import Method, Setup
from fpad_bench.methods.registry import find_method, known_methods
from fpad_bench.methods.released.upgrades import Stored, upgraded
from fpad_bench.overlap.vocabularies import Vocabulary
from fpad_bench.results.result import RENAMED_SINCE_VERSION_1
from fpad_bench.runs.job import Job
from fpad_bench.runs.training import read_metadata

_CARD_KEY = "fpad_bench/model"
FORMAT_VERSION = 2


class ModelCard(msgspec.Struct, kw_only=True):
    """`features` is None for a model that holds its own C3D."""

    format_version: int = FORMAT_VERSION
    method: str
    settings: dict[str, Any]
    dataset: str
    revision: int | None = None
    zero_shot: bool = False
    synthetic: bool
    backbone: str
    features: FeatureCard | None = None
    feature_width: int | None = None


def model_metadata(job: Job, path: Path) -> dict[str, str]:
    """What the file says beside its weights. Refuses, before training, what cannot be saved."""
    card, metadata = _card(job), {}
    if path.suffix != ".safetensors":
        raise UserError(f"{path}: a model's file name ends in .safetensors.")
    if path.exists() and _CARD_KEY not in read_metadata(path):
        raise UserError(f"{path}: exists, and is not a saved model. Give another name.")
    check_writable(path.parent)
    if job.spec.backbone:
        from fpad_bench.backbones.catalogue import load_backbone
        from fpad_bench.backbones.checkpoints import card_metadata

        c3d = load_backbone(backbone_for(job.spec.dataset, job.spec.backbone))
        c3d.name += f", tuned on {card.dataset}"
        c3d.pretrained_on.append(Vocabulary(card.dataset, tuple(job.benchmark.split.base)))
        metadata = card_metadata(c3d)
    metadata[_CARD_KEY] = msgspec.json.encode(card).decode()
    return metadata


def read_model(path: Path, device: str) -> tuple[Method, ModelCard]:
    try:
        card = msgspec.json.decode(read_metadata(path).get(_CARD_KEY, ""), type=ModelCard)
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: not a model that `run --save-model` wrote.") from error
    refuse_newer(path, card.format_version, FORMAT_VERSION)
    if card.format_version == 1:
        card.method = RENAMED_SINCE_VERSION_1.get(card.method, card.method)
    # A file must not be able to name code to import.
    if card.method not in known_methods():
        raise UserError(f"{path}: needs the method {card.method}, which is not installed.")
    _, kind = find_method(card.method)
    if card.format_version == 1 and card.method == "dense":
        from fpad_bench.methods.released.first_dense import ReleasedDense

        kind = ReleasedDense
    stored = Stored(card.revision, card.settings, safetensors.numpy.load_file(path))
    revision, settings, state = upgraded(card.method, stored)
    if revision not in (None, kind.revision):
        raise UserError(
            f"{path}: is of revision {card.revision} of {card.method}, and revision "
            f"{kind.revision} is installed. Train and save it again."
        )
    setup = Setup(device, card.feature_width, None if card.features else str(path))
    try:
        method = kind(msgspec.convert(settings, kind.Settings), setup)
        method.load_state(state)
    except (msgspec.ValidationError, RuntimeError) as error:
        raise UserError(f"{path}: does not fit this release's {card.method}: {error}") from error
    return method, card


def _card(job: Job) -> ModelCard:
    name, (_, features, folder, _) = job.submission.method.name, job.benchmark.inputs
    if features is None or job.method.state is Method.state or name not in known_methods():
        raise UserError(f"{name} has no model for `detect`: use an installed method that trains.")
    card = ModelCard(
        method=name,
        settings=job.submission.method.settings,
        revision=job.method.revision,
        zero_shot=job.benchmark.track.is_zero_shot,
        dataset=job.spec.dataset,
        synthetic=job.benchmark.dataset.card.synthetic,
        backbone=features.backbone,
        feature_width=features.width,
    )
    if not job.spec.backbone:
        if folder and (folder / CARD_FILE).is_file():
            card.features = read_json(folder / CARD_FILE, FeatureCard)
        if not (card.features and "weights" in card.features.details):
            raise UserError(
                f"`detect` cannot compute the features {features.name} for a new video. "
                "Save a model of features from `extract`, or one trained with --backbone."
            )
    return card
