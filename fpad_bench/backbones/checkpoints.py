"""C3D weights: our own files, which carry their lineage, and the public Sports-1M layouts."""

import pickle
import warnings
from pathlib import Path
from typing import NamedTuple

import msgspec
import safetensors.torch
import torch
from torch import Tensor

from fpad_bench.backbones.base import Backbone
from fpad_bench.backbones.c3d import C3D, LAYERS
from fpad_bench.common.documents import refuse_newer
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import write_bytes
from fpad_bench.data.video.frames import Framing
from fpad_bench.overlap.vocabularies import Vocabulary

FORMAT_VERSION = 1
_CARD_KEY = "fpad_bench/c3d"
# Where a saved end-to-end model keeps its C3D.
_IN_A_MODEL = "trunk.c3d."
_OURS = [f"convolutions.{name}" for name, _, _ in LAYERS] + ["fc6"]
_SPORTS1M_CLASSES = 487


class C3DCard(msgspec.Struct):
    """All that is needed beside the weights."""

    name: str
    width: float
    framing: Framing
    fps: float
    pretrained_on: list[str | Vocabulary]
    format_version: int = FORMAT_VERSION

    def build(self) -> C3D:
        model = C3D(self.width, self.framing, self.fps)
        model.name, model.pretrained_on = self.name, self.pretrained_on
        return model


class _Layout(NamedTuple):
    """`layers` runs from conv1 to fc7, and `mean` is in the checkpoint's own channel order."""

    source: str
    layers: list[str]
    classifier: str
    is_bgr: bool
    mean: tuple[float, float, float]
    pretrained_on: list[str]


_LATER = [name for name, _, _ in LAYERS[2:]]
_LAYOUTS = [
    _Layout(
        "DavideA/c3d-pytorch",
        ["conv1", "conv2", *_LATER, "fc6", "fc7"],
        "fc8",
        True,
        (90.25, 97.66, 101.41),
        ["sports1m"],
    ),
    _Layout(
        "mmaction2",
        [f"{name}.conv" for name in ["conv1a", "conv2a", *_LATER]] + ["fc6", "fc7"],
        "fc8",
        False,
        (104, 117, 128),
        ["sports1m"],
    ),
    # Files in this layout are also passed around as UCF101 models, and in doubt a class overlaps.
    _Layout(
        "jfzhang95",
        [f"features.{n}" for n in (0, 3, 6, 8, 11, 13, 16, 18)] + ["classifier.0", "classifier.3"],
        "classifier.6",
        True,
        (90, 98, 102),
        ["sports1m", "ucf101"],
    ),
]


def card_metadata(model: Backbone) -> dict[str, str]:
    card = msgspec.convert(model, C3DCard, from_attributes=True)
    return {_CARD_KEY: msgspec.json.encode(card).decode()}


def save_c3d(model: C3D, path: str | Path) -> None:
    """Save a C3D with its preprocessing and its lineage, for use as `--backbone`.

    Args:
        model: From `load_c3d`. Add to its `pretrained_on` whatever else it has seen.
        path: The `.safetensors` file to write.
    """
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    write_bytes(Path(path), safetensors.torch.save(weights, card_metadata(model)))


def load_c3d(path: str | Path) -> C3D:
    """Read a C3D checkpoint, without running any pickled code.

    Args:
        path: Sports-1M's weights in a public layout, or a file from `save_c3d`, `pretrain_c3d` or
            `run --save-model`.

    Returns:
        The network, whose `pretrained_on` lists what it was trained on.
    """
    path = Path(path)
    weights, card = _read(path)
    if card is None:
        model, weights = _from_public(path, weights)
    else:
        refuse_newer(path, card.format_version, FORMAT_VERSION)
        model = card.build()
        inner = [name for name in weights if name.startswith(_IN_A_MODEL)]
        weights = {name.removeprefix(_IN_A_MODEL): weights[name] for name in inner} or weights
        _check_keys(path, set(weights), set(model.state_dict()))
    for name, wanted in model.state_dict().items():
        if weights[name].shape != wanted.shape:
            raise UserError(
                f"{path}: {name} has shape {tuple(weights[name].shape)}, and C3D's has "
                f"{tuple(wanted.shape)}."
            )
    model.load_state_dict(weights)
    return model


def _read(path: Path) -> tuple[dict[str, Tensor], C3DCard | None]:
    card = None
    try:
        if path.suffix.lower() == ".safetensors":
            with safetensors.safe_open(path, "pt") as file:
                if text := (file.metadata() or {}).get(_CARD_KEY):
                    card = msgspec.json.decode(text, type=C3DCard)
            content = safetensors.torch.load_file(path)
        else:
            with warnings.catch_warnings(action="ignore"):
                content = torch.load(path, "cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise UserError(
            f"{path}: not plain weights, and pickled code is never run. Save the state dict alone."
        ) from error
    except OSError:
        raise
    except Exception as error:  # Damaged bytes make torch.load raise almost anything.
        raise UserError(f"{path}: damaged, or not a checkpoint. Download it again.") from error
    weights = content.get("state_dict", content) if isinstance(content, dict) else None
    if not isinstance(weights, dict) or not all(map(torch.is_tensor, weights.values())):
        raise UserError(f"{path}: not plain weights. Save the state dict alone.")
    return weights, card


def _from_public(path: Path, weights: dict[str, Tensor]) -> tuple[C3D, dict[str, Tensor]]:
    layout = max(_LAYOUTS, key=lambda layout: len(_keys(layout.layers) & set(weights)))
    _check_keys(path, set(weights) - _keys([layout.classifier]), _keys(layout.layers))
    classifier = weights.get(f"{layout.classifier}.weight")
    if classifier is not None and len(classifier) != _SPORTS1M_CLASSES:
        raise UserError(
            f"{path}: {layout.classifier} has {len(classifier)} classes, not Sports-1M's "
            f"{_SPORTS1M_CLASSES}, so what it was trained on is unknown. Use a Sports-1M file."
        )
    ours = {
        f"{our}.{part}": weights[f"{their}.{part}"]
        for our, their in zip(_OURS, layout.layers, strict=False)
        for part in ("weight", "bias")
    }
    ours |= {"mean": torch.tensor(layout.mean), "deviation": torch.tensor(1.0)}
    if layout.is_bgr:
        ours["mean"] = ours["mean"].flip(0)
        ours["convolutions.conv1.weight"] = ours["convolutions.conv1.weight"].flip(1)
    model = C3D(len(ours["fc6.bias"]) / 4096)
    model.name, model.pretrained_on = f"C3D ({layout.source})", list(layout.pretrained_on)
    return model, ours


def _keys(layers: list[str]) -> set[str]:
    return {f"{layer}.{part}" for layer in layers for part in ("weight", "bias")}


def _check_keys(path: Path, found: set[str], wanted: set[str]) -> None:
    faults = [
        f"{kind} keys {examples(sorted(map(str, keys)))}"
        for kind, keys in (("missing", wanted - found), ("unexpected", found - wanted))
        if keys
    ]
    if faults:
        sources = ", ".join(layout.source for layout in _LAYOUTS)
        raise UserError(f"{path}: {'; '.join(faults)}. Use C3D weights laid out as by {sources}.")
