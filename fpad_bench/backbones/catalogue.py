"""Backbones by name. Importing this does not import torch."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.common.errors import UserError

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

BACKBONES = {
    "FILE": "a C3D checkpoint: Sports-1M's in a public layout, or one that `demo` pretrained",
    "xclip": "X-CLIP, frozen: web data, then Kinetics-400",
    "dinov2": "DINOv2, frozen: web images, with ImageNet among them",
    "OWNER/MODEL": "another X-CLIP or DINOv2, on the Hugging Face hub or in a folder",
    "random-c3d[:WIDTH]": "C3D with random weights, at a share of its full width",
}
_HUB_NAMES = {"xclip": "microsoft/xclip-base-patch32", "dinov2": "facebook/dinov2-small"}
_CHECKPOINT_SUFFIXES = {".safetensors", ".pickle", ".pkl", ".pth", ".pt"}


def load_backbone(
    name: str | Path, device: str = "cpu", *, fps: float | None = None, stride: int | None = None
) -> "Backbone":
    """One of `BACKBONES`. `fps`, and `stride` in frames, replace its own."""
    if fps is not None and not 0.01 <= fps <= 240:
        raise UserError(f"fps must be from 0.01 to 240, not {fps}.")
    from fpad_bench.backbones.devices import pick_device

    chosen = pick_device(device)
    backbone = _load(name).to(chosen).eval()
    if stride is not None and not 1 <= stride <= backbone.window:
        raise UserError(f"stride must be from 1 to {backbone.window} frames, not {stride}.")
    backbone.fps, backbone.stride = fps or backbone.fps, stride or backbone.stride
    return backbone


def _load(name: str | Path) -> "Backbone":
    text, path = str(name), Path(name).expanduser()
    if random := re.fullmatch(r"random-c3d(?::(1(?:\.0*)?|0?\.0?[1-9]\d*))?", text.lower()):
        from fpad_bench.backbones.c3d import random_c3d

        return random_c3d(float(random[1] or 1))
    if path.is_file():
        from fpad_bench.backbones.checkpoints import load_c3d

        return load_c3d(path)
    short = _HUB_NAMES.get(text.lower().replace("-", ""))
    on_hub = re.fullmatch(r"\w[\w.-]*/[\w.-]+", text) and path.suffix not in _CHECKPOINT_SUFFIXES
    if short or on_hub or path.is_dir():
        from fpad_bench.backbones.hub import load_hub_backbone

        return load_hub_backbone(short or text)
    raise UserError(f"{name}: neither a file nor a backbone. Use one of {', '.join(BACKBONES)}.")
