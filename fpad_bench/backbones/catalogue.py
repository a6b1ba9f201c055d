"""Backbones by name, as in `c3d.pickle,fps=6,frozen=2`. Importing this does not import torch."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.common.locations import bundled

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

BACKBONES = {
    "FILE": "a C3D checkpoint: Sports-1M's in a public layout, or one that `demo` pretrained",
    "xclip": "X-CLIP, frozen: web data, then Kinetics-400",
    "dinov2": "DINOv2, frozen: web images, with ImageNet among them",
    "siglip": "SigLIP, frozen: web images and their text",
    "OWNER/MODEL": "a CLIP, SigLIP, ViT, ResNet, ConvNeXT, DINOv2, VideoMAE, TimeSformer or "
    "X-CLIP, on the Hugging Face hub or in a folder",
    "random-c3d": "C3D with random weights",
}
_HUB_NAMES = {
    "xclip": "microsoft/xclip-base-patch32",
    "dinov2": "facebook/dinov2-small",
    "siglip": "google/siglip-base-patch16-224",
}
_CHECKPOINT_SUFFIXES = {".safetensors", ".pickle", ".pkl", ".pth", ".pt"}


class _Options(msgspec.Struct, forbid_unknown_fields=True):
    fps: Annotated[float, Meta(ge=0.01, le=240)] | None = None
    stride: Annotated[int, Meta(ge=1)] | None = None
    frozen: Annotated[int, Meta(ge=0, le=8)] = 0
    rate: Annotated[float, Meta(gt=0, le=1)] = 1
    width: Annotated[float, Meta(ge=0.01, le=1)] | None = None


def split_options(backbone: str | Path) -> tuple[str, dict[str, str]]:
    name, options = str(backbone), dict[str, str]()
    while last := re.fullmatch(r"(.+),\s*(\w+)\s*=\s*([\w.-]*)\s*", name):
        name, options = last[1], {last[2].lower(): last[3]} | options
    return name, options


def with_defaults(backbone: str | Path, defaults: Mapping[str, object]) -> str:
    name, options = split_options(backbone)
    return name + "".join(f",{key}={value}" for key, value in {**defaults, **options}.items())


def load_backbone(backbone: str | Path, device: str = "cpu") -> "Backbone":
    """One of `BACKBONES`, with any options after commas."""
    name, given = split_options(backbone)
    try:
        options = msgspec.convert(given, _Options, strict=False)
    except msgspec.ValidationError as error:
        known = ", ".join(_Options.__struct_fields__)
        raise UserError(f"{backbone}: {error}. A backbone's options are {known}.") from error
    from fpad_bench.backbones.devices import pick_device

    if device != "auto":
        pick_device(device)  # A wrong name is found before any download.
    model = _load(name, options.width)
    model.to(pick_device(device, model.is_small)).eval()
    model.fps, model.stride = options.fps or model.fps, options.stride or model.stride
    model.frozen, model.rate = options.frozen, options.rate
    if model.stride > model.window:
        raise UserError(f"{backbone}: the stride is longer than the window ({model.window}).")
    return model


def _load(name: str, width: float | None) -> "Backbone":
    path = Path(name).expanduser()
    if name.lower() == "random-c3d":
        from fpad_bench.backbones.c3d import random_c3d

        return random_c3d(width or 1)
    if width:
        raise UserError(f"{name} has a width of its own. Only random-c3d takes one.")
    if path.is_file():
        from fpad_bench.backbones.checkpoints import load_c3d

        return load_c3d(path)
    short = _HUB_NAMES.get(name.lower().replace("-", ""))
    on_hub = re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and path.suffix not in _CHECKPOINT_SUFFIXES
    if short or on_hub or path.is_dir():
        from fpad_bench.backbones.hub import load_hub_backbone

        return load_hub_backbone(short or (str(path) if name.startswith("~") else name))
    raise UserError(f"{name}: neither a file nor a backbone. Use one of {', '.join(BACKBONES)}.")


def backbone_for(dataset: str, backbone: str | Path) -> str:
    """The backbone's name, with the options that the data set's config gives it."""
    configs = tomllib.loads(read_text(bundled("baselines") / "video" / "c3d.toml"))
    return with_defaults(backbone, configs.get(dataset, {}))
