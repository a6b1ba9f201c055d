"""What `detect` searches with: a saved model, or a method that needs no training."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fpad_bench.backbones.catalogue import load_backbone, with_defaults
from fpad_bench.common.errors import UserError
from fpad_bench.data.features.card import FeatureCard
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.method import Method, Setup
from fpad_bench.methods.registry import find_method, known_methods
from fpad_bench.results.result import FRAMES
from fpad_bench.runs.saved_model import read_model

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

DEFAULT_METHOD, DEFAULT_BACKBONE = "sliding-window", "xclip"


class Detector(NamedTuple):
    """`extractor` makes the method's features, unless it reads frames itself.

    A method that `hedges` makes many weak guesses, so only its better ones are listed.
    """

    method: Method
    extractor: "Backbone | None"
    name: str
    backbone: str
    synthetic: bool = False
    hedges: bool = True


def open_detector(
    model: str | Path | None,
    method: str | type[Method] | None,
    settings: Mapping[str, Any],
    backbone: str | Path | None,
    setup: Setup,
    by_name: bool,
) -> Detector:
    if model is None:
        return _untrained(method or DEFAULT_METHOD, settings, backbone, setup, by_name)
    if isinstance(model, str) and _names_a_method(model):
        if method:
            raise UserError("--method goes with a saved model's file. Leave it out.")
        return _untrained(model, settings, backbone, setup, by_name)
    if not (path := Path(model).expanduser()).is_file():
        raise UserError(f"{model}: neither a saved model's file nor a method, such as vlm.")
    if settings:
        raise UserError(f"{model}: a saved model keeps its settings. Leave out --set.")
    return _saved(path, method, backbone, setup.wanted_device, by_name)


def _names_a_method(model: str) -> bool:
    module, colon, name = model.partition(":")
    is_address = bool(colon) and all(map(str.isidentifier, [*module.split("."), name]))
    return is_address or model in known_methods()


def _untrained(
    model: str | type[Method],
    overrides: Mapping[str, Any],
    backbone: str | Path | None,
    setup: Setup,
    by_name: bool,
) -> Detector:
    name, kind = find_method(model)
    if kind.train is not Method.train:
        raise UserError(f"{name} must be trained. Give --model a file from `run --save-model`.")
    settings = settings_for(kind, "", overrides)
    declared = kind.declare(settings)
    if by_name and not (kind.zero_shot or kind.uses_text or declared.uses_text):
        raise UserError(f"{name} cannot work from names. Give --examples.")
    name = declared.name or name
    if "video" in kind.inputs and "features" not in kind.inputs:
        if backbone:
            raise UserError(f"{name} reads the frames itself. Leave out --backbone.")
        return Detector(kind(settings, setup), None, name, FRAMES.name, hedges=False)
    extractor = load_backbone(backbone or DEFAULT_BACKBONE, setup.wanted_device)
    return Detector(kind(settings, setup), extractor, name, extractor.name)


def _saved(
    path: Path,
    kind: str | type[Method] | None,
    backbone: str | Path | None,
    device: str,
    by_name: bool,
) -> Detector:
    method, card = read_model(path, device, kind)
    if card.zero_shot != by_name:
        reads, option = ("names", "--text") if card.zero_shot else ("examples", "--examples")
        raise UserError(f"{path}: was trained to work from {reads}. Give {option}.")
    if backbone and not card.features:
        raise UserError(f"{path}: holds its own backbone. Leave out --backbone.")
    behind = _backbone_behind(card.features, backbone, device) if card.features else None
    return Detector(method, behind, card.method, card.backbone, card.synthetic)


def _backbone_behind(card: FeatureCard, given: str | Path | None, device: str) -> "Backbone":
    mend = f"The model reads features of {card.backbone}: give those very weights as --backbone."
    if not given and "/" not in card.backbone and not Path(card.backbone).is_dir():
        raise UserError(mend)
    grid = {"fps": card.fps, "stride": round(card.stride_frames or 1)}
    backbone = load_backbone(with_defaults(given or card.backbone, grid), device)
    if backbone.digest() != card.details["weights"]:
        raise UserError(mend)
    backbone.resample = card.details.get("resample")
    return backbone
