"""X-CLIP and DINOv2, from the Hugging Face hub or a folder, as frozen feature extractors."""

from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from fpad_bench.backbones.base import Backbone
from fpad_bench.backbones.devices import mixed_precision
from fpad_bench.common.errors import UserError
from fpad_bench.data.video.frames import Framing

# Both began on web-scale data. What else is known goes by the published model's exact name.
_ALSO_TRAINED_ON = {
    **{
        f"microsoft/xclip-{size}": "kinetics400"
        for size in ("base-patch32", "base-patch16", "large-patch14")
    },
    **{f"facebook/dinov2-{size}": "imagenet1k" for size in ("small", "base", "large", "giant")},
}


class _HubBackbone(Backbone):
    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, model: Any) -> None:
        super().__init__()
        self.name, self.model = name, model
        known = _ALSO_TRAINED_ON.get(name)
        self.pretrained_on = ["web", known] if known else ["web"]
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]))
        self.register_buffer("deviation", 255 * torch.tensor([0.229, 0.224, 0.225]))

    def forward(self, clips: Tensor) -> Tensor:
        pixels = ((clips.to(self.device) - self.mean) / self.deviation).permute(0, 1, 4, 2, 3)
        with mixed_precision(self.device):
            return self._embed(pixels).float()

    def _embed(self, pixels: Tensor) -> Tensor:
        raise NotImplementedError


class XClip(_HubBackbone):
    """Ni et al., "Expanding Language-Image Pretrained Models for General Video Recognition"."""

    def __init__(self, name: str, model: Any) -> None:
        super().__init__(name, model)
        vision = model.config.vision_config
        self.framing = Framing(vision.image_size, side=vision.image_size)
        self.window, self.stride, self.fps = vision.num_frames, vision.num_frames // 2, 4

    def _embed(self, pixels: Tensor) -> Tensor:
        return self.model.get_video_features(pixel_values=pixels).pooler_output


class Dinov2(_HubBackbone):
    """Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision"."""

    framing = Framing(256, side=224)
    window, stride, fps = 1, 1, 2

    def _embed(self, pixels: Tensor) -> Tensor:
        return self.model(pixel_values=pixels[:, 0]).pooler_output


def load_hub_backbone(name: str) -> Backbone:
    if not find_spec("transformers"):
        raise UserError(f'{name} needs transformers: pip install ".[hub]" in the checkout.')
    from transformers import AutoConfig, AutoModel

    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        kind = {"xclip": XClip, "dinov2": Dinov2}.get(config.model_type)
        if kind is None:
            raise UserError(f"{name}: a {config.model_type} model. Use an X-CLIP or a DINOv2.")
        model, loading = AutoModel.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise UserError(f"{name}: no such checkpoint, and no model to be had. {reason}") from error
    if loading["missing_keys"]:
        raise UserError(f"{name}: some weights are missing, and would be random.")
    return kind(name, model)
