"""Pretraining a small C3D to classify drawn motions, as Sports-1M pretrained the full one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fpad_bench.backbones.c3d import C3D, LAYERS, pool_space
from fpad_bench.backbones.checkpoints import save_c3d
from fpad_bench.backbones.devices import seeded
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import key
from fpad_bench.common.progress import with_progress
from fpad_bench.data.toy.drawing import FPS, LONGEST, SHORTEST, SIDE, Act, draw
from fpad_bench.data.toy.motions import MOTIONS
from fpad_bench.data.video.frames import Frames, Framing
from fpad_bench.overlap.vocabularies import Vocabulary

_WIDTH = 1 / 8
_SHRINK = 2
_BATCH = 16
_VIEWS_OF_A_CLIP = 3
_RATE = 3e-3


def pretrain_c3d(classes: Sequence[str], out: str | Path, seed: int = 0, steps: int = 600) -> float:
    """Train a small C3D on fresh clips of toy motions, and save a checkpoint that lists them.

    Args:
        classes: The motions to tell apart.
        out: The `.safetensors` file to write.
        seed: Drives the clips and the weights.
        steps: Training steps, of 16 clips each.

    Returns:
        The accuracy over the last tenth of the steps, with stillness as one more class.
    """
    names = sorted(set(classes))
    if unknown := [name for name in names if name not in MOTIONS]:
        raise UserError(f"No toy motion is called {examples(unknown)}: {', '.join(MOTIONS)}.")
    random = np.random.default_rng(key("toy pretraining", seed))
    labels = torch.arange(steps * _BATCH // _VIEWS_OF_A_CLIP) % (len(names) + 1)
    clips = torch.from_numpy(np.stack([_clip(names[n : n + 1], random) for n in labels.tolist()]))
    with seeded(seed):
        side = SIDE // _SHRINK
        model = C3D(_WIDTH, Framing(side, side, side), FPS)
        accuracy = _train(model, clips, labels, steps)
    model.name = "toy C3D"
    model.pretrained_on = [Vocabulary("toy_pretraining", tuple(names))]
    save_c3d(model, Path(out))
    return accuracy


def _clip(motion: list[str], random: np.random.Generator) -> Frames:
    """A whole motion, as a support shows it, or a stretch of one, as a query does."""
    length = int(random.integers(SHORTEST, LONGEST + 1)) if random.random() < 0.5 else C3D.window
    start = -int(random.integers(length - C3D.window + 1))
    return draw([Act(start, length, name) for name in motion], C3D.window, random)


def _train(model: C3D, clips: Tensor, labels: Tensor, steps: int) -> float:
    """Batch normalisation speeds the training up, and is folded into the convolutions after."""
    _start_shallow(model)
    norms = {name: nn.BatchNorm3d(len(layer.bias)) for name, layer in model.convolutions.items()}
    body = nn.Sequential()
    for name, _, pooling in LAYERS:
        pool = nn.MaxPool3d(pooling) if pooling else nn.Identity()
        body.extend([model.convolutions[name], pool, norms[name], nn.ReLU()])
    head = nn.Sequential(
        model.fc6, nn.ReLU(), nn.Linear(len(model.fc6.bias), int(labels.max()) + 1)
    )
    optimiser = torch.optim.AdamW([*body.parameters(), *head.parameters()], _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps + 1, pct_start=0.15)
    right = []
    for _ in with_progress(range(steps), "pretraining"):
        chosen = torch.randint(len(labels), (_BATCH,))
        frames = clips[chosen].roll(torch.randint(SIDE, (2,)).tolist(), (2, 3))
        x = model.pixels(frames[..., torch.randperm(3)])
        x = F.avg_pool3d(x, (1, _SHRINK, _SHRINK)).contiguous(memory_format=torch.channels_last_3d)
        scores = head(pool_space(body(x)).amax(2).flatten(1))
        optimiser.zero_grad()
        F.cross_entropy(scores, labels[chosen]).backward()
        optimiser.step()
        schedule.step()
        for norm in norms.values():
            # A negative scale would not commute with the pooling, and so would not fold.
            norm.weight.data.clamp_(min=0.01)
        right.append((scores.argmax(1) == labels[chosen]).float().mean().item())
    for name, norm in norms.items():
        model.convolutions[name] = nn.utils.fuse_conv_bn_eval(
            model.convolutions[name].eval(), norm.eval()
        )
    return float(np.mean(right[-1 - steps // 10 :]))


@torch.no_grad()
def _start_shallow(model: C3D) -> None:
    """Filters for eight moving edges, then near-identities: such a network learns in seconds."""
    first, *others = model.convolutions.values()
    t, y, x = torch.meshgrid(*[torch.tensor([-1.0, 0, 1])] * 3, indexing="ij")
    edges = torch.stack([t + x, t - x, t + y, t - y]) * 0.3 ** (t**2 + x**2 + y**2)
    first.weight.copy_(torch.cat([edges, -edges])[:, None])
    for layer in others:
        layer.weight.mul_(0.2).add_(nn.init.dirac_(torch.empty(layer.weight.shape)), alpha=0.6)
    model.fc6.reset_parameters()
