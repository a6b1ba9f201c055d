"""Image and video models of transformers, from the hub or a folder, as frozen extractors."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor, nn

from fpad_bench.backbones.base import Backbone
from fpad_bench.backbones.devices import mixed_precision
from fpad_bench.backbones.hub_lineages import hub_lineage
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import with_progress
from fpad_bench.common.sentences import embed_sentences
from fpad_bench.data.video.frames import Framing

_IMAGE_FPS, _XCLIP_FPS, _WINDOW_SECONDS = 2, 4, 2
_IMAGENET: dict[str, Any] = {
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
}


def _pooled(model: Any, pixels: Tensor) -> Tensor:
    return model(pixel_values=pixels).pooler_output.flatten(1)


def _class_token(model: Any, pixels: Tensor) -> Tensor:
    return model(pixel_values=pixels).last_hidden_state[:, 0]


def _image_embedding(model: Any, pixels: Tensor) -> Tensor:
    return model.get_image_features(pixel_values=pixels).pooler_output


def _video_embedding(model: Any, pixels: Tensor) -> Tensor:
    return model.get_video_features(pixel_values=pixels).pooler_output


def _mean_token(model: Any, pixels: Tensor) -> Tensor:
    """A fine-tuned VideoMAE keeps its last normalisation in its classifier, which is cut off."""
    output = model(pixel_values=pixels)
    return output.logits if "logits" in output else output.last_hidden_state.mean(1)


# What each `model_type` gives as features.
_EMBEDDINGS: dict[str, Callable[[Any, Tensor], Tensor]] = {
    "clip": _image_embedding,
    "convnext": _pooled,
    "dinov2": _pooled,
    "resnet": _pooled,
    "siglip": _image_embedding,
    "timesformer": _class_token,
    "videomae": _mean_token,
    "vit": _class_token,
    "xclip": _video_embedding,
}


class HubBackbone(Backbone):
    """Frames are scaled, cropped and normalised as the model's own image processor says."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, model: Any, processor: Any) -> None:
        super().__init__()
        self.name, self.model, self.kind = name, model, model.config.model_type
        self.pretrained_on = [*hub_lineage(name, self.kind)]
        self.framing, self.resample = _framing(name, processor), int(processor.resample)
        if hasattr(model, "get_text_features"):
            self.text_encoder = str(Path(name).resolve()) if Path(name).is_dir() else name
        if self.kind == "siglip":
            model.vision_model.head.register_forward_pre_hook(_tokens_outermost)
        vision = getattr(model.config, "vision_config", model.config)
        self._is_video = hasattr(vision, "num_frames")
        self.window = vision.num_frames if self._is_video else 1
        self.stride = max(self.window // 2, 1)
        video_fps = _XCLIP_FPS if self.kind == "xclip" else self.window / _WINDOW_SECONDS
        self.fps = video_fps if self._is_video else _IMAGE_FPS
        unit = 1 / processor.rescale_factor if processor.do_rescale else 1
        mean, deviation = processor.image_mean, processor.image_std
        if not processor.do_normalize:
            mean, deviation = 0.0, 1.0
        self.register_buffer("mean", unit * torch.tensor(mean))
        self.register_buffer("deviation", unit * torch.tensor(deviation))

    def forward(self, clips: Tensor) -> Tensor:
        pixels = self._pixels(clips)
        with mixed_precision(self.device):
            embed = _EMBEDDINGS[self.kind]
            return embed(self.model, pixels if self._is_video else pixels[:, 0]).float()

    def embed_stills(self, pictures: Tensor) -> Tensor:
        """X-CLIP's frames only average each other's messages, so equal frames need one pass."""
        if self.kind != "xclip":
            return super().embed_stills(pictures)
        model = self.model
        with mixed_precision(self.device), _one_frame_a_clip(model.vision_model.encoder.layers):
            frames = model.vision_model(pixel_values=self._pixels(pictures)[:, 0]).pooler_output
            clips = model.visual_projection(frames)[:, None].expand(-1, self.window, -1)
            return model.mit(clips).pooler_output.float()

    def _pixels(self, clips: Tensor) -> Tensor:
        return ((clips.to(self.device) - self.mean) / self.deviation).permute(0, 1, 4, 2, 3)


def _tokens_outermost(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """The same values, stored so that torch's attention need not copy weights for each token."""
    return inputs[0].transpose(0, 1).contiguous().transpose(0, 1)


@contextmanager
def _one_frame_a_clip(layers: Sequence[Any]) -> Iterator[None]:
    usual = layers[0].num_frames
    for layer in layers:
        layer.num_frames = 1
    try:
        yield
    finally:
        for layer in layers:
            layer.num_frames = usual


def load_hub_backbone(name: str) -> HubBackbone:
    with _loading(name) as config:
        if config.model_type not in _EMBEDDINGS:
            raise UserError(
                f"{name}: a {config.model_type} model. Use one of the types "
                f"{', '.join(_EMBEDDINGS)}."
            )
        return HubBackbone(name, _model(name, config), _processor(name, config))


def embed_text(encoder: str, sentences: Sequence[str]) -> NDArray[np.float32]:
    """Rows of unit length, by the text tower of a model like CLIP or else a sentence encoder."""
    with _loading(encoder) as config:
        if not hasattr(config, "text_config"):
            return embed_sentences(sentences, encoder)
        from transformers import AutoTokenizer

        text, model = config.text_config, _model(encoder, config)
        tokenizer = AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
    # Without its files, transformers makes up a tokenizer that knows no word.
    if len(tokenizer) < text.vocab_size / 2:
        raise UserError(f"{encoder}: has no tokenizer, so it reads no text. Save that there too.")
    # SigLIP reads its last position, and so needs the padding that it was trained with.
    padding = "max_length" if config.model_type == "siglip" else False
    options = {"padding": padding, "truncation": True, "max_length": text.max_position_embeddings}
    rows = []
    with torch.inference_mode():
        for sentence in with_progress(sentences, "Embedding class names"):
            tokens = tokenizer([sentence], return_tensors="pt", **options)["input_ids"]
            rows.append(model.get_text_features(input_ids=tokens).pooler_output)
    return nn.functional.normalize(torch.cat(rows)).numpy()


def _model(name: str, config: Any) -> Any:
    from transformers import AutoModel, AutoModelForVideoClassification

    is_tuned_videomae = "VideoMAEForVideoClassification" in (config.architectures or ())
    loader: Any = AutoModelForVideoClassification if is_tuned_videomae else AutoModel
    options = {"add_pooling_layer": False} if config.model_type == "vit" else {}
    model, loading = loader.from_pretrained(
        name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True, **options
    )
    if loading["missing_keys"]:
        raise UserError(f"{name}: some weights are missing, and would be random.")
    if is_tuned_videomae:
        model.classifier = nn.Identity()
    return model


def _processor(name: str, config: Any) -> Any:
    """Pillow's processors, since the others need torchvision."""
    import transformers

    folder = Path(name)
    if not folder.is_dir() or any(folder.glob("pr*ocessor_config.json")):
        return transformers.AutoImageProcessor.from_pretrained(
            name, backend="pil", trust_remote_code=False
        )
    if (video_config := folder / "video_preprocessor_config.json").is_file():
        return transformers.VideoMAEImageProcessorPil.from_json_file(video_config)
    # All published models of these two types are preprocessed alike.
    if config.model_type == "xclip":
        side = config.vision_config.image_size
        return transformers.VideoMAEImageProcessorPil(size=side, crop_size=side, **_IMAGENET)
    if config.model_type == "dinov2":
        return transformers.BitImageProcessorPil(size=256, crop_size=224, **_IMAGENET)
    raise UserError(
        f"{name}: has no preprocessor_config.json, so its preprocessing is unknown. Save the "
        "model's image processor there too."
    )


def _framing(name: str, processor: Any) -> Framing:
    size, crop = processor.size, processor.crop_size if processor.do_center_crop else None
    edge = size.shortest_edge
    if edge and getattr(processor, "crop_pct", None):
        # ConvNeXT's processor, which ResNet shares, crops only small pictures.
        cropped = Framing(int(edge / processor.crop_pct), side=edge)
        return cropped if edge < 384 else Framing(edge, edge)
    side = crop.height if crop else 0
    framing = Framing(edge, side=side) if edge else Framing(size.height or 0, size.width or 0, side)
    is_square = not crop or crop.width == side
    if processor.do_resize and is_square and all(framing.shape) and side <= framing.height:
        return framing
    raise UserError(f"{name}: its processor must scale frames to one size, or crop a square.")


@contextmanager
def _loading(name: str) -> Iterator[Any]:
    """The model's config, while the rest of it loads."""
    if not find_spec("transformers"):
        raise UserError(f'{name} needs transformers: pip install ".[hub]" in the checkout.')
    from transformers import AutoConfig, logging

    # Transformers reports each weight of a classifier that is left out, as if it were a fault.
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    hides_bars = had_bars and not sys.stderr.isatty()
    if hides_bars:
        logging.disable_progress_bar()
    try:
        yield AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"{name}: no such checkpoint, and no model to be had. {reason}") from error
    finally:
        logging.set_verbosity(verbosity)
        if hides_bars:
            logging.enable_progress_bar()
