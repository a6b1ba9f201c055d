"""Choosing a device, and the precision to use on it."""

import os
from contextlib import AbstractContextManager, nullcontext

import torch

from fpad_bench.common.errors import UserError

_MOST_DECODERS = 16


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UserError(f"The device {name!r} cannot be used: {error}") from error
    if device.type == "cuda":
        torch.backends.cudnn.benchmark = True
    return device


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 on a GPU that has it, which needs no loss scaling; float32 elsewhere."""
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", torch.bfloat16)
    return nullcontext()


def decoding_threads(device: torch.device) -> int:
    """One decoder is far slower than a GPU; on a CPU the network needs the cores itself."""
    return 1 if device.type == "cpu" else min(os.cpu_count() or 1, _MOST_DECODERS)
