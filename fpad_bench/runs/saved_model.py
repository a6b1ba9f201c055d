"""A trained model as one file, which `run --save-model` writes, for `detect` or `load_model`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import safetensors.numpy

from fpad_bench.backbones.catalogue import backbone_for
from fpad_bench.common.documents import refuse_newer
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import check_writable
from fpad_bench.common.progress import note
from fpad_bench.data.features.card import FeatureCard
from fpad_bench.data.features.store import open_features
from fpad_bench.methods.method import Method, Setup
from fpad_bench.methods.registry import find_method, known_methods
from fpad_bench.methods.released.upgrades import Stored, upgraded
from fpad_bench.overlap.vocabularies import Vocabulary
from fpad_bench.results.result import FRAMES, RENAMED_SINCE_VERSION_1
from fpad_bench.runs.job import Job
from fpad_bench.runs.training import read_metadata

_CARD_KEY = "fpad_bench/model"
FORMAT_VERSION = 2
_NO_DETECT = (
    "`detect` cannot compute its features for a new video. That takes features from `extract`, "
    "or a model trained with --backbone."
)


class ModelCard(msgspec.Struct, kw_only=True):
    """`features` is None for a model that reads frames."""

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

    @property
    def suits_detect(self) -> bool:
        return self.features is None or "weights" in self.features.details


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
        c3d.pretrained_on.append(Vocabulary(card.dataset, tuple(job.workload.split.base)))
        metadata = card_metadata(c3d)
    metadata[_CARD_KEY] = msgspec.json.encode(card).decode()
    return metadata


def load_model(
    path: str | Path,
    method: str | type[Method] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    backbone: str | None = None,
    device: str = "auto",
) -> Method:
    """A trained method, from the file that `run --save-model` wrote. The file holds no code.

    Args:
        path: The `.safetensors` file.
        method: Your own class, or its `package.module:Class`. An installed method needs none.
        settings: Values in place of the saved ones. Private settings are never saved.
        backbone: For a method of your own on raw video, the C3D checkpoint that it started from.
        device: "auto", "cpu", "cuda" or "cuda:N".
    """
    path = Path(path).expanduser()
    return _loaded(path, _read_card(path), method, settings or {}, backbone, device)


def read_model(
    path: Path, device: str, method: str | type[Method] | None = None
) -> tuple[Method, ModelCard]:
    """For `detect`, which must be able to compute the model's features."""
    card = _read_card(path)
    if not card.suits_detect:
        raise UserError(f"{path}: {_NO_DETECT}")
    return _loaded(path, card, method, {}, None, device), card


def _read_card(path: Path) -> ModelCard:
    try:
        card = msgspec.json.decode(read_metadata(path).get(_CARD_KEY, ""), type=ModelCard)
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: not a model that `run --save-model` wrote.") from error
    refuse_newer(path, card.format_version, FORMAT_VERSION)
    if card.format_version == 1:
        card.method = RENAMED_SINCE_VERSION_1.get(card.method, card.method)
    return card


def _loaded(
    path: Path,
    card: ModelCard,
    method: str | type[Method] | None,
    overrides: Mapping[str, Any],
    backbone: str | None,
    device: str,
) -> Method:
    kind = _class_of(path, card, method)
    stored = Stored(card.revision, card.settings, safetensors.numpy.load_file(path))
    revision, settings, state = upgraded(card.method, stored)
    if revision not in (None, kind.revision):
        raise UserError(
            f"{path}: is of revision {card.revision} of {card.method}, and revision "
            f"{kind.revision} is installed. Train and save it again."
        )
    holds_c3d = not card.features and card.backbone != FRAMES.backbone
    setup = Setup(device, card.feature_width, backbone or (str(path) if holds_c3d else None))
    try:
        # Not strict, since an infinite value is stored as text.
        loaded = kind(
            msgspec.convert(settings | dict(overrides), kind.Settings, strict=False), setup
        )
        loaded.load_state(state)
    except (msgspec.ValidationError, RuntimeError, KeyError) as error:
        raise UserError(f"{path}: does not fit the present {card.method}: {error}") from error
    return loaded


def _class_of(path: Path, card: ModelCard, given: str | type[Method] | None) -> type[Method]:
    """A file must not be able to name code to import, so the caller names any outside class."""
    if card.method in known_methods():
        _, kind = find_method(card.method)
        fits = given is None or find_method(given)[1] is kind
    elif given is None:
        raise UserError(
            f"{path}: needs the method {card.method!r}, which is not installed. A model's file "
            "never makes code run. If you trust that method, give it as --method, or `method=`."
        )
    else:
        _, kind = find_method(given)
        # Its module may have been renamed, or have been a script.
        fits = ":" not in card.method or card.method.endswith(f":{kind.__qualname__}")
    if not fits:
        raise UserError(f"{path}: is a model of {card.method!r}, not of {given}.")
    if card.format_version == 1 and card.method == "dense":
        from fpad_bench.methods.released.first_dense import ReleasedDense

        return ReleasedDense
    return kind


def _card(job: Job) -> ModelCard:
    info, features = job.submission.method, job.workload.inputs.features
    if features is None or job.method.state is Method.state:
        raise UserError(f"{info.name} has no model to save: that takes `state` and `load_state`.")
    card = ModelCard(
        method=find_method(job.spec.model)[0],
        settings=info.settings,
        revision=job.method.revision,
        zero_shot=job.workload.track.is_zero_shot,
        dataset=job.spec.dataset,
        synthetic=job.workload.dataset.card.synthetic,
        backbone=features.backbone,
        feature_width=features.width,
    )
    if not job.spec.backbone and features != FRAMES:
        card.features = open_features(job.workload.dataset, job.spec.features).card
    if not card.suits_detect:
        note(f"The model is saved for `load_model` only. {_NO_DETECT}")
    return card
